"""From a path that a model wrote to a place that a tool may touch."""

import os
from dataclasses import dataclass
from pathlib import Path

from pillion.core.errors import InvalidInput, NotConfigured
from pillion.core.guard import personal_places
from pillion.core.guard.names import may_hold_secrets, plain_name
from pillion.core.home import Home
from pillion.core.workspace import Workspace, path_of

MAX_PATH_LENGTH = 4000
MAX_FILE_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class WorkspacePath:
    # With every symlink followed.
    path: Path
    root: Path
    # As the model is told it: relative in the first folder, and absolute in the others.
    label: str
    is_secret: bool
    is_in_git: bool


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _is_within(path: Path, folder: Path) -> bool:
    """Blind to case, as the file systems of macOS and Windows are."""
    return list(map(str.casefold, path.parts[: len(folder.parts)])) == list(map(str.casefold, folder.parts))


class Paths:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self.home = home
        self._workspace = workspace

    def roots(self) -> tuple[Path, ...]:
        if not self._workspace.roots:
            raise NotConfigured("No folder is open, so there are no workspace files.")
        return self._workspace.roots

    def locate(self, written: str) -> WorkspacePath:
        roots = self.roots()
        if "\0" in written or len(written) > MAX_PATH_LENGTH:
            raise InvalidInput("path is not a valid path.")
        # Folders are tried in order, then as the first step of the path.
        given = path_of(written) or Path(written)
        choices = [
            *(root / given for root in roots),
            *(r.parent / given for r in roots if given.parts[:1] == (r.name,)),
        ]
        chosen = next(filter(os.path.lexists, choices), choices[0])
        # A second pass, because `realpath` stops following links once it has met a loop.
        real = _real(_real(chosen))
        root = self._workspace.root_of(real)
        if root is None or not real.is_relative_to(root) or given.parts[:1] == ("~",):
            raise InvalidInput(f"{written} is outside the workspace, which is {', '.join(map(str, roots))}.")
        if _is_within(real, _real(self.home.path)):
            raise InvalidInput(f"{written} is in Pillion's own folder, which tools never touch.")
        inner = real.relative_to(root)
        in_git = any(".git" in map(plain_name, real.relative_to(r).parts) for r in roots if real.is_relative_to(r))
        return WorkspacePath(
            path=real,
            root=root,
            label=inner.as_posix() if root == roots[0] else str(real),
            is_secret=may_hold_secrets(inner.parts) or may_hold_secrets([chosen.name]) or self.is_personal(real),
            is_in_git=in_git or _is_within(real, _real(root / ".git")),
        )

    def personal_places(self) -> list[Path]:
        return personal_places(self.home)

    def is_personal(self, real: Path) -> bool:
        return any(_is_within(real, place) for place in self.personal_places())
