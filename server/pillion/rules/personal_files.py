"""The disk's side of the personal rules and scoped prompts."""

import contextlib
import os
import shutil
from pathlib import Path

from pillion.core.clock import timestamp
from pillion.core.edited_files import check_reachable
from pillion.core.files import create_private_file, write_failed
from pillion.core.home import Home
from pillion.core.text import encodable

_LAST_PLACE = ("personal rules", "path")


def remember_place(home: Home, path: str) -> None:
    """Where the personal rules last had text, which tells a file that has gone from a new `[rules] path`."""
    if home.preferences.get(*_LAST_PLACE) != encodable(path):
        home.preferences.set(*_LAST_PLACE, encodable(path))


def check_missing(home: Home, path: Path, *, had_text: bool) -> None:
    """Raises Unreadable where a missing file of personal rules may be on a drive that is away."""
    here = encodable(str(path))
    check_reachable(path, home.path, had_text=had_text and home.preferences.get(*_LAST_PLACE, here) == here)


def keep_copy(home: Home, path: Path) -> None:
    """The history holds only text, and these bytes may be somebody's rules in another encoding."""
    if not path.is_file():
        return
    copy = home.path / "backups" / f"{path.name}.{timestamp().replace(':', '')}.{os.getpid()}.bak"
    try:
        create_private_file(copy)
        shutil.copyfile(path, copy)
    except OSError as error:
        with contextlib.suppress(OSError):
            copy.unlink()
        raise write_failed(path, error) from None


def file_fingerprint(path: Path | str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # An empty file and a missing one are the same rules.
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status.st_size else None
