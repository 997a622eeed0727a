"""From a path that a model wrote to a place that a tool may touch."""

import os
from dataclasses import dataclass
from pathlib import Path

from pillion.core.errors import InvalidInput, NotConfigured, NotFound
from pillion.core.guard import Guard, is_within, personal_places
from pillion.core.guard.names import plain_name
from pillion.core.home import Home
from pillion.core.language import speaking
from pillion.core.text import encodable
from pillion.core.workspace import Workspace, path_of
from pillion.tools.workspace.nearest import nearest_path

MAX_PATH_LENGTH = 4000


@dataclass(frozen=True)
class WorkspacePath:
    # With the symlinks followed.
    path: Path
    root: Path
    # As the model is told it: relative in the first folder, and absolute in the others.
    label: str
    is_secret: bool
    is_in_git: bool


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


class Paths:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self.home = home
        self._workspace = workspace

    def roots(self) -> tuple[Path, ...]:
        if not self._workspace.roots:
            raise NotConfigured("No folder is open, so there are no workspace files.")
        return self._workspace.roots

    def guard(self) -> Guard:
        return Guard.of(self.home, self.roots())

    def label(self, path: Path) -> str:
        first = self._workspace.root_of_real(path) == self.roots()[0]
        return encodable(path.relative_to(self.roots()[0]).as_posix() if first else str(path))

    def locate(self, written: str, *, link_itself: bool = False) -> WorkspacePath:
        """With `link_itself`, a path that ends in a link names that link, as it does for `mv` and `rm`."""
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
        real = (
            _real(_real(chosen.parent)) / chosen.name
            if link_itself and os.path.islink(chosen)
            else _real(_real(chosen))
        )
        root = self._workspace.root_of_real(real)
        if root is None or given.parts[:1] == ("~",):
            raise InvalidInput(f"{written} is outside the workspace, which is {', '.join(map(str, roots))}.")
        if is_within(real, _real(self.home.path)):
            raise InvalidInput(f"{written} is in Pillion's own folder, which tools never touch.")
        with speaking("en"):
            objection = self.guard().judge(chosen)
        if objection and objection.kind == "excluded":
            raise InvalidInput(f"{written} is out of reach: {objection.cause}.")
        in_git = any(".git" in map(plain_name, real.relative_to(r).parts) for r in roots if real.is_relative_to(r))
        return WorkspacePath(
            path=real,
            root=root,
            label=self.label(real),
            is_secret=objection is not None or self.is_personal(real),
            is_in_git=in_git or is_within(real, _real(root / ".git")),
        )

    def locate_for_change(self, written: str, *, link_itself: bool = False) -> WorkspacePath:
        if (place := self.locate(written, link_itself=link_itself)).is_in_git:
            raise InvalidInput(f"{place.label} is in .git, where tools never write.")
        return place

    def missing(self, place: WorkspacePath, what: str = "file", advice: str = "") -> NotFound:
        nearest = nearest_path(self.guard(), place.root, place.path)
        hint = f"The nearest is {self.label(nearest)}." if nearest else ""
        return NotFound(" ".join(filter(None, [f"There is no {what} {place.label}.", hint, advice])))

    def is_personal(self, real: Path) -> bool:
        return any(is_within(real, place) for place in personal_places(self.home))
