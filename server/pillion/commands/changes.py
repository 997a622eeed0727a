"""What turns changed in the workspace."""

from collections.abc import Callable, Sequence

from pillion.app.session import Session
from pillion.changes.journal import JournalEntry
from pillion.changes.listing import turn_changes
from pillion.changes.undo import Restorer, Step, only_paths, steps_back
from pillion.commands import blocking
from pillion.core.language import tr
from pillion.core.workspace import path_of
from pillion_protocol.changes import ChangeList, ListChangesParams, UndoChangesParams, UndoResult
from pillion_protocol.chat import ConversationParams


@blocking
def list_changes(session: Session, params: ListChangesParams) -> ChangeList:
    """The files that the conversation's turns changed, by tools or commands, on any branch, and that are not undone."""
    session.app.conversations.require(params.conversation_id, session.host_name)
    notes = [tr("What a command changes in files that git ignores is not listed, and is not undone.")]
    if not session.app.snapshots.has_journal(params.conversation_id):
        return ChangeList(changes=[], notes=notes)
    with session.app.snapshots.journal(params.conversation_id) as journal:
        return ChangeList(
            changes=list(turn_changes(journal, session.workspace, params.message_id, diffs=params.diffs)),
            notes=[*notes, *journal.gaps()],
            can_redo=any(change.undone_by for change in journal.changes()),
        )


async def undo_changes(session: Session, params: UndoChangesParams) -> UndoResult:
    """Put files back as they were, to the byte and the mode. A file that somebody has changed since stays."""

    def choose(changes: Sequence[JournalEntry]) -> tuple[list[Step], int]:
        in_force = [change for change in changes if change.undone_by is None]
        paths = None if params.paths is None else [_absolute(session, path) for path in params.paths]

        def steps_of(chosen: Sequence[JournalEntry]) -> list[Step]:
            return steps_back(chosen) if paths is None else only_paths(steps_back(chosen), paths)

        if params.message_id:
            later = session.app.conversations.ids_from(params.conversation_id, params.message_id)
            steps = steps_of([change for change in in_force if change.result_id in later])
        else:
            turns = reversed(dict.fromkeys(change.turn_id for change in in_force))
            of_turns = (steps_of([change for change in in_force if change.turn_id == turn]) for turn in turns)
            steps = next((each for each in of_turns if any(step.is_of_file or not paths for step in each)), [])
        return steps, max((change.undone_by or 0 for change in changes), default=0) + 1

    return await _restore(session, params.conversation_id, choose)


async def redo_changes(session: Session, params: ConversationParams) -> UndoResult:
    """Take back the last `undoChanges`, with the same care."""

    def choose(changes: Sequence[JournalEntry]) -> tuple[list[Step], None]:
        last = max((change.undone_by or 0 for change in changes), default=0)
        steps = steps_back(change for change in changes if change.undone_by == last)
        return [step._replace(expected=step.wanted, wanted=step.expected) for step in steps], None

    return await _restore(session, params.conversation_id, choose)


def _absolute(session: Session, written: str) -> str:
    roots = session.workspace.roots
    return str(path_of(written) or (roots[0] / written if roots else written))


async def _restore(
    session: Session, conversation_id: str, choose: Callable[[Sequence[JournalEntry]], tuple[list[Step], int | None]]
) -> UndoResult:
    """While no turn is running in the conversation, in any process."""

    def prepare() -> tuple[Restorer, list[Step]]:
        hold.lock()
        session.app.conversations.require(conversation_id, session.host_name)
        journal = hold.exits.enter_context(session.app.snapshots.journal(conversation_id))
        steps, undone_by = choose(journal.changes())
        return Restorer(journal, session.client, undone_by), steps

    async with session.app.running.hold(conversation_id) as hold:
        restorer, steps = await session.order.run(prepare)
        return await restorer.run(steps)
