"""Tool calls as the editor shows them. Warnings, questions and progress borrow the same cards."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pillion.core.language import tr
from pillion.core.text import as_last_drawn, fenced, one_line
from pillion_protocol.base import Json
from pillion_protocol.changes import FileChange
from pillion_protocol.conversations import Message
from pillion_protocol.events import TurnToolResult
from pillion_protocol.tools import ApproveToolCallParams, ShownCall

TITLE_LENGTH = 120
# Without a terminal each update replaces the card's whole text, so it is short and comes seldom.
_TAIL_LENGTH, _TAIL_SECONDS = 4000, 0.2


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def plain(text: str, label: str = "") -> Json:
    """Editors render content as Markdown, and a fence keeps other people's text from loading an image."""
    return {"type": "content", "content": text_block(fenced(text, label))}


@dataclass
class _OpenCard:
    id: str
    fields: Json
    # The content that shows the editor's terminal. It only displays: the command runs in Pillion's sandbox.
    terminal: list[Json]
    tail: str = ""
    redraw: asyncio.TimerHandle | None = None


class ToolCards:
    def __init__(self, send: Callable[..., None], *, has_terminals: bool) -> None:
        self._send = send
        self._has_terminals = has_terminals
        self._used: set[str] = set()
        # The cards that have no result yet, by the model's id of the call.
        self._open: dict[str, _OpenCard] = {}

    def open(self, call: ShownCall) -> None:
        # Some providers count from call_0 in every reply, and ACP's ids are unique in a session.
        card_id = f"{call.id}-{len(self._used)}" if call.id in self._used else call.id
        self._used.add(card_id)
        card: Json = {
            "toolCallId": card_id,
            "title": one_line(f"{call.name} {call.subject or ''}", TITLE_LENGTH),
            "kind": call.action,
            "status": "pending",
            "rawInput": call.arguments,
        }
        if call.paths:
            card["locations"] = [{"path": path} for path in call.paths]
        if self._has_terminals and call.action == "execute":
            # An editor may keep the terminals of all its sessions in one table.
            terminal_id = f"pillion-{os.urandom(6).hex()}"
            terminal = [{"type": "terminal", "terminalId": terminal_id}]
            self._send("tool_call", **card, content=terminal, _meta={"terminal_info": {"terminal_id": terminal_id}})
        else:
            terminal = []
            self._send("tool_call", **card)
        self._open[call.id] = _OpenCard(card_id, card, terminal)

    def id_of(self, call_id: str | None) -> str | None:
        return card.id if (card := self._open.get(call_id or "")) else None

    def for_approval(self, call: ApproveToolCallParams) -> Json:
        card = self._open[call.id]
        content = [*([plain(call.reason)] if call.reason else []), *_differences(call.changes, call.diff)]
        # The title holds only the start of a command, and the person agrees to all of it.
        if card.fields["kind"] == "execute":
            lines = (f"{name}: {value}" for name, value in call.arguments.items())
            content.append(plain("\n".join(lines)))
        return {**card.fields, "content": content}

    def start(self, call_id: str) -> None:
        if card := self._open.get(call_id):
            self.change(card.id, status="in_progress", **({"content": card.terminal} if card.terminal else {}))

    def add_output(self, call_id: str, text: str) -> None:
        if not (card := self._open.get(call_id)):
            return
        card.tail = (card.tail + text)[-_TAIL_LENGTH:]
        if card.terminal:
            self.change(card.id, status="in_progress", _meta=_to_terminal(card, "terminal_output", data=text))
        elif not card.redraw:
            card.redraw = asyncio.get_running_loop().call_later(_TAIL_SECONDS, self._show_tail, card)

    def _show_tail(self, card: _OpenCard) -> None:
        card.redraw = None
        self.change(card.id, status="in_progress", content=[plain(as_last_drawn(card.tail))])

    def finish(self, call_id: str, result: TurnToolResult | Message) -> None:
        if not (card := self._open.get(call_id)):
            return
        exit_code = result.data.get("exitCode") if isinstance(result.data, dict) else None
        # The terminal has the output already. The text adds something only when the command did not end by itself.
        is_shown = card.terminal and card.tail and exit_code is not None
        text = [plain(result.text)] if result.text and not is_shown else []
        content = [*_differences(result.changes, result.diff), *text]
        self._close(call_id, "failed" if result.is_error else "completed", content, exit_code)

    def abandon(self) -> None:
        for call_id, card in list(self._open.items()):
            output = [plain(as_last_drawn(card.tail))] if card.tail and not card.terminal else []
            self._close(call_id, "failed", [*output, plain(tr("Stopped before it returned."))], None)

    def _close(self, call_id: str, status: str, content: list[Json], exit_code: object) -> None:
        card = self._open.pop(call_id)
        if card.redraw:
            card.redraw.cancel()
        ended = (
            {"_meta": _to_terminal(card, "terminal_exit", exit_code=exit_code, signal=None)} if card.terminal else {}
        )
        self.change(card.id, status=status, content=[*card.terminal, *content], **ended)

    def note(self, message: str, status: str, details: str = "", **fields: Any) -> Json:
        """A card that is no tool call. It holds the whole message where its title cannot."""
        title = one_line(message, TITLE_LENGTH)
        card = {"toolCallId": f"pillion-{os.urandom(6).hex()}", "title": title, "kind": "other", "status": status}
        whole = {**card, "content": [plain(details or message)] if details or title != message else []}
        self._send("tool_call", **whole, **fields)
        return whole

    def change(self, card_id: str, **fields: Any) -> None:
        self._send("tool_call_update", toolCallId=card_id, **fields)


def _to_terminal(card: _OpenCard, event: str, **fields: object) -> Json:
    return {event: {"terminal_id": card.terminal[0]["terminalId"], **fields}}


def _differences(changes: list[FileChange] | None, diff: str | None) -> list[Json]:
    """Editors show a file's hunks in their own diff view."""
    hunks = [
        {
            "type": "diff",
            "path": change.path,
            "oldText": None if change.kind == "added" else hunk.old_text,
            "newText": hunk.new_text,
        }
        for change in changes or ()
        for hunk in change.hunks or ()
    ]
    return hunks or ([plain(diff, "diff")] if diff else [])
