"""The folders that an editor has open. Their text is somebody else's until the user trusts them."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pillion.core.home import Home
from pillion.core.text import encodable
from pillion.core.trust import Runnables, was_trusted


def path_of(uri: str) -> Path | None:
    """The local path of a `file:` URI or of an absolute path, or None for anything else."""
    if "\0" in uri or "%00" in uri:
        return None
    if os.path.isabs(uri):
        return Path(uri)
    try:
        parts = urlsplit(uri, allow_fragments=False)
    except ValueError:
        return None
    if parts.scheme != "file":
        return None
    path = unquote(parts.path, errors="surrogateescape")
    if parts.netloc not in ("", "localhost"):
        return Path(f"//{parts.netloc}{path}")
    return Path(path[1:] if os.name == "nt" and path[2:3] == ":" else path)


class Workspace:
    def __init__(self, home: Home, folders: Iterable[Path] = ()) -> None:
        self.home = home
        self.roots: tuple[Path, ...] = ()
        self.set_folders(folders)

    def set_folders(self, folders: Iterable[Path]) -> None:
        """`roots` holds real paths, so that a prefix test on another real path is sound."""
        self.roots = tuple(dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders))

    def root_of(self, path: Path) -> Path | None:
        """The innermost root that holds the path once its symlinks are followed."""
        return self.root_of_real(Path(os.path.realpath(path)))

    def root_of_real(self, real: Path) -> Path | None:
        holders = (root for root in self.roots if real.is_relative_to(root))
        return max(holders, key=lambda root: len(root.parts), default=None)

    def label(self, root: Path, name: str) -> str:
        """A path from `root` as people and the model are shown it: after the root's name when there are several."""
        return encodable(f"{root.name}/{name}" if len(self.roots) > 1 else name)

    def is_trusted(self, root: Path) -> bool:
        """As it is now. Asks the disk."""
        return was_trusted(self.home, root) and Runnables.read(root).is_trusted(self.home)
