"""The one walk of a workspace: its folders as git sees them, the shallowest first.

It follows no link and runs no program. It blocks, so call it in a thread.
"""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.files import is_link
from pillion.core.git_excludes import excludes_text
from pillion.core.ignore_patterns import IgnorePatterns, ignore_patterns, read_loosely
from pillion.core.repository import folders_from_root

# Each file's patterns, with the length of its folder's path. The innermost come first.
_Ignores = tuple[tuple[int, IgnorePatterns], ...]
_VERSION_CONTROL = (".git", ".hg", ".svn", ".jj")


@dataclass
class Folder:
    """The lists hold names, in order. Take a name out of `folders`, and the walk stays out of it."""

    # Absolute, written with slashes and ending in one, so that `path + name` is an entry's path.
    path: str
    # The same from the root: empty, or such as `src/app/`.
    inner: str = ""
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    # Those of `files` that are sockets, pipes or devices.
    special: list[str] = field(default_factory=list)
    # Every entry, the ignored ones too.
    names: frozenset[str] = frozenset()
    is_readable: bool = True


def folder_path(path: Path) -> str:
    return path.as_posix().rstrip("/") + "/"


def list_folder(path: str, inner: str = "") -> Folder:
    """One folder, with nothing ignored."""
    folder = Folder(path, inner)
    try:
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    folder.files.append(entry.name)
                elif is_link(entry):
                    folder.links.append(entry.name)
                elif entry.is_dir():
                    folder.folders.append(entry.name)
                else:
                    folder.files.append(entry.name)
                    folder.special.append(entry.name)
    except OSError:
        folder.is_readable = False
    for names in (folder.files, folder.folders, folder.links):
        names.sort()
    folder.names = frozenset(folder.files + folder.folders + folder.links)
    return folder


def _repository_ignores(top: str) -> _Ignores:
    with contextlib.suppress(Unreadable):
        if text := excludes_text(top):
            return ((len(top), ignore_patterns(text)),)
    return ()


def _with_gitignore(ignores: _Ignores, folder: str) -> _Ignores:
    # Git follows no link here either.
    if not os.path.islink(path := f"{folder}.gitignore"):
        with contextlib.suppress(FileNotFoundError, Unreadable):
            return ((len(folder), ignore_patterns(read_loosely(path))), *ignores)
    return ignores


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for start, patterns in ignores:
        if (excluded := patterns.excludes(path[start:])) is not None:
            return excluded
    return False


def _inherited(root: Path, start: Path) -> _Ignores:
    """A folder that was opened or asked for by name is shown even if it is ignored."""
    tops = (each for each in (folders_from_root(start)[0], root) if os.path.exists(each / ".git"))
    top, folder = next(((each, each) for each in tops), (root, Path(start.anchor)))
    ignores = _repository_ignores(folder_path(top))
    for step in start.relative_to(folder).parts:
        ignores = _with_gitignore(ignores, folder_path(folder))
        folder /= step
        if _is_ignored(folder_path(folder), ignores):
            ignores = tuple(each for each in ignores if not _is_ignored(folder_path(folder), (each,)))
    return ignores


def walk(root: Path, start: Path | None = None, wants_files: Callable[[str], bool] | None = None) -> Iterator[Folder]:
    """The folders at and under `start`, which is in `root`. Both are real paths.

    Judging files takes most of the time, so a folder whose path `wants_files` refuses is given without any.
    """
    start = start or root
    first, root_length = folder_path(start), len(folder_path(root))
    waiting = deque([(first, _inherited(root, start))])
    while waiting:
        path, ignores = waiting.popleft()
        folder = list_folder(path, path[root_length:])
        if wants_files and not wants_files(path):
            folder.files, folder.links = [], []
        if ".git" in folder.names and path != first:
            ignores = _repository_ignores(path)
        if ".gitignore" in folder.names:
            ignores = _with_gitignore(ignores, path)
        for names, end in ((folder.files, ""), (folder.links, ""), (folder.folders, "/")):
            if ignores or not folder.names.isdisjoint(_VERSION_CONTROL):
                names[:] = [n for n in names if n not in _VERSION_CONTROL and not _is_ignored(path + n + end, ignores)]
        yield folder
        waiting.extend((f"{path}{name}/", ignores) for name in folder.folders)
