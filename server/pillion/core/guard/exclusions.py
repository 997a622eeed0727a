"""Paths that a person has put out of a model's reach: by `deny_paths`, or in an ignore file for assistants."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pillion.core.errors import Unreadable
from pillion.core.ignore_patterns import IgnorePatterns, ignore_patterns, read_loosely
from pillion.core.repository import folders_from_root
from pillion.core.walk import Folder, folder_path

DENY_PATHS = "[tools] deny_paths"
IGNORE_FILES = (
    ".aiderignore",
    ".aiexclude",
    ".aiignore",
    ".augmentignore",
    ".clineignore",
    ".codeiumignore",
    ".continueignore",
    ".cursorignore",
    ".geminiignore",
    ".kilocodeignore",
    ".qwenignore",
    ".rooignore",
    ".windsurfignore",
)


class _List(NamedTuple):
    source: str
    # The patterns apply to what follows this in a path.
    base: str
    patterns: IgnorePatterns


def spelled_out(deny_paths: Sequence[str]) -> Iterator[str]:
    """As lines of an ignore file, with braces and `~` expanded."""
    for glob in deny_paths:
        glob = glob.strip().replace("\\", "/")
        if glob.startswith("~/"):
            glob = folder_path(Path(os.path.realpath(Path.home()))) + glob[2:]
        glob = "\\" * glob.startswith("#") + (glob[1:] if glob.startswith("./") else glob)
        if "{" in glob:
            import bracex

            yield from bracex.expand(glob, keep_escapes=True)
        else:
            yield glob
        # `app/[id]` is more often a folder's name than a choice of letters.
        if "[" in glob:
            yield glob.replace("[", "\\[")


def absolute_among(lines: Iterable[str], roots: Sequence[Path]) -> list[str]:
    """`/lib` means the workspace's `lib` where there is one, and the machine's must then stay in reach."""

    def is_in_a_workspace(line: str) -> bool:
        name = line.removesuffix("/**").strip("/")
        return "/" not in name and any(os.path.lexists(root / name) for root in roots)

    return [line for line in lines if os.path.isabs(line) and not is_in_a_workspace(line)]


def _with_real_start(line: str) -> str:
    """Paths are judged with their links followed, so a pattern's must be."""
    fixed = line.partition("*")[0].rpartition("/")[0] if "*" in line else line.rstrip("/")
    return Path(os.path.realpath(fixed or "/")).as_posix().rstrip("/") + line[len(fixed) :]


@dataclass(frozen=True)
class Exclusions:
    """What holds in one folder. Each list stands alone, so no `!` in a workspace lifts another list's pattern."""

    lists: tuple[_List, ...] = ()

    @staticmethod
    def of_settings(deny_paths: Sequence[str], root: Path) -> "Exclusions":
        if not (lines := list(spelled_out(deny_paths))):
            return Exclusions()
        absolute = [_with_real_start(line) for line in absolute_among(lines, [root])]
        from_anchor = "\n".join("/" + line.removeprefix(Path(root.anchor).as_posix()) for line in absolute)
        lists = [(folder_path(root), "\n".join(lines)), (folder_path(Path(root.anchor)), from_anchor)]
        return Exclusions(tuple(_List(DENY_PATHS, base, ignore_patterns(text, True)) for base, text in lists if text))

    def with_files_of(self, folder: str, names: Collection[str] | None = None) -> "Exclusions":
        added = []
        for name in IGNORE_FILES:
            if os.path.lexists(folder + name) if names is None else name in names:
                try:
                    patterns = ignore_patterns(read_loosely(folder + name), True)
                except (FileNotFoundError, Unreadable):
                    # What it would have kept back is unknown.
                    name, patterns = f"{name}, which cannot be read,", ignore_patterns("*")
                added.append(_List(name, folder, patterns))
        return Exclusions((*self.lists, *added)) if added else self

    def only_settings(self) -> "Exclusions":
        return Exclusions(tuple(each for each in self.lists if each.source == DENY_PATHS))

    def source_for(self, path: str) -> str | None:
        """The list that excludes this entry of the folder. A folder's path ends with a slash."""
        for source, base, patterns in self.lists:
            if len(path) > len(base) and patterns.excludes(path[len(base) :]):
                return source
        return None

    def descend(self, root: Path, folder: Path) -> tuple["Exclusions", str | None]:
        """What holds in `folder`, less its own ignore files, and the list that excludes it or a parent."""
        exclusions, top = self, folders_from_root(root)[0]
        for parent, child in zip(reversed(folder.parents), folder.parts[1:], strict=True):
            if parent.is_relative_to(top):
                exclusions = exclusions.with_files_of(folder_path(parent))
            if source := exclusions.source_for(folder_path(parent / child)):
                return exclusions, source
        return exclusions, None

    def take_out_of(self, folder: Folder) -> None:
        if self.lists:
            for names, end in ((folder.files, ""), (folder.links, ""), (folder.folders, "/")):
                names[:] = [name for name in names if not self.source_for(folder.path + name + end)]
