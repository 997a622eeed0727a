"""A workspace's own links and imports are somebody else's choice, so they may not lead out of it."""

from pillion.core.errors import Unreadable
from pillion.core.files import unreadable
from pillion.core.language import tr


def leaves_workspace(path: str) -> Unreadable:
    return unreadable(path, tr("it leads outside the workspace"))
