"""One ACP session: a conversation in a workspace, with the turns that run in it."""

import asyncio
import contextlib
from pathlib import Path
from typing import Any, cast

from pillion.app.application import App
from pillion.app.session import Session
from pillion.commands.chat import send_message
from pillion.commands.tools import trust_workspace
from pillion.core.errors import PillionError
from pillion.core.language import speaking, system_locale, tr
from pillion.core.logs import log_crash
from pillion.hosts.acp.choices import Choices, modes
from pillion.hosts.acp.client import AcpClient
from pillion.hosts.acp.content import read_prompt
from pillion.hosts.acp.conversation import ConversationActions, stored_conversation
from pillion.hosts.acp.params import NewSession
from pillion.hosts.acp.servers import add_servers, wait_for_servers
from pillion.hosts.acp.slash import SlashCommands, split_command
from pillion.hosts.engine import Connection
from pillion_protocol.base import Json, Model
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.tools import TrustWorkspaceParams

STOP_REASONS = {"end": "end_turn", "length": "max_tokens", "refusal": "refusal", "toolLimit": "max_turn_requests"}
# Editors drop updates that overtake the reply which names the session, and a prompt sent at once goes first.
_MENU_DELAY_SECONDS = 0.05


class AcpSession:
    """Make it on a thread: it resolves its folders."""

    def __init__(self, app: App, connection: Connection, capabilities: Json, session_id: str, params: NewSession):
        self.id = session_id
        folders = [Path(folder) for folder in (params.cwd, *(params.additional_directories or ()))]
        self.client = AcpClient(connection, capabilities, session_id, self._changed, self._trust)
        self.session = Session(app, self.client, folders, system_locale())
        self.choices = Choices(self.session)
        self.conversation = ConversationActions(self.session, self.client, session_id)
        self._slash = SlashCommands(self.session, self.choices, self.conversation)
        self._instructions = (
            "\n\n".join(each.text for each in prompt.content) if (prompt := params.system_prompt) else None
        )
        self._turns: set[asyncio.Task[Any]] = set()
        self._stopping: set[asyncio.Task[Any]] = set()
        self._closed = False
        # ACP leaves a refused prompt out of the next request, so the next message takes its place.
        self._refused_message: str | None = None
        self._menu_update: asyncio.Task[None] | None = None
        # What the editor was last told.
        self._commands: list[Json] | None = None
        self._options: list[Json] | None = None
        self._mode = self.choices.mode
        self._early_warnings: list[str] = []
        self._model_problem: str | None = None
        self._servers_starting = bool(params.mcp_servers)
        if params.mcp_servers:
            self._early_warnings = add_servers(self.session, params.mcp_servers)

    async def _trust(self, uri: str) -> None:
        await trust_workspace(self.session, TrustWorkspaceParams(trusted=True, uri=uri))

    async def opening_state(self) -> Json:
        """Clients that predate config options know only `modes`."""
        self._model_problem = await self.choices.model_problem()
        return {**await self.state(), "modes": {"currentModeId": self.choices.mode, "availableModes": modes()}}

    async def state(self) -> Json:
        """For a reply that carries the config options."""
        self._options = await self.choices.options()
        self._update_menus_soon()
        return {"configOptions": self._options}

    async def set_mode(self, mode: str) -> None:
        await self.choices.choose("mode", mode)
        self._update_menus_soon()

    async def prompt(self, blocks: list[Json]) -> str:
        """Returns the stop reason."""
        task = cast(asyncio.Task[Any], asyncio.current_task())
        self._turns.add(task)
        try:
            # An editor that interrupts with a new message may not wait for the old turn's reply.
            if self._stopping:
                await asyncio.wait(self._stopping)
            # The prompt's own error would say the same.
            self._model_problem = None
            stop_reason = await self._run(blocks)
            # A script leaves with the reply, so the first menus cannot wait for a pause.
            if self._commands is None:
                await self._update_menus()
            return stop_reason
        except asyncio.CancelledError:
            if task not in self._stopping:
                raise
            task.uncancel()
            return "cancelled"
        finally:
            self._turns.discard(task)
            self._stopping.discard(task)
            self._update_menus_soon()

    async def _read(self, blocks: list[Json]) -> SendMessageParams:
        warnings: list[tuple[str, str]] = []
        # A choice that was sent just before the prompt counts for it.
        async with self.session.order.admit():
            message = await asyncio.to_thread(read_prompt, blocks, lambda *warning: warnings.append(warning))
        for warning in warnings:
            self.client.warn(*warning)
        message.conversation_id, message.model, message.scopes = self.id, self.choices.model, self.choices.scopes
        message.mode, message.effort, message.instructions = self.choices.mode, self.choices.effort, self._instructions
        return message

    async def _run(self, blocks: list[Json]) -> str:
        message = await self._read(blocks)
        command, rest = split_command(message.text)
        if command == "/retry":
            message.text, message.replace_from = rest, await self.conversation.prepare_retry()
            if message.replace_from is None:
                return "end_turn"
        elif command.startswith("/") and (answer := await self._slash.answer(message)) is not None:
            self.client.say(answer)
            return "end_turn"
        elif self._refused_message:
            await self._replace_refused(message)
        if self._servers_starting:
            await wait_for_servers(self.session)
            self._servers_starting = False
        try:
            result = await send_message(self.session, message)
        finally:
            await self._after_turn()
        self._refused_message = result.user_message_id if result.stop_reason == "refusal" else None
        return STOP_REASONS[result.stop_reason]

    async def _after_turn(self) -> None:
        """A turn that was stopped or has failed may have changed files too."""
        turn_id, self.client.turn_with_calls = self.client.turn_with_calls, None
        with contextlib.suppress(PillionError):
            await self.conversation.announce_title()
            if turn_id:
                await self.conversation.announce_changes(turn_id)

    async def _replace_refused(self, message: SendMessageParams) -> None:
        """Only while it is the last question. Another editor, or a turn that failed, may have gone on from it."""
        conversation = await stored_conversation(self.session, self.id)
        questions = [each.id for each in conversation.messages if each.role == "user"] if conversation else []
        # An edit keeps what it does not name: the old text, files and images.
        if message.text and questions[-1:] == [self._refused_message]:
            message.replace_from = self._refused_message
            message.files, message.images = message.files or [], message.images or []

    def cancel(self) -> None:
        for task in self._turns - self._stopping:
            self._stopping.add(task)
            task.cancel()

    async def stop(self) -> None:
        """Returns once the turns have stored what they had."""
        self.cancel()
        if self._stopping:
            await asyncio.wait(self._stopping)

    def _changed(self, method: str, params: Model) -> None:
        if method in ("rulesChanged", "mcpServersChanged"):
            self._update_menus_soon()

    def _update_menus_soon(self) -> None:
        if self._menu_update:
            self._menu_update.cancel()
        if not self._closed:
            self._menu_update = asyncio.create_task(self._update_menus_when_idle())

    async def _update_menus_when_idle(self) -> None:
        await asyncio.sleep(_MENU_DELAY_SECONDS)
        if not self._turns:
            with speaking(self.session.locale):
                await self._update_menus()

    async def _update_menus(self) -> None:
        """Send whichever has changed of the title, the mode, the config options and the slash commands."""
        while self._early_warnings:
            self.client.warn("mcpServer", self._early_warnings.pop(0))
        if self._model_problem:
            advice = tr("For this session, choose a model in the menu or with /model.")
            self.client.warn("noModel", f"{self._model_problem} {advice}")
            self._model_problem = None
        if self._mode != self.choices.mode:
            self._mode = self.choices.mode
            self.client.update("current_mode_update", currentModeId=self._mode)
        try:
            await self.conversation.announce_title()
            if (options := await self.choices.options()) != self._options:
                self._options = options
                self.client.update("config_option_update", configOptions=options)
            if (commands := await self._slash.available()) != self._commands:
                self._commands = commands
                self.client.update("available_commands_update", availableCommands=commands)
        except Exception as error:
            # A menu is never worth the reply that it follows.
            log_crash("Updating the menus", error)

    async def close(self) -> None:
        self._closed = True
        if self._menu_update:
            self._menu_update.cancel()
        await self.stop()
        await self.session.close()
