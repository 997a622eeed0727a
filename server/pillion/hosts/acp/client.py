"""The Client interface in ACP's terms, for one session."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from pillion.core.client import Client, ReportProgress
from pillion.core.errors import Unreadable
from pillion.core.files import MAX_SOURCE_BYTES, looks_binary, read_bytes
from pillion.core.language import tr
from pillion.core.text import encodable, one_line, with_lf
from pillion.hosts.acp.capabilities import supports
from pillion.hosts.acp.cards import TITLE_LENGTH, ToolCards, text_block
from pillion.hosts.acp.forms import elicitation, read_answer
from pillion.hosts.acp.questions import Questions
from pillion.hosts.acp.usage import token_counts, usage_update
from pillion.hosts.engine import EDITOR_SECONDS, PERSON_SECONDS, Connection
from pillion_protocol.base import Json, Model
from pillion_protocol.dialog import Usage
from pillion_protocol.events import (
    TurnEnded,
    TurnEvent,
    TurnStarted,
    TurnText,
    TurnToolCall,
    TurnToolOutput,
    TurnToolResult,
    TurnUsage,
    TurnWarning,
)
from pillion_protocol.forms import AskUserParams
from pillion_protocol.tools import Approval, ApproveToolCallParams


class AcpClient(Client):
    """`on_change` hears the notifications that belong to no turn, such as `rulesChanged`."""

    def __init__(
        self,
        connection: Connection,
        capabilities: Json,
        session_id: str,
        on_change: Callable[[str, Model], None],
        trust: Callable[[str], Awaitable[None]],
    ) -> None:
        self._connection = connection
        self._capabilities = capabilities
        self._session_id = session_id
        self._on_change = on_change
        self.cards = ToolCards(self.update, has_terminals=self._supports("_meta", "terminal_output"))
        self._questions = Questions(self._ask, self.cards, trust, has_forms=self._supports("elicitation", "form"))
        self._compaction_id: str | None = None
        self._turn_model: str | None = None
        self._turn_usage: Usage | None = None
        self._accepted_page: str | None = None
        # The running turn, once one of its tools may have changed a file.
        self.turn_with_calls: str | None = None

    def _supports(self, group: str, name: str) -> bool:
        return supports(self._capabilities, group, name)

    def update(self, variant: str, /, **fields: Any) -> None:
        update = {"sessionUpdate": variant, **fields}
        self._connection.notify("session/update", {"sessionId": self._session_id, "update": update})

    def say(self, text: str) -> None:
        self.update("agent_message_chunk", content=text_block(text))

    def notify(self, method: str, params: Model) -> None:
        if not isinstance(params, TurnEvent):
            self._on_change(method, params)
            return
        if isinstance(params, TurnText | TurnToolCall):
            self.end_compaction("completed")
        match params:
            case TurnStarted():
                self._turn_model, self._turn_usage = params.model, None
            case TurnText(type="text"):
                self.say(params.text)
            case TurnText():
                self.update("agent_thought_chunk", content=text_block(params.text))
            case TurnToolCall():
                self.turn_with_calls = params.turn_id
                self.cards.open(params)
            case TurnToolOutput():
                self.cards.add_output(params.id, params.text)
            case TurnToolResult():
                self.cards.finish(params.id, params)
            case TurnWarning(kind="compacted") if self._supports("session", "compaction"):
                self.begin_compaction()
            case TurnWarning():
                self.warn(params.kind, params.message)
            case TurnUsage():
                self._turn_usage = params.usage
                self.show_usage(params.conversation_usage)
            case TurnEnded():
                self._end_turn(params)

    def _end_turn(self, event: TurnEnded) -> None:
        self.cards.abandon()
        self.end_compaction(event.stop_reason if event.stop_reason in ("cancelled", "failed") else "completed")
        if self._turn_usage and self._supports("session", "tokenUsage"):
            self.update("token_usage", usage=token_counts(self._turn_usage), model=self._turn_model)

    def show_usage(self, conversation: Usage) -> None:
        if fields := usage_update(conversation):
            self.update("usage_update", **fields)

    def begin_compaction(self) -> None:
        if self._supports("session", "compaction") and not self._compaction_id:
            self._compaction_id = os.urandom(6).hex()
            self.update("compaction_update", compactionId=self._compaction_id, status="in_progress")

    def end_compaction(self, status: str) -> None:
        if self._compaction_id:
            self.update("compaction_update", compactionId=self._compaction_id, status=status)
            self._compaction_id = None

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

    async def approve(self, call: ApproveToolCallParams) -> Approval:
        return await self._questions.approve(call)

    async def choose(self, question: str, titles: Sequence[str]) -> str | None:
        return await self._questions.choose(question, titles)

    async def confirm(self, question: str, action: str) -> bool:
        return await self.choose(question, [action]) is not None

    async def request(self, method: str, params: Model) -> Any:
        """A client without elicitation gets the error, and then plain questions."""
        if not (isinstance(params, AskUserParams) and self._supports("elicitation", "url" if params.url else "form")):
            return await super().request(method, params)
        call = {"toolCallId": card_id} if (card_id := self.cards.id_of(params.id)) else {}
        answer = read_answer(await self._ask("elicitation/create", elicitation(params) | call, PERSON_SECONDS))
        self._accepted_page = params.url if answer.action == "accept" else None
        return answer.to_wire()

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
        # The editor itself opens the page of an elicitation that was accepted.
        if uri != self._accepted_page:
            self.warn("openPage", tr("Open this page to continue: {uri}", uri=uri))
        self._accepted_page = None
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
