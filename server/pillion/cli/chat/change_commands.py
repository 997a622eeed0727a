"""The interactive chat's commands for changed files."""

import itertools
import os
from pathlib import Path

from pillion.cli.chat import reports
from pillion.cli.chat.conversation import Chat
from pillion.cli.chat.questions import coloured_diff
from pillion.cli.chat.screen import Screen
from pillion.cli.terminal import is_yes, printable, warn
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion_protocol.changes import ListChangesParams, TurnChange, UndoChangesParams


class ChangeCommands:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._sidecar = chat.sidecar

    async def list_all(self) -> None:
        conversation = await self._chat.require()
        found = await self._sidecar.list_changes(ListChangesParams(conversation_id=self._chat.id, diffs=False))
        texts = {message.id: message.text for message in conversation.messages}
        lines = []
        for turn, changes in itertools.groupby(found.changes, lambda change: change.message_id):
            lines.append(f"› {one_line(texts.get(turn, tr('(on another branch)')), 70)}")
            for change in changes:
                lines.append(reports.change_lines([change])[0] + tr(" (too large to undo)") * (not change.can_undo))
        print(printable("\n".join([*(lines or [tr("No file is changed.")]), *found.notes])))

    async def _changes(self, *, diffs: bool) -> list[TurnChange]:
        await self._chat.require()
        return (await self._sidecar.list_changes(ListChangesParams(conversation_id=self._chat.id, diffs=diffs))).changes

    async def diff(self, name: str) -> None:
        changes = await self._changes(diffs=True)
        if name:
            path = _changed_path(name, changes)
            shown = [change for change in changes if Path(change.path).is_relative_to(path)]
        else:
            shown = [change for change in changes if change.message_id == changes[-1].message_id]
        for change in shown:
            print(coloured_diff(change.diff or reports.change_lines([change])[0]))
        if not shown:
            warn(tr("No file is changed."))

    async def undo(self, name: str) -> None:
        await self._chat.require()
        paths = [_changed_path(name, await self._changes(diffs=False))] if name else None
        await self._take_back(UndoChangesParams(conversation_id=self._chat.id, paths=paths))

    async def _take_back(self, params: UndoChangesParams) -> None:
        reports.print_restored(await self._sidecar.undo_changes(params), tr("There is no change to undo."))

    async def redo(self) -> None:
        await self._chat.require()
        reports.print_restored(await self._sidecar.redo_changes(self._chat.key), tr("There is no undo to take back."))

    async def offer_undo(self, turn_id: str, screen: Screen) -> None:
        params = ListChangesParams(conversation_id=self._chat.id, message_id=turn_id, diffs=False)
        if changes := (await self._sidecar.list_changes(params)).changes:
            about = printable("\n".join([tr("That turn changed these files:"), *reports.change_lines(changes)]))
            if is_yes(await screen.ask(f"{tr('Undo that first?')} (y/n) > ", about=about)):
                await self._take_back(UndoChangesParams(conversation_id=self._chat.id, message_id=turn_id))


def _changed_path(name: str, changes: list[TurnChange]) -> str:
    """From a path as typed or as completed after an @, or from the end of just one changed file's path."""
    written = name if os.path.lexists(name) else name.removeprefix("@").strip('"')
    path = os.path.abspath(os.path.expanduser(written))
    if any(Path(change.path).is_relative_to(path) for change in changes):
        return path
    ending = {change.path for change in changes if change.path.endswith(os.sep + os.path.normpath(written))}
    if not ending or os.path.lexists(path):
        raise InvalidInput(tr("{name} is none of the changed files, which /changes lists.", name=written))
    if len(ending) > 1:
        raise InvalidInput(tr("Say one of: {names}.", names=", ".join(sorted(map(reports.short_path, ending)))))
    return ending.pop()
