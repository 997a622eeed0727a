"""A program on a pseudo-terminal, and the screen that a person would see."""

import contextlib
import os
import select
import subprocess
import termios
import threading

import pyte

from tests.support.sidecar import PILLION, eventually

COLUMNS, ROWS = 100, 200
# prompt_toolkit turns on bracketed paste each time that it starts to read a line.
READY = "\x1b[?2004h"


class Terminal:
    def __init__(self, *words, env, cwd, program=PILLION):
        self._keyboard, screen = os.openpty()
        termios.tcsetwinsize(screen, (ROWS, COLUMNS))
        self.process = subprocess.Popen(
            [*program, *words],
            env={**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", **env},
            cwd=cwd,
            preexec_fn=lambda: os.login_tty(screen),
        )
        os.close(screen)
        self.output, self._seen = b"", 0
        self._screen, self._drawn, self._shown = pyte.Screen(COLUMNS, ROWS), 0, ""
        self._stream = pyte.ByteStream(self._screen)
        self._is_open = True
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while self._is_open:
                if select.select([self._keyboard], [], [], 0.05)[0]:
                    if not (data := os.read(self._keyboard, 65536)):
                        return
                    self.output += data

    @property
    def screen(self):
        new = self.output[self._drawn :]
        if not new:
            return self._shown
        self._drawn += len(new)
        self._stream.feed(new)
        rows = (self._screen.buffer[row] for row in range(ROWS))
        lines = ("".join(row[column].data for column in range(max(row, default=-1) + 1)).rstrip() for row in rows)
        self._shown = "\n".join(lines).rstrip()
        return self._shown

    def until(self, condition):
        try:
            eventually(lambda: condition(self.screen), 40)
        except AssertionError:
            raise AssertionError(f"The screen stayed at:\n{self.screen}") from None

    def shows(self, text):
        self.until(lambda screen: text in screen)

    def expect(self, text):
        """In the bytes that were written, after what was expected last."""
        try:
            self._seen = eventually(lambda: self.output.find(text.encode(), self._seen) + 1, 40)
        except AssertionError:
            raise AssertionError(f"{text!r} did not come. The screen:\n{self.screen}") from None

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def answer(self, prompt, keys):
        self.expect(prompt)
        self.type(keys)

    def close_window(self):
        if self._is_open:
            self._is_open = False
            self._reader.join(10)
            os.close(self._keyboard)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        self.close_window()


class ChatTerminal(Terminal):
    """The interactive chat, ready for its first line."""

    def __init__(self, *words, env, cwd):
        super().__init__("chat", *words, env=env, cwd=cwd)
        self.expect(READY)

    def rests_at(self, prompt):
        self.until(lambda screen: screen.endswith(prompt) and "(working)" not in screen)

    def enter(self, line, prompt="›"):
        """Returns what is printed up to the next `prompt`."""
        start = self.screen.rfind("\n")
        self.type(f"{line}\r")
        self.until(lambda screen: "\n" in screen[start + 1 :] and screen.endswith(prompt) and "(working)" not in screen)
        return self.screen[start:]
