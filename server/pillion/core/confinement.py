"""Where a workspace's own links and imports may lead. They are somebody else's choice, so not to the user's secrets."""

import os
import re
import stat
import sys
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.files import unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.workspace import Workspace

_PRIVATE_FOLDERS = {".git", ".ssh", ".aws", ".gnupg"}
_PRIVATE_FILE = re.compile(
    r"\.env(?!.*\.(?:example|sample|template)$)(?:\..*)?|\.(?:netrc|npmrc|pypirc|git-credentials)|.*\.(?:pem|key)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)"
)


def follow(path: str, workspace: Workspace, home: Home) -> str | Unreadable:
    """The real path, or why it must not be read."""
    real = Path(os.path.realpath(path))
    root, private = workspace.root_of(real), Path(os.path.realpath(home.path))
    if root is None:
        return leaves_workspace(path)
    parts = [part.lower() for part in real.relative_to(root).parts]
    if (
        (real.is_relative_to(private) and not root.is_relative_to(private))
        or _PRIVATE_FOLDERS.intersection(parts)
        or (parts and _PRIVATE_FILE.fullmatch(parts[-1]))
    ):
        return unreadable(path, tr("it leads to a file that may hold secrets", "它指向可能含有密钥的文件"))
    return str(real)


def leaves_workspace(path: str) -> Unreadable:
    return unreadable(path, tr("it leads outside the workspace", "它指向工作区之外"))


def is_link(entry: os.DirEntry[str]) -> bool:
    """Counts the junctions of Windows too."""
    if sys.platform == "win32":
        return bool(entry.stat(follow_symlinks=False).st_file_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT)
    return entry.is_symlink()
