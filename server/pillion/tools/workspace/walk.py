"""A folder's files as git sees them, the shallowest first. No link is followed."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path

import webencodings
from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from pillion.core.errors import Unreadable
from pillion.core.files import is_link, read_bytes
from pillion.core.text import with_lf

# Each folder's own patterns, the innermost first.
Ignores = list[tuple[str, GitIgnoreSpec]]


def _with_file(ignores: Ignores, folder: str, name: str = ".gitignore") -> Ignores:
    if not os.path.isfile(path := os.path.join(folder, name)) or os.path.islink(path):
        return ignores
    patterns: list[GitIgnoreSpecPattern] = []
    with contextlib.suppress(Unreadable, FileNotFoundError):
        # Git reads bytes, so a comment in another encoding takes nothing from the patterns.
        for line in with_lf(webencodings.decode(read_bytes(Path(path)), "utf-8", errors="replace")[0]).split("\n"):
            # Git passes over a line that is no pattern.
            with contextlib.suppress(ValueError, re.error):
                patterns.append(GitIgnoreSpecPattern(line))
    return [(os.path.join(folder, ""), GitIgnoreSpec(patterns)), *ignores]


def _is_ignored(path: str, is_folder: bool, ignores: Ignores) -> bool:
    for folder, spec in ignores:
        if (ignored := spec.check_file(path[len(folder) :] + "/" * is_folder).include) is not None:
            return ignored
    return False


def _inherited(root: str, start: str) -> Ignores:
    """A folder that was asked for by name is shown even if it is ignored."""
    ignores, folder = _with_file([], root, ".git/info/exclude"), root
    for step in Path(start).relative_to(root).parts:
        ignores = _with_file(ignores, folder)
        if _is_ignored(folder := os.path.join(folder, step), True, ignores):
            ignores = []
    return ignores


def walk(root: str, start: str, private: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each path with its kind: `file`, `folder` or `link`."""
    if not os.path.isdir(start):
        yield start, "file"
        return
    waiting = deque([(start, _inherited(root, start))])
    while waiting:
        folder, ignores = waiting.popleft()
        ignores, entries = _with_file(ignores, folder), []
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            kind = "link" if is_link(entry) else "folder" if entry.is_dir() else "file"
            if entry.name == ".git" or entry.path in private or _is_ignored(entry.path, kind == "folder", ignores):
                continue
            yield entry.path, kind
            if kind == "folder":
                waiting.append((entry.path, ignores))
