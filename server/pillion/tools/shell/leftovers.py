"""No mount can keep a command from making a file where there was none. One that would be run is renamed afterwards."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pillion.tools.shell.git_folders import is_harmless

SUFFIX = "-from-sandbox"


def _inode(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Leftovers:
    """Made before a command starts. All of it asks the disk."""

    def __init__(self, roots: Sequence[str], repositories: Iterable[str], absent: Iterable[str]) -> None:
        self.roots = list(map(Path, roots))
        self._absent = list(map(Path, absent))
        # By inode, since the person may move a repository meanwhile.
        self._known = set(filter(None, map(_inode, repositories)))

    def accept(self, repositories: Iterable[Path]) -> None:
        """What is there now was made with the person's consent."""
        self._known.update(filter(None, map(_inode, repositories)))
        self._absent = [path for path in self._absent if not os.path.lexists(path)]

    def set_aside(self, repositories: Iterable[Path]) -> list[str]:
        """Returns what the model is told."""
        new = [path for path in repositories if os.path.lexists(path) and _inode(path) not in self._known]
        found = [*(path for path in new if not is_harmless(path)), *filter(os.path.lexists, self._absent)]
        return [
            f"[{path} was renamed to {_renamed(path)}, since what it says would be run outside the sandbox.]"
            for path in found
            # A link that the command made must not lead this out of the workspace.
            if os.path.lexists(path) and any(path.parent.resolve().is_relative_to(root) for root in self.roots)
        ]


def _renamed(path: Path) -> str:
    name = path.name + SUFFIX
    if os.path.lexists(path.with_name(name)):
        name += f"-{os.urandom(4).hex()}"
    if not os.access(path.parent, os.W_OK):
        path.parent.chmod(path.parent.stat().st_mode | 0o700)
    path.rename(path.with_name(name))
    return name
