"""The Client interface in ACP's terms, for one session."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from pillion.core.client import Client, ReportProgress
from pillion.core.errors import Unreadable
from pillion.core.files import MAX_SOURCE_BYTES, looks_binary, read_bytes
from pillion.core.language import tr
from pillion.core.text import encodable, one_line, with_lf
from pillion.hosts.acp.cards import TITLE_LENGTH, ToolCards, text_block
from pillion.hosts.engine import EDITOR_SECONDS, PERSON_SECONDS, Connection
from pillion_protocol.base import Json, Model
from pillion_protocol.events import TurnEvent, TurnText, TurnToolCall, TurnToolResult, TurnWarning
from pillion_protocol.tools import Approval, ApproveToolCallParams, Decision

_OPTION_KINDS: dict[Decision, str] = {
    "allow": "allow_once",
    "always": "allow_always",
    "conversation": "allow_always",
    "deny": "reject_once",
}


class AcpClient(Client):
    """`on_change` hears the notifications that belong to no turn, such as `rulesChanged`."""

    def __init__(
        self,
        connection: Connection,
        capabilities: Json,
        session_id: str,
        on_change: Callable[[str, Model], None],
    ) -> None:
        self._connection = connection
        self._capabilities = capabilities
        self._session_id = session_id
        self._on_change = on_change
        self.cards = ToolCards(self.update)

    def _supports(self, group: str, name: str) -> bool:
        """A capability is `true` or an object, which may be empty."""
        offered = self._capabilities.get(group)
        return isinstance(offered, dict) and offered.get(name) not in (None, False)

    def update(self, variant: str, /, **fields: Any) -> None:
        update = {"sessionUpdate": variant, **fields}
        self._connection.notify("session/update", {"sessionId": self._session_id, "update": update})

    def say(self, text: str) -> None:
        self.update("agent_message_chunk", content=text_block(text))

    def notify(self, method: str, params: Model) -> None:
        match params:
            case TurnText(type="text"):
                self.say(params.text)
            case TurnText():
                self.update("agent_thought_chunk", content=text_block(params.text))
            case TurnToolCall():
                self.cards.open(params)
            case TurnToolResult():
                self.cards.finish(params.id, params.text, params.is_error, params.changes, params.diff)
            case TurnWarning():
                self.warn(params.kind, params.message)
            case _ if not isinstance(params, TurnEvent):
                self._on_change(method, params)

    async def drain(self) -> None:
        await self._connection.transport.drain()

    def warn(self, kind: str, message: str) -> None:
        """Never as a message chunk, which would become part of the answer."""
        meta = {"pillion": {"warning": kind}}
        if self._supports("session", "notices"):
            self.update("notice", severity="warning", title=message, _meta=meta)
        else:
            self.cards.note(tr("Warning: {message}", message=message), "completed", _meta=meta)

    def show_warning(self, message: str) -> None:
        self.warn("general", message)

    async def _ask(self, method: str, params: Json, seconds: float) -> Json | None:
        return await self._connection.ask_within(method, {"sessionId": self._session_id, **params}, seconds)

    async def _choose(self, card: Json, labels: dict[Decision, str]) -> Decision:
        """Anything but the choice of an offered option denies."""
        options = [{"optionId": key, "name": label, "kind": _OPTION_KINDS[key]} for key, label in labels.items()]
        answer = await self._ask("session/request_permission", {"toolCall": card, "options": options}, PERSON_SECONDS)
        match answer:
            case {"outcome": {"outcome": "selected", "optionId": chosen}}:
                return next((decision for decision in labels if decision == chosen), "deny")
        return "deny"

    async def approve(self, call: ApproveToolCallParams) -> Approval:
        labels: dict[Decision, str] = {"allow": tr("Allow")}
        if call.can_remember:
            labels["always"] = tr("Always allow in this workspace")
            labels["conversation"] = tr("Allow in this conversation")
        labels["deny"] = tr("Deny")
        decision = await self._choose(self.cards.for_approval(call), labels)
        if decision != "deny":
            self.cards.start(call.id)
        return Approval(decision=decision)

    async def confirm(self, question: str, action: str) -> bool:
        card, agreed = self.cards.note(question, "pending"), False
        try:
            agreed = await self._choose(card, {"allow": action, "deny": tr("Cancel")}) == "allow"
        finally:
            self.cards.change(card["toolCallId"], status="completed" if agreed else "failed")
        return agreed

    @contextlib.asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[ReportProgress]:
        card_id, status, shown = self.cards.note(title, "in_progress")["toolCallId"], "failed", None

        def report(share: float, note: str) -> None:
            nonlocal shown
            if (percent := int(share * 100)) != shown:
                shown = percent
                self.cards.change(card_id, title=one_line(f"{title} {percent}% {note}", TITLE_LENGTH))

        try:
            yield report
            status = "completed"
        finally:
            self.cards.change(card_id, title=one_line(title, TITLE_LENGTH), status=status)

    async def show(self, uri: str) -> bool:
        """ACP cannot open a file. A web page, such as a server's sign-in, is left for the user to open."""
        if uri.startswith("file:"):
            return False
        self.warn("openPage", tr("Open this page to continue: {uri}", uri=uri))
        return True

    async def editor_text(self, path: Path) -> str | None:
        if not self._supports("fs", "readTextFile") or (stored := await asyncio.to_thread(_stored_utf8, path)) is None:
            return None
        answer = await self._ask("fs/read_text_file", {"path": str(path)}, EDITOR_SECONDS)
        text = (answer or {}).get("content")
        # Some editors give an empty text for a file that does not exist.
        return encodable(text).removeprefix("\ufeff") if isinstance(text, str) and (text or stored) else None

    async def apply_edit(self, path: Path, old: str, new: str) -> bool | None:
        """Through the editor the change can be reviewed and undone there."""
        if not (self._supports("fs", "readTextFile") and self._supports("fs", "writeTextFile")):
            return None
        stored = await asyncio.to_thread(_stored_utf8, path)
        if stored is None or stored.startswith("\ufeff") or (in_editor := await self.editor_text(path)) is None:
            return None
        if with_lf(in_editor) != with_lf(old):
            return False
        return await self._ask("fs/write_text_file", {"path": str(path), "content": new}, PERSON_SECONDS) is not None


def _stored_utf8(path: Path) -> str | None:
    """ACP carries text alone, and some clients would garble any other encoding, or lose a BOM when they write."""
    try:
        data = read_bytes(path, MAX_SOURCE_BYTES)
        return None if looks_binary(data) else data.decode()
    except FileNotFoundError:
        return ""
    except (Unreadable, UnicodeDecodeError):
        return None
