"""Tool calls as the editor shows them. Warnings, questions and progress borrow the same cards."""

import os
from collections.abc import Callable
from typing import Any

from pillion.core.language import tr
from pillion.core.text import fenced, one_line
from pillion_protocol.base import Json
from pillion_protocol.changes import FileChange
from pillion_protocol.tools import ApproveToolCallParams, ShownCall

TITLE_LENGTH = 120


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def plain(text: str, label: str = "") -> Json:
    """Editors render content as Markdown, and a fence keeps other people's text from loading an image."""
    return {"type": "content", "content": text_block(fenced(text, label))}


class ToolCards:
    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._used: set[str] = set()
        # The cards that have no result yet, by the model's id of the call.
        self._open: dict[str, Json] = {}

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
        self._open[call.id] = card
        self._send("tool_call", **card)

    def for_approval(self, call: ApproveToolCallParams) -> Json:
        reason = [plain(call.reason)] if call.reason else []
        return {**self._open[call.id], "content": [*reason, *_differences(call.changes, call.diff)]}

    def start(self, call_id: str) -> None:
        if card := self._open.get(call_id):
            self.change(card["toolCallId"], status="in_progress")

    def finish(
        self, call_id: str, text: str, failed: bool, changes: list[FileChange] | None = None, diff: str | None = None
    ) -> None:
        if card := self._open.pop(call_id, None):
            content = [*_differences(changes, diff), *([plain(text)] if text else [])]
            self.change(card["toolCallId"], status="failed" if failed else "completed", content=content)

    def abandon(self) -> None:
        for call_id in list(self._open):
            self.finish(call_id, tr("Stopped before it returned."), failed=True)

    def note(self, message: str, status: str, **fields: Any) -> Json:
        """A card that is no tool call. It holds the whole message where its title cannot."""
        title = one_line(message, TITLE_LENGTH)
        card = {"toolCallId": f"pillion-{os.urandom(6).hex()}", "title": title, "kind": "other", "status": status}
        whole = {**card, "content": [] if title == message else [plain(message)]}
        self._send("tool_call", **whole, **fields)
        return whole

    def change(self, card_id: str, **fields: Any) -> None:
        self._send("tool_call_update", toolCallId=card_id, **fields)


def _differences(changes: list[FileChange] | None, diff: str | None) -> list[Json]:
    """Editors show a file's hunks in their own diff view."""
    hunks = [
        {"type": "diff", "path": change.path, "oldText": hunk.old_text, "newText": hunk.new_text}
        for change in changes or ()
        for hunk in change.hunks or ()
    ]
    return hunks or ([plain(diff, "diff")] if diff else [])
