"""The private network that one session's commands share on Linux, so that one can try a server that another started.

bubblewrap can make a network but not join one, so `nsenter` does that first. All of it blocks.
"""

import contextlib
import os
import subprocess

from pillion.tools.shell import bubblewrap

_KINDS = ("user", "net")
_TRIAL_SECONDS = 20


class Loopback:
    """Open descriptors keep it, so it needs no process, and goes with Pillion."""

    def __init__(self) -> None:
        self._descriptors = contextlib.ExitStack()
        self._entry: list[str] | None = None

    def entry(self, program: str, nsenter: str | None) -> list[str]:
        """The words to put before bubblewrap. Empty where the system does not let one join, as with a setuid one."""
        if self._entry is None:
            self._entry = []
            with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
                self._entry = self._make(program, nsenter) if nsenter else []
        return self._entry

    def _make(self, program: str, nsenter: str) -> list[str]:
        words = [program, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read _"]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=quiet, env={}) as maker:
            assert maker.stdout
            inside = int(maker.stdout.readline())
            held = {kind: self._hold(f"/proc/{inside}/ns/{kind}") for kind in _KINDS}
        if os.path.samefile(held["net"], "/proc/self/ns/net"):
            return []
        entry = [nsenter, "--preserve-credentials", *(f"--{kind}={path}" for kind, path in held.items())]
        trial = [*entry, *bubblewrap.trial(program, joined=True)]
        subprocess.run(trial, stdin=quiet, capture_output=True, env={}, timeout=_TRIAL_SECONDS, check=True)
        return entry

    def _hold(self, path: str) -> str:
        """Its name for another process."""
        self._descriptors.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
        return f"/proc/{os.getpid()}/fd/{descriptor}"

    def close(self) -> None:
        self._entry = []
        self._descriptors.close()
