"""Reading the files that people edit while Pillion runs.

Many editors save by emptying the file, or moving it aside, and then writing it. A read in between must not pass for
"no rules" or "no settings". Time stamps cannot tell: ext4 shows the new size before the new time.
"""

import contextlib
import os
import time
from pathlib import Path

from pillion.core.files import MAX_TEXT_BYTES, read_text

_TRIES, _PAUSE_SECONDS = 50, 0.005
# After a wait in vain. Emptying many files at once then costs one wait, not one for each.
_NO_WAITING_SECONDS = 1


class EditedFiles:
    def __init__(self) -> None:
        self._with_text: set[str] = set()
        self._gave_up_at = -float("inf")

    def read(self, path: Path, limit: int = MAX_TEXT_BYTES) -> str:
        """As `read_text`, but a file that has lost its text since the last read gets a moment to have it back."""
        name = os.fspath(path)
        if name in self._with_text:
            if text := self._wait_for_text(path, limit):
                return text
            self._with_text.discard(name)
        if text := read_text(path, limit):
            self._with_text.add(name)
        return text

    def _wait_for_text(self, path: Path, limit: int) -> str:
        for _ in range(_TRIES):
            with contextlib.suppress(FileNotFoundError):
                if text := read_text(path, limit):
                    return text
            if time.monotonic() - self._gave_up_at < _NO_WAITING_SECONDS:
                return ""
            time.sleep(_PAUSE_SECONDS)
        self._gave_up_at = time.monotonic()
        return ""

    def had_text(self, path: str) -> bool:
        return path in self._with_text

    def forget(self, path: Path) -> None:
        """For a file that Pillion itself has replaced, which needs no waiting for."""
        self._with_text.discard(os.fspath(path))


# One for the process, as its files are.
edited_files = EditedFiles()
