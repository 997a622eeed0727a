"""Where a workspace's own links and imports may lead. They are somebody else's choice, so not to the user's secrets."""

import os
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.files import unreadable
from pillion.core.guard.names import may_hold_secrets
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.workspace import Workspace


def follow(path: str, workspace: Workspace, home: Home) -> str | Unreadable:
    """The real path, or why it must not be read."""
    real = Path(os.path.realpath(path))
    root, private = workspace.root_of(real), Path(os.path.realpath(home.path))
    if root is None:
        return leaves_workspace(path)
    in_home = real.is_relative_to(private) and not root.is_relative_to(private)
    if in_home or may_hold_secrets(real.relative_to(root).parts):
        return unreadable(path, tr("it leads to a file that may hold secrets"))
    return str(real)


def leaves_workspace(path: str) -> Unreadable:
    return unreadable(path, tr("it leads outside the workspace"))
