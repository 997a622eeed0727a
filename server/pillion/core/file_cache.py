"""What was made from a file, kept until the file changes. Every look-up asks the disk, so an edit counts at once."""

import os
import sys
import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from pillion.core.edited_files import edited_files
from pillion.core.errors import Unreadable
from pillion.core.files import dangling_link, no_such_file

T = TypeVar("T")
# Longer than a tick of the clock that stamps files.
_SETTLING_NS = 50_000_000
# File systems whose stamps are all multiples of this, such as FAT and HFS+, have far longer ticks.
_COARSE_NS = 10_000_000
_COARSE_SETTLING_NS = 2_100_000_000


class _Kept(NamedTuple, Generic[T]):
    # None while the file could change again without its stamp changing.
    stamp: object
    digest: int
    value: T


class FileCache(Generic[T]):
    """Size and mtime can be forged, but ctime cannot. Where ctime proves nothing, the text is compared."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._kept: dict[Hashable, _Kept[T]] = {}

    def get(self, key: Hashable, path: str, make: Callable[[str | Unreadable], T]) -> T:
        """`make` takes the file's text, or the reason why there is none."""
        kept, stamp = self._kept.get(key), None
        try:
            status = os.stat(path)
        except OSError:
            pass
        else:
            stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if kept and kept.stamp == stamp:
                return kept.value
            if not _is_settled(status.st_ctime_ns):
                stamp = None
        content = read_or_explain(path, self._max_bytes)
        digest = hash((path, type(content), str(content)))
        value = kept.value if kept and kept.digest == digest else make(content)
        self._kept[key] = _Kept(stamp if isinstance(content, str) else None, digest, value)
        return value

    def trim(self, in_use: int) -> None:
        """Start afresh once most of what is kept belongs to files that have gone."""
        if len(self._kept) > 2 * in_use + 500:
            self._kept.clear()


def stamp_of(path: str) -> object:
    """Changes whenever the file or the folder's list does. None while that cannot be promised."""
    try:
        status = os.stat(path)
    except OSError:
        return "missing"
    # Windows has no time of change, and the time of writing is the best that it offers.
    changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
    wait = _COARSE_SETTLING_NS if changed % _COARSE_NS == 0 else _SETTLING_NS
    return (status.st_ino, status.st_mtime_ns, changed) if abs(time.time_ns() - changed) > wait else None


def _is_settled(changed_ns: int) -> bool:
    # On Windows ctime is the time of creation.
    return sys.platform != "win32" and changed_ns % _COARSE_NS != 0 and time.time_ns() - changed_ns > _SETTLING_NS


def read_or_explain(path: str, max_bytes: int) -> str | Unreadable:
    try:
        return edited_files.read(Path(path), max_bytes)
    except FileNotFoundError:
        if os.path.islink(path):
            return dangling_link(path)
        return no_such_file(path)
    except Unreadable as error:
        return error.with_traceback(None)
