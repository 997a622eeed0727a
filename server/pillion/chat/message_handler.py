"""The first link of the chain: takes the user's message and gathers the rules, skills and tools that go with it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pillion.chat.attachments import attach
from pillion.chat.dialog_service import DialogService, Exchange
from pillion.chat.messages import StoredMessage, history, new_id
from pillion.chat.prompt import Prompt
from pillion.chat.relay import EventRelay
from pillion.chat.running import RunningTurns
from pillion.chat.store import Branch, ConversationStore
from pillion.core.client import Client
from pillion.core.clock import describe_day
from pillion.core.errors import InvalidInput, ProviderError
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.turn import ModelFacts, Turn
from pillion.core.workspace import Workspace, path_of
from pillion.providers.config import Provider
from pillion.providers.injection import load_policy
from pillion.providers.models import Models
from pillion.records.provider import RecordTools
from pillion.rules import personal_prompt
from pillion.rules.personal import PersonalRules
from pillion.rules.project import ProjectRules
from pillion.skills.catalogue import Skills
from pillion.tools.mcp.servers import McpServers
from pillion.tools.registry import ToolRegistry
from pillion_protocol.chat import Preview, PreviewParams, SendMessageParams, SendMessageResult
from pillion_protocol.dialog import RulesMeta


@dataclass
class MessageHandler:
    home: Home
    workspace: Workspace
    client: Client
    models: Models
    store: ConversationStore
    running: RunningTurns
    personal_rules: PersonalRules
    project_rules: ProjectRules
    skills: Skills
    mcp_servers: McpServers
    records: RecordTools
    tools: ToolRegistry
    dialog_service: DialogService

    async def send_message(self, params: SendMessageParams) -> SendMessageResult:
        if not (params.text.strip() or params.images or params.files or params.replace_from):
            raise InvalidInput(tr("The message is empty."))
        conversation_id = params.conversation_id or new_id()
        with self.running.hold(conversation_id):
            relay = EventRelay(self.client, conversation_id)
            branch, replaced = self._starting_point(conversation_id, params.replace_from)
            async with self.models.open(params.model, self.client, relay.warn) as (provider, facts):
                turn = self._turn(params, branch, replaced, facts, relay)
                await self.records.before_sending(turn)
                message = await self._user_message(params, replaced, turn)
                if not (message.text.strip() or message.images or message.attachments):
                    raise InvalidInput(tr("The message has no text, and no file that can be sent."))
                exchange = Exchange(turn, provider, branch, relay, lambda: self._assemble(turn, provider))
                try:
                    return await self.dialog_service.send_message(exchange, message)
                except ProviderError:
                    self.models.keys.forget()
                    raise

    async def preview(self, params: PreviewParams) -> Preview:
        conversation_id = params.conversation_id or new_id()
        relay = EventRelay(Client(), conversation_id)
        branch, replaced = self._starting_point(conversation_id, params.replace_from)
        provider, facts = self.models.describe(params.model)
        turn = self._turn(params, branch, replaced, facts, relay)
        message = await self._user_message(params, replaced, turn)
        prompt = await self._assemble(turn, provider)
        return Preview(
            system=prompt.injection.system,
            tools=prompt.tools,
            receipt=prompt.receipt,
            layers=prompt.layers(history(branch.summary, [*branch.messages, message])),
            warnings=relay.warnings,
        )

    def _starting_point(self, conversation_id: str, replace_from: str | None) -> tuple[Branch, StoredMessage | None]:
        """The branch to continue, and the user's message that the new one stands in for."""
        replaced = None
        if replace_from is None:
            branch = self.store.current_branch(conversation_id)
        else:
            replaced = next(m for m in self.store.ancestry(conversation_id, replace_from) if m.role == "user")
            branch = self.store.branch_to(conversation_id, replaced.parent_id)
        branch.folder = str(self.workspace.roots[0]) if self.workspace.roots else None
        return branch, replaced

    def _turn(
        self,
        params: PreviewParams,
        branch: Branch,
        replaced: StoredMessage | None,
        model: ModelFacts,
        relay: EventRelay,
    ) -> Turn:
        turn = Turn(
            conversation_id=branch.conversation_id,
            text=replaced.text if replaced and not params.text.strip() else params.text,
            workspace=self.workspace,
            client=self.client,
            model=model,
            warn=relay.warn,
            memory=branch.memory(),
            scopes=set(params.scopes or ()),
            manual_rules=list(params.rules or ()),
            skills=list(params.skills or ()),
        )
        if replaced and replaced.memory and params.files is None:
            turn.memory.quoted_roots = list(dict.fromkeys([*turn.memory.quoted_roots, *replaced.memory.quoted_roots]))
        return turn

    async def _user_message(self, params: PreviewParams, replaced: StoredMessage | None, turn: Turn) -> StoredMessage:
        """An edit or a retry keeps the old message's files and images, unless it names its own."""
        message = StoredMessage(role="user", text=turn.text, images=params.images or None)
        if replaced and params.images is None:
            message.images = replaced.images
        if replaced and params.files is None:
            message.files, message.attachments = replaced.files, replaced.attachments
        elif params.files:
            message.files = [file.uri for file in params.files]
            message.attachments = attach(params.files, turn) or None
        turn.files += filter(None, map(path_of, message.files or ()))
        if turn.text.startswith("/"):
            message.expansion = await self.skills.expand(turn) or await self.mcp_servers.expand(turn)
        return message

    async def _assemble(self, turn: Turn, provider: Provider) -> Prompt:
        personal = personal_prompt.contribute(self.personal_rules, turn, self.skills.scopes)
        project = await self.project_rules.contribute(turn)
        skills = await self.skills.contribute(turn)
        meta = None
        if personal.rules:
            entry = personal.receipt[0]
            meta = RulesMeta(length=entry.length, source=Path(entry.path or "").name, sha256=entry.sha256)
        return Prompt(
            policy=None if provider.kind == "backend" else load_policy(self.home.path),
            rules_enabled=personal.enabled,
            personal_rules=personal.rules,
            rules_meta=meta,
            sections=[*personal.sections, *project.sections, *skills.sections],
            tools=await self.tools.offer(turn),
            local_date=describe_day(datetime.now(self.home.settings().timezone)),
            receipt=[*personal.receipt, *project.receipt, *skills.receipt],
        )
