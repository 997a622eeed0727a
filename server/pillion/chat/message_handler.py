"""The first link of the chain: reads the user's message and its files, once, into the context of a turn."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pillion.changes.listing import news_for_model
from pillion.chat.attachments import attach, open_file
from pillion.chat.branch import Branch
from pillion.chat.dialog_service import DialogService
from pillion.chat.messages import EarlierCall, StoredMessage, as_run, new_id
from pillion.chat.running import Hold, RunningTurns
from pillion.chat.store import ConversationStore
from pillion.chat.turn_runner import Opening
from pillion.core.client import Client
from pillion.core.errors import InvalidInput, PillionError
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.core.turn import Expansion, Notice, TurnContext
from pillion.core.workspace import Workspace, path_of
from pillion.providers.models import Models
from pillion.rules.personal import PersonalRules
from pillion.skills.skills import Skills
from pillion.tools.indirect import real_call
from pillion.tools.mcp.servers import McpServers
from pillion.tools.registry import ToolRegistry
from pillion.tools.shell.patterns import command_patterns
from pillion_protocol.chat import (
    CompactConversationParams,
    Host,
    Preview,
    PreviewParams,
    SendMessageParams,
    SendMessageResult,
)
from pillion_protocol.dialog import ToolCall
from pillion_protocol.tools import ToolResult


@dataclass(frozen=True)
class MessageHandler:
    workspace: Workspace
    client: Client
    host: Host | None
    models: Models
    store: ConversationStore
    running: RunningTurns
    personal_rules: PersonalRules
    skills: Skills
    mcp_servers: McpServers
    tools: ToolRegistry
    dialog_service: DialogService

    async def send_message(self, params: SendMessageParams) -> SendMessageResult:
        if not (params.text.strip() or params.images or params.files or params.replace_from):
            raise InvalidInput(tr("The message is empty."))
        conversation_id = params.conversation_id or new_id()
        async with self.running.hold(conversation_id) as hold:
            hold.steering = []
            opening = await self._open(params, conversation_id, hold)
            message = opening.message
            if not (message.text.strip() or message.images or message.attachments):
                causes = " ".join(notice.message for notice in opening.notices)
                raise InvalidInput(f"{tr('The message has no text, and no file that can be sent.')} {causes}".strip())
            # Whatever version of the rules a turn was sent can be restored.
            hold.exits.callback(self.personal_rules.note_hand_edits)
            hold.exits.callback(self.personal_rules.create_if_missing)
            return await self.dialog_service.send_message(opening, hold)

    async def preview(self, params: PreviewParams) -> Preview:
        return await self.dialog_service.preview(await self._open(params, params.conversation_id or new_id(), None))

    async def warm_up(self, params: PreviewParams) -> None:
        if await asyncio.to_thread(self._runs_here, params.model):
            await self.dialog_service.warm_up(await self._open(params, params.conversation_id or new_id(), None))

    def _runs_here(self, model: str | None) -> bool:
        provider = self.models.choose(model)
        return provider.kind == "local" and self.models.embedded.library.find(provider.model) is not None

    async def compact(self, params: CompactConversationParams) -> None:
        def read() -> Opening:
            hold.lock()
            self.store.require(params.conversation_id, self._host_name)
            branch = self.store.current_branch(params.conversation_id, self._host_name)
            last_model = next((message.same_model for message in reversed(branch.messages) if message.model), None)
            return self._read(PreviewParams(model=params.model or last_model), params.conversation_id, None)

        async with self.running.hold(params.conversation_id) as hold:
            hold.steering = []
            await self.dialog_service.compact(await finish_in_thread(read), hold)

    @property
    def _host_name(self) -> str | None:
        return self.host.name if self.host else None

    async def _open(self, params: PreviewParams, conversation_id: str, hold: Hold | None) -> Opening:
        opening = await finish_in_thread(self._read, params, conversation_id, hold)
        if (text := opening.context.text).startswith("/"):
            await self.tools.update()
            expansion = await asyncio.to_thread(lambda: self.skills.expand(text, self.tools.names()))
            return _expanded(opening, expansion or Expansion(await self.mcp_servers.expand(text)))
        return opening

    def _read(self, params: PreviewParams, conversation_id: str, hold: Hold | None) -> Opening:
        if hold:
            hold.lock()
        branch, replaced = self._starting_point(conversation_id, params.replace_from)
        provider = self.models.choose(params.model)
        message, notices = self._user_message(params, replaced)
        message.model = provider.model_id
        items = {item.title: item for item in params.context or ()}
        if replaced and params.context is None:
            items = {item.title: item for item in replaced.context or ()}
        if (active := params.active_file) and (item := open_file(active.uri, active.position, self.workspace)):
            items[item.title] = item
        sent = branch.latest_context() if items else {}
        message.context = [item for item in items.values() if sent.get(item.title) != item] or None
        if replaced:
            self._recall_attempts(conversation_id, replaced, message)
        if (snapshots := self.dialog_service.snapshots).has_journal(conversation_id):
            # A damaged journal costs its undo, not the conversation.
            with contextlib.suppress(PillionError), snapshots.journal(conversation_id) as journal:
                news = (replaced.undo_news if replaced else None, news_for_model(journal, self.workspace))
                message.undo_news = "\n".join(filter(None, news)) or None
        context = TurnContext(
            conversation_id=conversation_id,
            turn_id=message.id,
            text=message.text,
            workspace=self.workspace,
            client=self.client,
            host=self.host,
            mode=params.mode or "ask",
            effort=params.effort,
            scopes=frozenset(params.scopes or ()),
            manual_rules=tuple(params.rules or ()),
            skills=tuple(params.skills or ()),
            instructions=params.instructions,
            host_context=tuple(items.values()),
            allow=_checked(params.allow or ()),
            tool_patterns=None if params.tools is None else tuple(params.tools),
        )
        return Opening(context, provider, branch, message, notices)

    def _starting_point(self, conversation_id: str, replace_from: str | None) -> tuple[Branch, StoredMessage | None]:
        """The branch to continue, and the user's message that the new one replaces."""
        replaced = None
        if replace_from is None:
            branch = self.store.current_branch(conversation_id, self._host_name)
        else:
            replaced = next(m for m in self.store.ancestry(conversation_id, replace_from) if m.role == "user")
            branch = self.store.branch_to(conversation_id, self._host_name, replaced.parent_id)
        branch.folder = str(self.workspace.roots[0]) if self.workspace.roots else None
        return branch, replaced

    def _user_message(
        self, params: PreviewParams, replaced: StoredMessage | None
    ) -> tuple[StoredMessage, list[Notice]]:
        """An edit or a retry keeps the old message's files and images, unless it names its own."""
        text = replaced.text if replaced and not params.text.strip() else params.text
        message, notices = StoredMessage(role="user", text=text, images=params.images or None), list[Notice]()
        if replaced and params.images is None:
            message.images = replaced.images
        if replaced and params.files is None:
            message.files, message.attachments = replaced.files, replaced.attachments
            if replaced.attachments and replaced.memory:
                message.memory = Footprint(quoted_roots=replaced.memory.quoted_roots)
        elif params.files:
            blocks, notices = attach(params.files, self.workspace, self.client)
            message.files, message.attachments = [file.uri for file in params.files], blocks or None
        if message.files:
            paths = filter(None, map(path_of, message.files))
            message.memory = Footprint.of_files(paths, self.workspace) | message.memory
        return message, notices

    def _recall_attempts(self, conversation_id: str, replaced: StoredMessage, message: StoredMessage) -> None:
        """What the replaced turn changed stays changed, and the model must not do it twice."""
        done, seen = list(replaced.earlier_calls or ()), replaced.memory or NOTHING
        calls: dict[str, ToolCall] = {}
        for later in self.store.rest_of_turn(conversation_id, replaced.id):
            calls |= {call.id: real_call(call) for call in later.tool_calls or ()}
            seen |= later.memory
            if later.had_effect and not later.is_error:
                result = ToolResult(text=later.text, data=later.data)
                call = as_run(calls[later.tool_call_id or ""], later.edited_arguments)
                done.append(EarlierCall(call=call, result=result))
        if done:
            # Their arguments may quote whatever that turn had read.
            quoted = Footprint(quoted_roots=seen.quoted_roots, read_records=seen.read_records)
            message.earlier_calls, message.memory = done, quoted | message.memory


def _checked(allow: Sequence[str]) -> tuple[str, ...]:
    try:
        command_patterns(entries := tuple(allow))
    except ValueError as error:
        raise InvalidInput(f"allow: {error}") from None
    return entries


def _expanded(opening: Opening, expansion: Expansion) -> Opening:
    context, message = opening.context, opening.message
    skills = (*context.skills, *filter(None, [expansion.skill]))
    return replace(
        opening,
        context=replace(context, skills=skills, named_tools=expansion.named_tools),
        message=message.changed(expansion=expansion.text, memory=expansion.footprint | message.memory),
    )
