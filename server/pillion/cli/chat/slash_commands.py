"""The interactive chat's own commands."""

import itertools
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple, TypeVar, get_args

from pillion.cli.chat import reports
from pillion.cli.chat.change_commands import ChangeCommands
from pillion.cli.chat.conversation import Chat
from pillion.cli.chat.screen import Screen
from pillion.cli.terminal import print_table, printable, typed_word, warn
from pillion.core.errors import InvalidInput
from pillion.core.files import write_atomic
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import one_line
from pillion_protocol.chat import CompactConversationParams, ConversationParams, Mode, PreviewParams
from pillion_protocol.conversations import Conversation, ListConversationsParams, RenameConversationParams
from pillion_protocol.dialog import Effort
from pillion_protocol.rules import ToggleRulesParams

T = TypeVar("T", bound=str)
_HISTORY_SHOWN = 20
_MESSAGES_SHOWN = 40


class Command(NamedTuple):
    # It takes the rest of the line if there is a hint.
    run: Callable[..., Awaitable[None]]
    hint: str
    purpose: str


class SlashCommands:
    def __init__(
        self, chat: Chat, screen: Screen, forget: Callable[[str], None], resend: Callable[[str, str], Awaitable[None]]
    ) -> None:
        self._chat = chat
        self._sidecar = chat.sidecar
        self._screen = screen
        self._forget = forget
        self._changes = ChangeCommands(chat)
        self._resend = resend
        self._listed: list[str] = []
        # Those of skills and MCP servers, which the sidecar expands.
        self.offered: dict[str, str] = {}
        self.own = {
            "/help": Command(self._help, "", tr("this list")),
            "/new": Command(self._new, "", tr("start another conversation")),
            "/history": Command(self._history, tr("[words]"), tr("list or search conversations")),
            "/resume": Command(self._resume, tr("NUMBER"), tr("go on with one from /history")),
            "/retry": Command(self._retry, tr("[text]"), tr("answer the last message again")),
            "/rename": Command(self._rename, tr("TITLE"), tr("give this conversation another title")),
            "/export": Command(self._export, tr("FILE"), tr("save this conversation as Markdown")),
            "/delete": Command(self._delete, "", tr("erase this conversation")),
            "/compact": Command(self._compact, "", tr("summarise it, to make room in the model's window")),
            "/changes": Command(self._changes.list_all, "", tr("list the files that it changed")),
            "/diff": Command(
                self._changes.diff, tr("[file]"), tr("show the last turn's changes, or all of one file's")
            ),
            "/undo": Command(self._changes.undo, tr("[file]"), tr("take back the last turn's changes")),
            "/redo": Command(self._changes.redo, "", tr("take back the last /undo")),
            "/mode": Command(self._mode, "[ask|plan|auto]", tr("show or switch what runs unasked")),
            "/model": Command(self._model, tr("[provider/model]"), tr("list or switch")),
            "/effort": Command(self._effort, tr("[level]"), tr("show or switch how much the model thinks")),
            "/rules": Command(self._rules, "[on|off]", tr("show or switch the personal rules")),
            "/receipt": Command(self._receipt, "", tr("what was sent with the last message, and why")),
            "/usage": Command(self._usage, "", tr("this conversation's tokens and cost")),
        }

    async def read_offered(self) -> None:
        offered = (await self._sidecar.list_slash_commands()).commands
        self.offered = {f"/{command.name}": command.description for command in offered}

    def purposes(self) -> dict[str, str]:
        return self.offered | {name: command.purpose for name, command in self.own.items()}

    async def run(self, name: str, rest: str) -> None:
        command = self.own[name]
        if rest and not command.hint:
            raise InvalidInput(tr("{name} takes nothing after it.", name=name))
        await (command.run(rest) if command.hint else command.run())

    async def _help(self) -> None:
        await self.read_offered()
        own = [(f"{name} {command.hint}", command.purpose) for name, command in self.own.items()]
        print_table([tr("Command"), ""], [*own, *((name, one_line(text, 80)) for name, text in self.offered.items())])
        print(tr("@ attaches a file, Alt-Enter starts a new line, and Ctrl-X Ctrl-E opens your editor."))

    async def _new(self) -> None:
        self._chat.start_anew()

    async def _history(self, words: str) -> None:
        params = ListConversationsParams(query=words[:1000], limit=_HISTORY_SHOWN + 1)
        found = (await self._sidecar.list_conversations(params)).conversations
        self._listed = [each.conversation_id for each in found[:_HISTORY_SHOWN]]
        reports.print_conversations(found[:_HISTORY_SHOWN], "", itertools.count(1))
        if len(found) > _HISTORY_SHOWN:
            warn(tr("There are more. Add words, or use `pillion history`."))

    async def _resume(self, typed: str) -> None:
        key = {str(number): each for number, each in enumerate(self._listed, 1)}.get(typed_word(typed))
        if not (key or typed) or (not key and typed.isdecimal()):
            raise InvalidInput(tr("Give a number from /history."))
        params = parse(ConversationParams, {"conversation_id": key or typed})
        self._chat.resume(conversation := await self._sidecar.get_conversation(params))
        self.show_resumed(conversation)

    def show_resumed(self, conversation: Conversation) -> None:
        print("…\n" * (len(conversation.messages) > _MESSAGES_SHOWN), end="")
        print(reports.transcript(conversation.messages[-_MESSAGES_SHOWN:]))
        if model := self._chat.choices.model:
            warn(tr("Going on with {model}.", model=model))
        if conversation.folder not in (None, str(self._chat.folder)):
            warn(tr("! It began in {folder}, but its tools now work in this folder.", folder=conversation.folder))

    async def _retry(self, text: str) -> None:
        typed = [message for message in (await self._chat.require()).messages if message.role == "user"]
        opener, *steering = typed[max(place for place, each in enumerate(typed) if not each.steering) :]
        await self._changes.offer_undo(opener.id, self._screen)
        if steering and not text:
            text = "\n\n".join(message.text for message in (opener, *steering))
        await self._resend(text, opener.id)

    async def _rename(self, title: str) -> None:
        if not title:
            warn((await self._chat.require()).title)
            return
        fields = {"conversation_id": (await self._chat.require()).conversation_id, "title": title}
        await self._sidecar.rename_conversation(parse(RenameConversationParams, fields))
        warn(tr("The conversation is renamed."))

    async def _export(self, name: str) -> None:
        path = Path(os.path.expanduser(name))
        if os.path.lexists(path):
            raise InvalidInput(tr("Name a file that does not exist yet."))
        await self._chat.require()
        write_atomic(path, (await self._sidecar.export_conversation(self._chat.key)).markdown.encode())
        warn(tr("The conversation is saved as {path}.", path=path))

    async def _delete(self) -> None:
        await self._chat.require()
        await self._sidecar.delete_conversation(self._chat.key)
        self._forget(self._chat.id)
        self._chat.start_anew()
        warn(tr("The conversation is erased."))

    async def _compact(self) -> None:
        params = CompactConversationParams(
            conversation_id=(await self._chat.require()).conversation_id, model=self._chat.model()
        )
        await self._sidecar.compact_conversation(params)
        warn(tr("The model now gets a summary. The messages stay in the history."))

    async def _mode(self, name: str) -> None:
        choices = self._chat.choices
        if name:
            choices.mode = _one_of(name, get_args(Mode))
        meanings = {
            "ask": tr("Mode ask: changes and commands need your approval."),
            "plan": tr("Mode plan: nothing may change."),
            "auto": tr("Mode auto: file changes and sandboxed commands run unasked."),
        }
        warn(meanings[choices.mode or "ask"])

    async def _effort(self, name: str) -> None:
        choices = self._chat.choices
        if name:
            levels: dict[str, Effort | None] = {level: level for level in get_args(Effort)} | {"default": None}
            choices.effort = levels[_one_of(name, tuple(levels))]
        warn(tr("Effort: {effort}", effort=choices.effort or "default"))

    async def _model(self, name: str) -> None:
        if name:
            # It refuses a provider that is not there, and sends nothing.
            await self._sidecar.preview_request(PreviewParams(model=name))
            self._chat.name_model(name)
            warn(tr("Going on with {model}.", model=name))
            return
        found = await self._sidecar.list_models()
        current = self._chat.choices.model or found.default
        print_table(["", tr("Model")], [("*" * (model.id == current), model.id) for model in found.models])
        for problem in found.problems:
            warn(f"! {problem}")

    async def _rules(self, switch: str) -> None:
        toggle = ToggleRulesParams(enabled=_one_of(switch, ("on", "off")) == "on") if switch else None
        rules = await (self._sidecar.toggle_rules(toggle) if toggle else self._sidecar.get_rules())
        state = tr("on") if rules.enabled else tr("off")
        print(printable(f"{rules.path} ({state})\n{rules.problem or rules.content}".strip()))

    async def _receipt(self) -> None:
        conversation = await self._chat.stored()
        messages = reversed(conversation.messages if conversation else [])
        if (receipt := next((each.receipt for each in messages if each.receipt is not None), None)) is None:
            receipt = (await self._sidecar.preview_request(self._chat.preview())).receipt
            warn(tr("Nothing has been sent yet. This is what the next message would go with."))
        reports.print_receipt(receipt)

    async def _usage(self) -> None:
        conversation = await self._chat.require()
        print(reports.usage_line(None, conversation.usage) or tr("The model has reported no usage."))


def _one_of(typed: str, names: tuple[T, ...]) -> T:
    if not (chosen := next((name for name in names if name == typed_word(typed)), None)):
        raise InvalidInput(tr("Say one of: {names}.", names=", ".join(names)))
    return chosen
