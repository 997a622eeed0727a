"""The interactive terminal chat, and its own slash commands."""

import asyncio
import os
import signal
import uuid
from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from pillion.cli.chat.display import Display
from pillion.cli.terminal import print_table, printable, warn
from pillion.core.errors import InvalidInput, PillionError
from pillion.core.files import write_atomic
from pillion.core.language import tr
from pillion_client import Sidecar, SidecarError
from pillion_protocol.chat import ConversationParams, SendMessageParams
from pillion_protocol.conversations import ListConversationsParams
from pillion_protocol.rules import ToggleRulesParams

_CANCELLED = -32800
_HISTORY_SHOWN = 20


class PromptLoop:
    def __init__(self, sidecar: Sidecar, display: Display, first: SendMessageParams) -> None:
        self._sidecar = sidecar
        self._display = display
        self._next = first
        self._conversation = ConversationParams(conversation_id=first.conversation_id or uuid.uuid4().hex)
        self._listed: list[str] = []
        self._commands: dict[str, tuple[Callable[[str], Awaitable[None]], str]] = {
            "/help": (self._help, tr("this list")),
            "/new": (self._new, tr("start another conversation")),
            "/history": (self._history, tr("[words]: list or search conversations")),
            "/resume": (self._resume, tr("NUMBER: go on with one from /history")),
            "/retry": (self._retry, tr("[text]: answer the last message again")),
            "/export": (self._export, tr("FILE: save this conversation as Markdown")),
            "/delete": (self._delete, tr("erase this conversation")),
            "/model": (self._model, tr("[provider/model]: list or switch")),
            "/rules": (self._rules, tr("[on|off]: show or switch the personal rules")),
        }

    async def run(self) -> None:
        offered = [f"/{command.name}" for command in (await self._sidecar.list_slash_commands()).commands]
        prompt: PromptSession[str] = PromptSession(
            completer=WordCompleter([*self._commands, *offered], sentence=True), complete_while_typing=False
        )
        warn(tr("/help lists the commands. Ctrl-C stops a reply, and Ctrl-D leaves."))
        while True:
            try:
                line = (await prompt.prompt_async("› ")).strip()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            if line in ("/quit", "/exit"):
                return
            if line:
                await self._handle(line)

    async def _handle(self, line: str) -> None:
        name, _, rest = line.partition(" ")
        try:
            await (self._commands[name][0](rest.strip()) if name in self._commands else self._send(line))
        except (SidecarError, PillionError) as error:
            stopped = isinstance(error, SidecarError) and error.code == _CANCELLED
            warn(tr("(stopped)") if stopped else f"! {error}")

    async def _send(self, text: str, replace_from: str | None = None) -> None:
        fields = {"text": text, "conversation_id": self._conversation.conversation_id, "replace_from": replace_from}
        params = self._next.model_copy(update=fields)
        # Files and images from the command line go with the first message only.
        self._next = self._next.model_copy(update={"files": None, "images": None})
        loop = asyncio.get_running_loop()

        def stop(*_: object) -> None:
            asyncio.run_coroutine_threadsafe(self._sidecar.cancel_turn(self._conversation), loop)

        previous = signal.signal(signal.SIGINT, stop)
        try:
            await self._display.turn(params)
        finally:
            signal.signal(signal.SIGINT, previous)

    async def _help(self, rest: str) -> None:
        offered = (await self._sidecar.list_slash_commands()).commands
        own = [(name, purpose) for name, (_, purpose) in self._commands.items()]
        print_table([tr("Command"), ""], [*own, *((f"/{c.name}", c.description[:80]) for c in offered)])

    async def _new(self, rest: str) -> None:
        self._conversation = ConversationParams(conversation_id=uuid.uuid4().hex)

    async def _history(self, words: str) -> None:
        found = await self._sidecar.list_conversations(
            ListConversationsParams(query=words[:1000], limit=_HISTORY_SHOWN)
        )
        self._listed = [each.conversation_id for each in found.conversations]
        rows = [
            (number, f"{datetime.fromisoformat(each.updated_at).astimezone():%Y-%m-%d %H:%M}", each.title)
            for number, each in enumerate(found.conversations, 1)
        ]
        print_table(["", tr("Updated"), tr("Title")], rows)

    async def _resume(self, number: str) -> None:
        if not number.isdecimal() or not 0 < int(number) <= len(self._listed):
            raise InvalidInput(tr("Give a number from /history."))
        self._conversation = ConversationParams(conversation_id=self._listed[int(number) - 1])
        for message in (await self._sidecar.get_conversation(self._conversation)).messages:
            if message.role != "tool" and message.text:
                print(printable(f"› {message.text}" if message.role == "user" else message.text))

    async def _retry(self, text: str) -> None:
        await self._send(text, (await self._sidecar.get_conversation(self._conversation)).messages[-1].id)

    async def _export(self, name: str) -> None:
        path = Path(os.path.expanduser(name))
        if path.exists():
            raise InvalidInput(tr("Name a file that does not exist yet."))
        write_atomic(path, (await self._sidecar.export_conversation(self._conversation)).markdown.encode())

    async def _delete(self, rest: str) -> None:
        await self._sidecar.delete_conversation(self._conversation)
        await self._new(rest)

    async def _model(self, name: str) -> None:
        if name:
            self._next.model = name
            return
        found = await self._sidecar.list_models()
        current = self._next.model or found.default
        print_table(["", tr("Model")], [("*" * (model.id == current), model.id) for model in found.models])
        for problem in found.problems:
            warn(f"! {problem}")

    async def _rules(self, switch: str) -> None:
        if switch not in ("", "on", "off"):
            raise InvalidInput(tr("Say /rules, /rules on or /rules off."))
        toggle = ToggleRulesParams(enabled=switch == "on")
        rules = await (self._sidecar.toggle_rules(toggle) if switch else self._sidecar.get_rules())
        state = tr("on") if rules.enabled else tr("off")
        print(printable(f"{rules.path} ({state})\n{rules.problem or rules.content}".strip()))
