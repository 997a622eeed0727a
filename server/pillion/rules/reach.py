"""The folders whose rules apply: the open roots, and those above them up to their repository's root."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from pillion.core.repository import folders_from_root
from pillion.core.text import encodable
from pillion.core.workspace import Workspace


class Reach:
    """As the disk is at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Each with the open root that it is, or that it lies above.
        opened = {root: root for root in workspace.roots}
        for root in workspace.roots:
            for folder in folders_from_root(root):
                opened.setdefault(folder, root)
        self._opened = opened
        # Outermost first.
        self.bases = tuple(sorted(opened, key=lambda base: sum(map(base.is_relative_to, opened))))

    def open_root(self, base: Path) -> Path:
        return self._opened[base]

    def base_of(self, real: Path) -> Path | None:
        """The innermost."""
        return next((base for base in reversed(self.bases) if real.is_relative_to(base)), None)

    def label(self, base: Path, name: str) -> str:
        """A path from `base`, as it is written from the open root."""
        root = self._opened[base]
        return self._workspace.label(root, "../" * (len(root.parts) - len(base.parts)) + name)


def paths_below(files: Collection[str], folders: Collection[Path]) -> dict[Path, list[str]]:
    """For each folder, those of a footprint's files that are below it, as paths from it."""
    found = {}
    for folder in folders if files else ():
        start = os.path.join(encodable(str(folder)), "")
        if names := [file[len(start) :].replace(os.sep, "/") for file in files if file.startswith(start)]:
            found[folder] = names
    return found


def folders_of(names: Iterable[str]) -> set[str]:
    return {name[:end] for name in names for end, mark in enumerate(name) if mark == "/"}
