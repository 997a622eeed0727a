"""What an ACP user can do with the session's conversation: see its cost and changes, undo, retry, compact, rename."""

import asyncio
import contextlib
from pathlib import Path

from pillion.app.session import Session
from pillion.commands import changes, chat, conversations
from pillion.core.errors import InvalidInput, NotFound
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import fenced
from pillion.hosts.acp.client import AcpClient
from pillion.hosts.acp.usage import in_words
from pillion.hosts.acp.wording import listing
from pillion_protocol.changes import ChangeList, ListChangesParams, TurnChange, UndoChangesParams, UndoResult
from pillion_protocol.chat import CompactConversationParams, ConversationParams
from pillion_protocol.conversations import Conversation, RenameConversationParams

_MARKS = {"added": "+", "modified": "~", "deleted": "-"}
_MOST_FILES_NAMED = 50
_MOST_DIFF_LENGTH = 100_000


async def stored_conversation(session: Session, conversation_id: str) -> Conversation | None:
    with contextlib.suppress(NotFound):
        return await asyncio.to_thread(session.archive.get, conversation_id)
    return None


class ConversationActions:
    """The answers to slash commands are Markdown."""

    def __init__(self, session: Session, client: AcpClient, conversation_id: str) -> None:
        self._session = session
        self._client = client
        self._id = conversation_id
        self._title: str | None = None
        # Nothing is stored before the first message, so a title given earlier waits for it.
        self._early_title: str | None = None

    async def _stored(self) -> Conversation:
        if conversation := await stored_conversation(self._session, self._id):
            return conversation
        raise InvalidInput(tr("This session has no message yet."))

    async def rename(self, title: str) -> str:
        """Returns the title as it is stored."""
        params = parse(RenameConversationParams, {"conversationId": self._id, "title": " ".join(title.split())})
        try:
            await conversations.rename_conversation(self._session, params)
            self._early_title = None
        except NotFound:
            self._early_title = params.title
        self._title = params.title
        self._client.update("session_info_update", title=params.title)
        return params.title

    async def announce_title(self) -> None:
        if (self._early_title or not self._title) and (stored := await stored_conversation(self._session, self._id)):
            if self._early_title:
                await self.rename(self._early_title)
            else:
                self._title = stored.title
                self._client.update("session_info_update", title=stored.title, updatedAt=stored.updated_at)

    async def usage(self) -> str:
        conversation = await self._stored()
        if not (total := conversation.usage):
            return tr("The provider has reported no usage.")
        turns = [message.turn_usage for message in conversation.messages if message.turn_usage]
        lines = [tr("Last turn: {usage}", usage=in_words(turn)) for turn in turns[-1:]]
        lines.append(tr("Whole conversation: {usage}", usage=in_words(total)))
        if total.context_tokens and total.used_tokens:
            share, size = f"{total.used_tokens / total.context_tokens:.0%}", f"{total.context_tokens:,}"
            lines.append(tr("Window: {share} of {size} tokens", share=share, size=size))
        return "\n".join(f"- {line}" for line in lines)

    async def compact(self, model: str | None) -> str:
        await self._stored()
        self._client.begin_compaction()
        status = "failed"
        try:
            params = CompactConversationParams(conversation_id=self._id, model=model)
            await chat.compact_conversation(self._session, params)
            status = "completed"
        except asyncio.CancelledError:
            status = "cancelled"
            raise
        finally:
            self._client.end_compaction(status)
        return tr("From now on the model gets a summary. The messages stay in the history.")

    async def _changes(self, turn_id: str | None, *, diffs: bool = False) -> ChangeList:
        params = ListChangesParams(conversation_id=self._id, message_id=turn_id, diffs=diffs)
        return await changes.list_changes(self._session, params)

    def _name(self, path: str) -> str:
        workspace = self._session.workspace
        root = workspace.root_of_real(Path(path))
        return workspace.label(root, Path(path).relative_to(root).as_posix()) if root else path

    def _lines(self, found: list[TurnChange]) -> list[str]:
        lost = f" ({tr('too large to undo')})"
        return _first([f"{_MARKS[each.kind]} {self._name(each.path)}{'' if each.can_undo else lost}" for each in found])

    async def announce_changes(self, turn_id: str) -> None:
        """As a card, since a script takes the message chunks for the model's answer."""
        if found := (await self._changes(turn_id)).changes:
            title = tr("Files changed: {count}. /undo takes them back.", count=len(found))
            paths = [each.path for each in found[:_MOST_FILES_NAMED] if each.kind != "deleted"]
            self._client.cards.note(
                title,
                "completed",
                "\n".join(self._lines(found)),
                locations=[{"path": path} for path in paths],
                _meta={"pillion": {"changes": len(found)}},
            )

    async def changes(self) -> str:
        await self._stored()
        listed = await self._changes(None, diffs=True)
        if not listed.changes:
            return "\n\n".join([tr("No file is changed."), *listed.notes])
        parts = [listing(tr("Changed files, oldest turn first:"), self._lines(listed.changes))]
        if diff := "".join(each.diff or "" for each in listed.changes):
            is_short = len(diff) <= _MOST_DIFF_LENGTH
            parts.append(fenced(diff, "diff") if is_short else tr("The diff is too long to show here."))
        return "\n\n".join([*parts, *listed.notes])

    async def undo(self, path: str) -> str:
        await self._stored()
        params = UndoChangesParams(conversation_id=self._id, paths=[path] if path else None)
        return self._outcome(await changes.undo_changes(self._session, params)) or tr("There is nothing to undo.")

    async def redo(self) -> str:
        await self._stored()
        result = await changes.redo_changes(self._session, ConversationParams(conversation_id=self._id))
        return self._outcome(result) or tr("There is nothing to redo.")

    def _outcome(self, result: UndoResult) -> str:
        groups = {tr("As before:"): result.restored, tr("Changed since, and left as they are:"): result.conflicts}
        return "\n\n".join(
            listing(heading, _first([self._name(path) for path in paths])) for heading, paths in groups.items() if paths
        )

    async def prepare_retry(self) -> str | None:
        """Offers to undo the last turn. Returns the id of its message, or None if the user has backed out."""
        turn = [each for each in (await self._stored()).messages if each.role == "user" and not each.steering][-1].id
        if found := (await self._changes(turn)).changes:
            question = "\n".join([tr("The last turn changed these files."), *self._lines(found)])
            undo, keep = tr("Undo them and retry"), tr("Keep them and retry")
            if (chosen := await self._client.choose(question, [undo, keep])) is None:
                return None
            if chosen == undo:
                params = UndoChangesParams(conversation_id=self._id, message_id=turn)
                if conflicts := (await changes.undo_changes(self._session, params)).conflicts:
                    names = ", ".join(_first([self._name(path) for path in conflicts]))
                    self._client.warn("undoConflict", f"{tr('Changed since, and left as they are:')} {names}")
        return turn


def _first(lines: list[str]) -> list[str]:
    left_out = len(lines) - _MOST_FILES_NAMED
    return [*lines[:_MOST_FILES_NAMED], f"… +{left_out}"] if left_out > 0 else lines
