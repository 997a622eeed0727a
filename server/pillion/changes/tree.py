"""A workspace folder's names and file times at one moment: enough to tell, quickly, what has changed since."""

import contextlib
import itertools
import os
import random
import time
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from pillion.core.errors import TooLarge
from pillion.core.language import tr
from pillion.core.walk import walk

MAX_ENTRIES = 250_000
_STAMP_FIELDS = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
# Two writes within one tick of a file system's clock leave the same times. Some tick only every two seconds.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


@dataclass(frozen=True)
class FolderStamps:
    stamp: int
    # Of the files, links and folders that git would not ignore. `stamps` follows `files`.
    files: tuple[str, ...]
    stamps: "array[int]"
    folders: tuple[str, ...]
    # The inode of each other entry.
    ignored: Mapping[str, int]


# By absolute path. Never changed, and an unchanged folder is shared with the tree before.
Tree = Mapping[str, FolderStamps]


def _stamp(status: os.stat_result, now: int) -> int:
    """Too recent a change gets a stamp that equals no other, so the file is read again next time."""
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    if abs(now - changed) < (_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS):
        return random.getrandbits(63)
    return hash(_STAMP_FIELDS(status))


def _stamp_of(path: str) -> int:
    try:
        return _stamp(os.lstat(path), time.time_ns())
    except OSError:
        return 0


def _statuses(folder: str, names: tuple[str, ...]) -> list[os.stat_result]:
    if os.stat not in os.supports_dir_fd:
        return [os.lstat(os.path.join(folder, name)) for name in names]
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return [os.lstat(name, dir_fd=descriptor) for name in names]
    finally:
        os.close(descriptor)


def _stamps(folder: str, names: tuple[str, ...], known: "array[int] | None" = None) -> "array[int]":
    if known is not None:
        # Nearly every folder is as it was, which this finds out with the least work for each file.
        with contextlib.suppress(OSError):
            if array("q", map(hash, map(_STAMP_FIELDS, _statuses(folder, names)))) == known:
                return known
    return array("q", (_stamp_of(os.path.join(folder, name)) for name in names))


class Scanner:
    def __init__(self, root: Path, private: Path) -> None:
        """The folder `private` counts as ignored."""
        self._root = root
        self._private = private

    def scan(self, known: Tree) -> Tree:
        """Lists again only the folders that have changed. Raises TooLarge."""
        tree: dict[str, FolderStamps] = {}
        waiting, entries = [str(self._root)], 0
        while waiting:
            path = waiting.pop()
            if path not in tree:
                tree |= self._read(path, known.get(path))
            if (entries := entries + len(tree[path].files) + 1) > MAX_ENTRIES:
                raise self._too_many()
            waiting += (os.path.join(path, name) for name in tree[path].folders)
        return tree

    def _too_many(self) -> TooLarge:
        return TooLarge(tr("{folder} has over {limit:,} files.", folder=self._root, limit=MAX_ENTRIES))

    def _read(self, path: str, known: FolderStamps | None) -> Tree:
        if known is None:
            return self._list(path, whole=True)
        if _stamp_of(path) != known.stamp:
            folder = self._list(path, whole=False)[path]
        elif (stamps := _stamps(path, known.files, known.stamps)) is known.stamps:
            return {path: known}
        else:
            folder = FolderStamps(known.stamp, known.files, stamps, known.folders, known.ignored)
        same_rules = _stamp_in(folder, ".gitignore") == _stamp_in(known, ".gitignore")
        return {path: folder} if same_rules else self._list(path, whole=True)

    def _list(self, start: str, *, whole: bool) -> Tree:
        # A folder's stamp is older than its listing, so whatever comes between is noticed next time.
        stamps, tree, entries = {start: _stamp_of(start)}, {}, 0
        for listed in itertools.islice(walk(self._root, Path(start)), None if whole else 1):
            path, files = os.path.normpath(listed.path), (*listed.files, *listed.links)
            if (entries := entries + len(files) + 1) > MAX_ENTRIES:
                raise self._too_many()
            if path == str(self._private.parent) and self._private.name in listed.folders:
                listed.folders.remove(self._private.name)
            stamps |= {below: _stamp_of(below) for name in listed.folders for below in [os.path.join(path, name)]}
            ignored = {
                name: _inode(os.path.join(path, name)) for name in listed.names.difference(files, listed.folders)
            }
            tree[path] = FolderStamps(stamps.pop(path), files, _stamps(path, files), tuple(listed.folders), ignored)
        return tree


def _inode(path: str) -> int:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return 0


def _stamp_in(folder: FolderStamps, name: str) -> int | None:
    return folder.stamps[folder.files.index(name)] if name in folder.files else None


def entries_not_in(tree: Tree, other: Tree) -> Iterator[tuple[str, int]]:
    """The paths and stamps of the files and folders that `other` lacks, or has with another stamp."""
    for path, folder in tree.items():
        if (theirs := other.get(path)) is not folder:
            if theirs is None or theirs.stamp != folder.stamp:
                yield path, folder.stamp
            same = set(zip(theirs.files, theirs.stamps, strict=True)) if theirs else set()
            for name, stamp in zip(folder.files, folder.stamps, strict=True):
                if (name, stamp) not in same:
                    yield os.path.join(path, name), stamp


def was_ignored(path: str, tree: Tree) -> bool:
    """Whether the path, or a folder above it, was there and was ignored."""
    parent, name = os.path.split(path)
    while parent not in tree and name:
        parent, name = os.path.split(parent)
    return bool(name) and name in tree[parent].ignored
