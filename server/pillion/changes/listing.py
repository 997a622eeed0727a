"""A conversation's changes as the person and the model are told them."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from pillion.changes.journal import Journal
from pillion.changes.undo import Step, steps_back
from pillion.core.diffs import file_change
from pillion.core.text import encodable
from pillion.core.workspace import Workspace
from pillion_protocol.changes import ChangeKind, TurnChange

# For one list. The files past it have no diff.
MAX_COMPARED_BYTES = 8 * 1024 * 1024
_MAX_NAMED_TO_MODEL = 50


def turn_changes(journal: Journal, workspace: Workspace, only_turn: str | None, *, diffs: bool) -> Iterator[TurnChange]:
    """One for each file of each turn, oldest turn first."""
    room = MAX_COMPARED_BYTES if diffs else 0
    in_force = (c for c in journal.changes() if c.undone_by is None and only_turn in (None, c.turn_id))
    for turn_id, changes in itertools.groupby(in_force, lambda change: change.turn_id):
        for step in sorted(steps_back(changes), key=lambda step: step.path):
            if not step.is_of_file:
                continue
            path, can_undo = Path(step.path), journal.holds(step.wanted)
            shown = TurnChange(path=encodable(step.path), kind=_kind(step), message_id=turn_id, can_undo=can_undo)
            if room > 0:
                ends = [journal.with_data(version) for version in (step.wanted, step.expected)]
                room -= sum(len(end.data or b"") for end in ends if end)
                old, new = texts = [end.text if end else None for end in ends]
                if room >= 0 and all(text is not None for end, text in zip(ends, texts, strict=True) if end):
                    compared = file_change(path, _label(path, workspace), old, new)
                    shown.diff, shown.hunks = compared.diff or None, compared.hunks or None
            yield shown


def news_for_model(journal: Journal, workspace: Workspace) -> str | None:
    """The undos and redos since its last turn."""
    if not (numbers := journal.unannounced()):
        return None
    changes, lines = [change for change in journal.changes() if change.number in numbers], []
    for verb, is_undone in (("undone", True), ("restored", False)):
        steps = steps_back(change for change in changes if (change.undone_by is not None) == is_undone)
        if names := [_label(Path(step.path), workspace) for step in steps if step.is_of_file]:
            more = f" and {len(names) - _MAX_NAMED_TO_MODEL} more" if names[_MAX_NAMED_TO_MODEL:] else ""
            lines.append(f"[The user has since {verb} your changes to: {', '.join(names[:_MAX_NAMED_TO_MODEL])}{more}]")
    return "\n".join(lines) or None


def _kind(step: Step) -> ChangeKind:
    was_there, is_there = (bool(version and not version.is_folder) for version in (step.wanted, step.expected))
    return "added" if not was_there else "modified" if is_there else "deleted"


def _label(path: Path, workspace: Workspace) -> str:
    root = workspace.root_of_real(path)
    return workspace.label(root, path.relative_to(root).as_posix()) if root else encodable(str(path))
