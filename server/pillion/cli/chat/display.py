"""Shows a turn in the terminal: the reply on stdout, and everything about it on stderr."""

import contextlib
import json
import sys
from typing import TYPE_CHECKING, Any

from pillion.cli.chat.forms import fill_in
from pillion.cli.terminal import TerminalClient, printable, progress_bar, warn
from pillion.core.client import ReportProgress
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion_client import Sidecar
from pillion_protocol.base import Json
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.events import ChatEvent
from pillion_protocol.forms import AskUserParams
from pillion_protocol.tools import Approval, ApproveToolCallParams

if TYPE_CHECKING:
    from pillion.cli.chat.markdown import MarkdownStream

CAPABILITIES: Json = {
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    # Whoever types the command sees the progress bar, and can stop it.
    "experimental": {"pillion": {"downloadsUnasked": True}},
}
_SUMMARY_LENGTH = 160


class Display:
    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self._line_open = False
        self._rendering: MarkdownStream | None = None
        self._thinking = False
        self._bars: dict[str, tuple[contextlib.ExitStack, ReportProgress]] = {}
        sidecar.on_chat_event(self._event)
        sidecar.on_notification["$/progress"] = self._progress
        sidecar.on_notification["window/showMessage"] = lambda params: self._note(params["message"])
        sidecar.on_request["approveToolCall"] = self._approve
        sidecar.on_request["askUser"] = lambda params: fill_in(AskUserParams.model_validate(params), self._note)
        sidecar.on_request["window/workDoneProgress/create"] = _acknowledge
        sidecar.on_request["window/showDocument"] = _show_document

    async def turn(self, params: SendMessageParams) -> None:
        self._thinking = False
        try:
            result = await self._sidecar.send_message(params)
        finally:
            while self._bars:
                self._bars.popitem()[1][0].close()
            self._end_line()
        notes = {
            "length": tr("The reply reached the model's length limit."),
            "refusal": tr("The model refused."),
            "toolLimit": tr("The turn reached its limit of tool rounds."),
        }
        if note := notes.get(result.stop_reason):
            self._note(note)

    def _write(self, text: str) -> None:
        if sys.stdout.isatty():
            from pillion.cli.chat.markdown import MarkdownStream

            self._rendering = self._rendering or MarkdownStream()
            self._rendering.add(printable(text))
        else:
            print(text, end="", flush=True)
            self._line_open = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._rendering:
            self._rendering.close()
            self._rendering = None
        if self._line_open:
            self._line_open = False
            print(flush=True)

    def _note(self, message: str) -> None:
        # In a pipe, stdout holds the reply with nothing added.
        if sys.stdout.isatty():
            self._end_line()
        warn(message)

    def _event(self, event: ChatEvent) -> None:
        if event.type == "text" and event.text:
            self._write(event.text)
        elif event.type == "reasoning" and not self._thinking and sys.stderr.isatty():
            self._thinking = True
            self._note(tr("(thinking)"))
        elif event.type == "toolCall":
            self._note(one_line(f"→ {event.name} {json.dumps(event.arguments, ensure_ascii=False)}", _SUMMARY_LENGTH))
        elif event.type == "toolResult":
            self._note(one_line(f"{'✗' if event.is_error else '←'} {event.text}", _SUMMARY_LENGTH))
        elif event.type == "warning":
            self._note(f"! {event.message}")

    def _progress(self, params: Any) -> None:
        token, value = params["token"], params["value"]
        if value["kind"] == "begin":
            shown = contextlib.ExitStack()
            self._bars[token] = shown, shown.enter_context(progress_bar(value["title"]))
        elif token in self._bars and value["kind"] == "report":
            self._bars[token][1](value["percentage"] / 100, value["message"])
        elif token in self._bars:
            self._bars.pop(token)[0].close()

    async def _approve(self, params: Any) -> Approval:
        call = ApproveToolCallParams.model_validate(params)
        if not sys.stdin.isatty():
            self._note(
                tr("! {name} needs approval, and there is no terminal to ask in. See [tools] allow.", name=call.name)
            )
            return Approval(decision="deny")
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        arguments = json.dumps(call.arguments, ensure_ascii=False, indent=2)
        self._note("\n".join(filter(None, [call.reason, f"{call.name} {arguments}", call.diff])))
        question = tr("Allow? y: yes, n: no") + tr(", a: always") * call.can_remember
        try:
            asking: PromptSession[str] = PromptSession(output=create_output(sys.stderr))
            answer = (await asking.prompt_async(f"{question} > ")).strip().lower()
        except (EOFError, KeyboardInterrupt):
            answer = ""
        return Approval(
            decision="allow" if answer in ("y", "yes") else "always" if answer in ("a", "always") else "deny"
        )


async def _acknowledge(params: object) -> None:
    pass


async def _show_document(params: Any) -> Json:
    return {"success": await TerminalClient().show(params["uri"])}
