"""A program on a pseudo-terminal."""

import contextlib
import os
import subprocess
import threading

from tests.support.sidecar import PILLION, eventually


class Terminal:
    def __init__(self, *words, env, cwd):
        self._keyboard, screen = os.openpty()
        self.process = subprocess.Popen(
            [*PILLION, *words],
            env={**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", **env},
            cwd=cwd,
            preexec_fn=lambda: os.login_tty(screen),
        )
        os.close(screen)
        self._output, self._seen = b"", 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._keyboard, 4096):
                self._output += data

    def expect(self, text):
        try:
            self._seen = eventually(lambda: self._output.find(text.encode(), self._seen) + 1)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in {self._output[self._seen :]!r}") from None

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self._keyboard, keys.encode())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        self._reader.join(10)
        os.close(self._keyboard)
