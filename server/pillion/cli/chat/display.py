"""Runs a turn and shows it: the reply on stdout, and everything about it on stderr."""

import asyncio
import contextlib
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pillion.cli.chat import reports
from pillion.cli.chat.conversation import Chat
from pillion.cli.chat.screen import Screen, dim
from pillion.cli.chat.tool_output import ToolOutput
from pillion.cli.terminal import TerminalClient, print_json, printable
from pillion.core.client import ReportProgress
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion_client import SidecarError
from pillion_protocol import events
from pillion_protocol.base import Json
from pillion_protocol.changes import ListChangesParams
from pillion_protocol.chat import FileReference, SendMessageResult

if TYPE_CHECKING:
    from pillion.cli.chat.markdown import MarkdownStream

_CHANGES_SHOWN = 20


class Display:
    def __init__(self, chat: Chat, screen: Screen) -> None:
        self._chat = chat
        self._screen = screen
        self.on_steered: Callable[[str], None] = lambda text: None
        self.is_running = False
        # Whether the last turn's message is known to be in the history.
        self.is_stored = False
        self.left_a_file_out = False
        self._started: events.TurnStarted | None = None
        self._usage: events.TurnUsage | None = None
        self._called_tools = False
        self._receipt_line = ""
        self._line_open = self._paragraph_due = self._has_written = False
        self._rendering: MarkdownStream | None = None
        self._outputs: dict[str, ToolOutput] = {}
        self._bars: dict[str, tuple[contextlib.ExitStack, ReportProgress]] = {}
        sidecar = chat.sidecar
        sidecar.on_chat_event(self._event)
        sidecar.on_notification["$/progress"] = self._progress
        sidecar.on_notification["window/showMessage"] = lambda params: self.note(printable(params["message"]))
        sidecar.on_request["window/workDoneProgress/create"] = _acknowledge
        sidecar.on_request["window/showDocument"] = _show_document

    async def turn(
        self, text: str, files: Sequence[FileReference] = (), replace_from: str | None = None
    ) -> SendMessageResult:
        self._started = self._usage = result = None
        self.is_stored = self._called_tools = self._has_written = False
        params = self._chat.message(text, files, replace_from)
        self.is_running = True
        try:
            result = await self._chat.sidecar.send_message(params)
        finally:
            self.is_running = False
            self._close_all()
            if not ((task := asyncio.current_task()) and task.cancelling()):
                with contextlib.suppress(SidecarError):
                    await self._sum_up(result)
        return result

    def _close_all(self) -> None:
        while self._bars:
            self._bars.popitem()[1][0].close()
        while self._outputs:
            self._outputs.popitem()[1].close()
        self.end_reply()
        if self._line_open:
            self._line_open = False
            self._screen.write("\n", sys.stdout)

    async def _sum_up(self, result: SendMessageResult | None) -> None:
        if not (started := self._started):
            return
        if not (result or self.is_stored) and (stored := await self._chat.stored()):
            self.is_stored = any(message.id == started.turn_id for message in stored.messages)
        if result or self.is_stored:
            self.is_stored = True
            self._chat.note_sent(started.model)
        cut_short = {
            "length": tr("The reply reached the model's length limit."),
            "refusal": tr("The model refused."),
            "toolLimit": tr("The turn reached its limit of tool rounds."),
        }
        if result and result.stop_reason in cut_short:
            self.note(cut_short[result.stop_reason])
        if self._called_tools:
            await self._list_changes(started.turn_id)
        # A script's log gets only what went wrong or changed.
        if sys.stderr.isatty():
            if result and (line := reports.receipt_line(result.receipt)) != self._receipt_line:
                self._receipt_line = line
                self.note(dim(line or tr("Sent with no rules.")))
            if self._usage:
                self.note(dim(reports.usage_line(self._usage.usage, self._usage.conversation_usage)))

    async def _list_changes(self, turn_id: str) -> None:
        params = ListChangesParams(conversation_id=self._chat.id, message_id=turn_id, diffs=False)
        if changes := (await self._chat.sidecar.list_changes(params)).changes:
            lines = [
                tr("Changed files: {count}. /diff shows them, and /undo takes them back.", count=len(changes))
                if self._screen.takes_commands
                else tr(
                    "Changed files: {count}. To take them back, say /undo in `pillion chat -c`.", count=len(changes)
                )
            ]
            lines += reports.change_lines(changes[:_CHANGES_SHOWN]) + ["  …"] * (len(changes) > _CHANGES_SHOWN)
            self.note(printable("\n".join(lines)))

    def note(self, text: str) -> None:
        self.end_reply()
        self._screen.note(text)

    def end_reply(self) -> None:
        """Prints what is left of it, so that a note or a question stands below."""
        self._screen.show_live("thinking", "")
        if self._rendering:
            self._rendering.close()
            self._rendering = None

    def _write(self, text: str) -> None:
        self._screen.show_live("thinking", "")
        if sys.stdout.isatty():
            from pillion.cli.chat.markdown import MarkdownStream

            self._rendering = self._rendering or MarkdownStream(self._screen)
            self._rendering.add(printable(text))
        else:
            # As in the result's text, a blank line parts what came before a call from what comes after.
            self._screen.write("\n\n" * (self._paragraph_due and self._has_written) + text, sys.stdout)
            self._line_open, self._paragraph_due, self._has_written = not text.endswith("\n"), False, True

    def _event(self, event: events.ChatEvent) -> None:
        if event.type not in ("turnStarted", "turnEnded", "warning"):
            self.is_stored = True
        match event:
            case events.TurnStarted():
                self._started = event
            case events.TurnText(type="text") if event.text:
                self._write(event.text)
            case events.TurnText(type="reasoning"):
                self._screen.show_live("thinking", dim(tr("(thinking)")))
            case events.TurnToolCall():
                self._called_tools = self._paragraph_due = True
                self.note(printable(reports.call_line(event)))
            case events.TurnToolOutput():
                self._outputs.setdefault(event.id, ToolOutput(self._screen, event.id)).add(event.text)
            case events.TurnToolResult():
                self._show_result(event)
            case events.TurnSteered():
                self.end_reply()
                self._paragraph_due = True
                self.on_steered(event.text)
            case events.TurnWarning():
                self.left_a_file_out |= event.kind == "fileLeftOut"
                self.note(printable(f"! {event.message}"))
            case events.TurnUsage():
                self._usage = event

    def _show_result(self, result: events.TurnToolResult) -> None:
        text, failed = result.text, result.is_error
        if output := self._outputs.pop(result.id, None):
            output.close()
            if isinstance(result.data, dict) and isinstance(code := result.data.get("exitCode"), int):
                text, failed = tr("Exit code {code}", code=code), failed or code != 0
        self.note(dim(one_line(f"{'✗' if failed else '←'} {text}", reports.LINE_LENGTH)))

    def _progress(self, params: Any) -> None:
        token, value = params["token"], params["value"]
        if value["kind"] == "begin":
            shown = contextlib.ExitStack()
            self._bars[token] = shown, shown.enter_context(self._screen.progress(value["title"]))
        elif token in self._bars and value["kind"] == "report":
            self._bars[token][1](value["percentage"] / 100, value["message"])
        elif token in self._bars:
            self._bars.pop(token)[0].close()


class JsonDisplay(Display):
    """Each event as the sidecar sent it, and then the result."""

    def __init__(self, chat: Chat, screen: Screen) -> None:
        super().__init__(chat, screen)
        chat.sidecar.on_notification["chatEvent"] = self._print_event

    def _print_event(self, event: Any) -> None:
        self.left_a_file_out |= event.get("kind") == "fileLeftOut"
        print_json(event, indent=None)

    async def _sum_up(self, result: SendMessageResult | None) -> None:
        if result:
            print_json({"type": "result", **result.to_wire()}, indent=None)


async def _acknowledge(params: object) -> None:
    pass


async def _show_document(params: Any) -> Json:
    return {"success": await TerminalClient().show(params["uri"])}
