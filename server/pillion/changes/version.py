"""What stands at a path at one moment, and how to make it stand there again."""

import hashlib
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.files import MAX_UNDO_BYTES, decode_text, overwrite, read_bytes, write_atomic
from pillion.core.text import with_lf


@dataclass(frozen=True)
class Version:
    """A file, a link or a folder. Two are equal when their modes and bytes are."""

    mode: int
    digest: str
    # A link's is its target. None when it was too large to keep, or could not be read.
    data: bytes | None = field(default=None, compare=False, repr=False)

    @staticmethod
    def of(mode: int, data: bytes) -> "Version":
        return Version(mode, hashlib.sha256(data).hexdigest(), data)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def text(self) -> str | None:
        """With LF line ends. None for all that is not text."""
        try:
            return None if self.data is None or self.is_folder else with_lf(decode_text(self.data, Path()))
        except Unreadable:
            return None


def read_version(path: str, limit: int = MAX_UNDO_BYTES) -> Version | None:
    """None when nothing is there. No link is followed."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return Version.of(status.st_mode, b"")
    try:
        is_link = stat.S_ISLNK(status.st_mode)
        return Version.of(status.st_mode, os.fsencode(os.readlink(path)) if is_link else read_bytes(Path(path), limit))
    except (OSError, Unreadable):
        return Version(status.st_mode, f"{status.st_size} bytes at {status.st_mtime_ns}")


def restore(path: Path, now: Version | None, wanted: Version | None, *, keep_links: bool) -> None:
    """Raises OSError or WriteFailed. A folder is removed only when it is empty."""
    if now and not (wanted and stat.S_IFMT(now.mode) == stat.S_IFMT(wanted.mode) != stat.S_IFLNK):
        path.rmdir() if now.is_folder else path.unlink()
        now = None
    if wanted is None:
        return
    assert wanted.data is not None
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISLNK(wanted.mode):
        path.symlink_to(os.fsdecode(wanted.data))
        return
    if wanted.is_folder:
        path.mkdir(exist_ok=True)
    elif now is None or now.digest != wanted.digest:
        if now and not now.mode & stat.S_IWUSR:
            path.chmod(stat.S_IMODE(now.mode) | stat.S_IWUSR)
        overwrite(path, wanted.data) if now and keep_links else write_atomic(path, wanted.data)
    path.chmod(stat.S_IMODE(wanted.mode))
