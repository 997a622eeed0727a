"""Reading the files that people edit while Pillion runs.

Many editors save by emptying the file, or moving it aside, and then writing it. A read in between must not pass for
"no rules" or "no settings". Time stamps cannot tell: ext4 shows the new size before the new time.
"""

import contextlib
import os
import time
from pathlib import Path

from pillion.core.files import MAX_TEXT_BYTES, dangling_link, read_text, unreadable
from pillion.core.language import tr

_TRIES, _PAUSE_SECONDS = 50, 0.005
# After a wait in vain. Emptying many files at once then costs one wait, not one for each.
_NO_WAITING_SECONDS = 1


class EditedFiles:
    def __init__(self) -> None:
        self._with_text: set[str] = set()
        self._gave_up_at = -float("inf")

    def read(self, path: Path, limit: int = MAX_TEXT_BYTES) -> str:
        """As `read_text`, but a file that has lost its text since the last read gets a moment to have it back.

        A file behind a dangling link is Unreadable, not missing: its text is somewhere that cannot be reached now.
        """
        name = os.fspath(path)
        if name in self._with_text:
            if text := self._wait_for_text(path, limit):
                return text
            self._with_text.discard(name)
        try:
            text = read_text(path, limit)
        except FileNotFoundError:
            _check_links(name)
            raise
        if text:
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


def _check_links(path: str) -> None:
    nearest = path
    while not os.path.lexists(nearest) and nearest != (parent := os.path.dirname(nearest)):
        nearest = parent
    if os.path.islink(nearest) and not os.path.exists(nearest):
        raise dangling_link(nearest) from None


def check_reachable(path: Path, home: Path, *, had_text: bool) -> None:
    """For a missing file that a setting names. Raises Unreadable where its drive may be away, not the file deleted.

    An unmounted drive leaves no folder, or an empty one. Inside home, a missing file is a deleted one.
    """
    if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(home)):
        return
    if had_text or not path.parent.is_dir():
        raise unreadable(path, tr("it is not there; connect its drive, or make the file anew"))


# One for the process, as its files are.
edited_files = EditedFiles()
