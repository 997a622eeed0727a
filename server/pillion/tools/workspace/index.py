"""The names of a workspace's files and folders, kept in memory for a picker that asks at every key."""

import bisect
import os
import threading
import time
import weakref
from collections import deque
from pathlib import Path
from typing import NamedTuple

from frizbee import Haystacks, Matcher

from pillion.core.errors import Unreadable
from pillion.core.file_cache import stamp_of
from pillion.core.git_excludes import excludes_text
from pillion.core.globs import composed
from pillion.core.guard import Guard
from pillion.core.guard.exclusions import IGNORE_FILES
from pillion.core.guard.names import secret_names
from pillion.core.ignore_patterns import read_loosely
from pillion.core.repository import folders_from_root
from pillion.core.text import encodable
from pillion.core.walk import Folder, folder_path
from pillion.core.workspace import Workspace

MAX_ENTRIES = 500_000
_LISTS = frozenset({".gitignore", *IGNORE_FILES})
# How long one query looks for changes. In a larger tree, the next query goes on where it stopped.
_CHECK_SECONDS = 0.02
_CANDIDATES = 1000
_MAX_QUERY_LENGTH = 200
# A match in the name beats an equal one that is spread over the path.
_NAME_BONUS = 16


class _Known(NamedTuple):
    root: Path
    stamp: object
    # The text of its ignore files, by name.
    lists: dict[str, str | None]
    # As people are shown them, and as the disk has them. A folder's ends with a slash.
    labels: list[str]
    names: list[str]


def _lists_of(folder: str, names: frozenset[str]) -> dict[str, str | None]:
    texts: dict[str, str | None] = {}
    for name in names:
        try:
            texts[name] = read_loosely(folder + name)
        except (FileNotFoundError, Unreadable):
            texts[name] = None
    return texts


class FileIndex:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._settings: object = None
        self._folders: dict[str, _Known] = {}
        self._to_check: deque[str] = deque()
        self._labels: list[str] = []
        self._homes: list[tuple[str, int]] = []

    def find(self, guard: Guard, workspace: Workspace, query: str, limit: int) -> list[tuple[str, str]]:
        """Each match's path and label, the best first."""
        with self._lock:
            if self._refresh(guard, workspace):
                self._gather()
            return [(self._path(place), self._labels[place]) for place in self._best(query, limit)]

    def _refresh(self, guard: Guard, workspace: Workspace) -> bool:
        """Whether anything has changed."""
        if (settings := (guard, [*map(_lists_above, guard.roots)])) != self._settings:
            self._folders.clear()
            self._to_check.clear()
            for root in guard.roots:
                self._read(guard, workspace, root, folder_path(root))
            self._settings = settings
            return True
        changed, deadline = False, time.thread_time() + _CHECK_SECONDS
        left_over = set(self._to_check)
        self._to_check += [path for path in self._folders if path not in left_over]
        while self._to_check and (len(self._to_check) % 16 or time.thread_time() < deadline):
            if (known := self._folders.get(path := self._to_check.popleft())) is None:
                continue
            is_same = known.stamp and known.stamp == stamp_of(path)
            if not is_same or (known.lists and known.lists != _lists_of(path, frozenset(known.lists))):
                changed |= self._read(guard, workspace, known.root, path)
        return changed

    def _read(self, guard: Guard, workspace: Workspace, root: Path, start: str) -> bool:
        """Reads a folder again, and those under it that are new or whose ignore files have changed."""
        changed, room = False, MAX_ENTRIES
        if start != folder_path(root) and (not os.path.isdir(start) or os.path.islink(start.rstrip("/"))):
            self._forget(start)
            return True
        for folder in guard.walk(root, Path(start)):
            before, now = self._folders.get(folder.path), _known(folder, root, workspace)
            if before and before.lists != now.lists:
                self._forget(folder.path)
            for gone in set(before.names).difference(now.names) if before else ():
                if gone.endswith("/"):
                    self._forget(folder.path + gone)
            changed |= not before or (before.names, before.lists) != (now.names, now.lists)
            self._folders[folder.path], room = now, room - len(now.names)
            folder.folders[:] = [n for n in folder.folders if room > 0 and f"{folder.path}{n}/" not in self._folders]
        return changed

    def _forget(self, start: str) -> None:
        waiting = [start]
        while waiting:
            if known := self._folders.pop(path := waiting.pop(), None):
                waiting += [path + name for name in known.names if name.endswith("/")]

    def _gather(self) -> None:
        """The shallowest come first, and so win a tie."""
        self._labels, self._homes, names = [], [], []
        for path in sorted(self._folders, key=lambda path: path.count("/")):
            self._homes.append((path, len(self._labels)))
            self._labels += self._folders[path].labels
            names += self._folders[path].names
        self._by_path = Haystacks(self._labels)
        self._by_name = Haystacks([name if name.isascii() else composed(encodable(name)) for name in names])

    def _path(self, place: int) -> str:
        folder, first = self._homes[bisect.bisect(self._homes, place, key=lambda home: home[1]) - 1]
        return folder + self._folders[folder].names[place - first]

    def _best(self, query: str, limit: int) -> list[int]:
        words = composed(encodable(query[:_MAX_QUERY_LENGTH])).replace("\\", "/").removeprefix("./").split()
        if not words:
            return list(range(min(limit, len(self._labels))))
        matcher = Matcher.from_patterns(words, casing="ignore", max_items=_CANDIDATES)
        scores = {match.index: match.score for match in matcher.match_list(self._by_path)}
        for match in matcher.match_list(self._by_name):
            scores[match.index] = max(scores.get(match.index, 0), match.score + _NAME_BONUS)
        return sorted(scores, key=lambda place: (-scores[place], len(self._labels[place]), place))[:limit]


def _known(folder: Folder, root: Path, workspace: Workspace) -> _Known:
    files = folder.files + folder.links
    # Those could not be attached.
    secrets = set(secret_names(folder.inner.split("/")[:-1], files))
    names = [*(f"{name}/" for name in folder.folders), *(name for name in files if name not in secrets)]
    prefix = workspace.label(root, folder.inner)
    labels = [label if (label := prefix + name).isascii() else composed(encodable(label)) for name in names]
    return _Known(root, stamp_of(folder.path), _lists_of(folder.path, folder.names & _LISTS), labels, names)


def _lists_above(root: Path) -> object:
    chain = [*map(folder_path, folders_from_root(root))]
    present = [frozenset(name for name in _LISTS if os.path.lexists(folder + name)) for folder in chain[:-1]]
    return excludes_text(chain[0]), [*map(_lists_of, chain, present)]


_indexes: weakref.WeakKeyDictionary[Workspace, FileIndex] = weakref.WeakKeyDictionary()


def index_of(workspace: Workspace) -> FileIndex:
    """Made on first use, and gone with its workspace."""
    return _indexes.setdefault(workspace, FileIndex())
