"""How much a change to files needs the user's word."""

import os
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from pillion.core.guard import is_within, personal_places
from pillion.core.guard.exclusions import IGNORE_FILES
from pillion.core.guard.names import plain_name
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.tool import Outcome, Plan
from pillion.tools.workspace.reading import secret_reason
from pillion_protocol.changes import FileChange


def file_plan(
    home: Home,
    execute: Callable[[], Awaitable[Outcome]],
    changes: Sequence[FileChange],
    secret: str | None,
    written: str = "",
) -> Plan:
    """`secret` names a file whose secrets the change touches. `written` is the path before links were followed."""
    paths, personal = [Path(change.path) for change in changes], personal_places(home)
    if any(is_within(path, place) for path in paths for place in personal):
        return Plan(execute, "files", "everyTime", tr("This file holds your own rules or settings."), changes)
    if any(plain_name(path.name) in IGNORE_FILES or _is_linked_list(path) for path in (*paths, Path(written))):
        return Plan(execute, "files", "everyTime", tr("This file says what is kept from the model."), changes)
    if secret:
        return Plan(execute, "files", "askUnlessAllowed", secret_reason(secret), changes)
    return Plan(execute, "files", "ask", None, changes)


def _is_linked_list(path: Path) -> bool:
    """People link `.cursorignore` to the `.gitignore` beside it."""
    lists = (path.with_name(name) for name in IGNORE_FILES if path.is_absolute() and path.name.endswith("ignore"))
    return any(each.is_symlink() and os.path.realpath(each) == str(path) for each in lists)
