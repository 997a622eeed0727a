"""Tool calls as the editor shows them. Warnings, questions and progress borrow the same cards."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pillion.core.language import tr
from pillion.core.text import fenced, one_line
from pillion_protocol.base import Json
from pillion_protocol.tools import ApproveToolCallParams

TITLE_LENGTH = 120
_KINDS = {"read_file": "read", "list_files": "search", "search_files": "search", "edit_file": "edit"}
_TELLING_ARGUMENTS = ("query", "pattern", "path", "title", "name")
_HUNK = re.compile(r"^@@ .*\n", re.MULTILINE)


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def plain(text: str, label: str = "") -> Json:
    """Editors render content as Markdown, and a fence keeps other people's text from loading an image."""
    return {"type": "content", "content": text_block(fenced(text, label))}


class ToolCards:
    def __init__(self, send: Callable[..., None], cwd: Path) -> None:
        self._send = send
        self._cwd = cwd
        self._used: set[str] = set()
        # The cards that have no result yet, by the model's id of the call.
        self._open: dict[str, Json] = {}

    def open(self, call_id: str, name: str, arguments: Json) -> Json:
        # Some providers count from call_0 in every reply, and ACP's ids are unique in a session.
        card_id = f"{call_id}-{len(self._used)}" if call_id in self._used else call_id
        self._used.add(card_id)
        subject = next((value for key in _TELLING_ARGUMENTS if isinstance(value := arguments.get(key), str)), "")
        card: Json = {
            "toolCallId": card_id,
            "title": one_line(f"{name} {subject}", TITLE_LENGTH),
            "kind": _KINDS.get(name, "other"),
            "status": "pending",
            "rawInput": arguments,
        }
        if name in _KINDS and isinstance(path := arguments.get("path"), str):
            card["locations"] = [{"path": os.path.normpath(self._cwd / path)}]
        self._open[call_id] = card
        self._send("tool_call", **card)
        return card

    def is_open(self, call_id: str) -> bool:
        return call_id in self._open

    def for_approval(self, call: ApproveToolCallParams) -> Json:
        card = self._open.get(call.id) or self.open(call.id, call.name, call.arguments)
        if call.diff:
            edited = card["locations"][0]["path"] if card["kind"] == "edit" and "locations" in card else None
            card["content"] = (edited and _as_edits(edited, call.diff)) or [plain(call.diff, "diff")]
        return {**card, "content": [*([plain(call.reason)] if call.reason else []), *card.get("content", ())]}

    def start(self, call_id: str) -> None:
        if card := self._open.get(call_id):
            self.change(card["toolCallId"], status="in_progress")

    def finish(self, call_id: str, text: str, failed: bool) -> None:
        if card := self._open.pop(call_id, None):
            # New content replaces the old, and the diff should stay in view.
            content = [*card.get("content", ()), *([plain(text)] if text else [])]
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


def _as_edits(path: str, diff: str) -> list[Json]:
    """The two sides of each hunk of a unified diff, which editors show in their own diff view."""

    def side(hunk: str, marks: str) -> str:
        return "".join(f"{line[1:]}\n" for line in hunk.split("\n") if line and line[0] in marks)

    return [
        {"type": "diff", "path": path, "oldText": side(hunk, " -"), "newText": side(hunk, " +")}
        for hunk in _HUNK.split(diff)[1:]
    ]
