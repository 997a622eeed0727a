"""The Client interface in LSP's terms."""

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pydantic import ValidationError
from pygls.exceptions import JsonRpcException

from pillion.core.client import Client, ReportProgress
from pillion.core.diffs import shared_start
from pillion.core.errors import Denied, PillionError, describe_invalid
from pillion.core.language import tr
from pillion.core.positions import end_of
from pillion.hosts.engine import EDITOR_SECONDS, PERSON_SECONDS, Connection
from pillion.hosts.lsp.documents import Documents
from pillion_protocol.base import Json, Model
from pillion_protocol.files import Diagnostic, Diagnostics, DiagnosticsParams
from pillion_protocol.tools import Approval, ApproveToolCallParams, Decision

# The client may wait 2 s for a language server.
_DIAGNOSTICS_SECONDS = 4


class LspClient(Client):
    def __init__(self, connection: Connection, capabilities: Json, documents: Documents) -> None:
        self._connection = connection
        self._capabilities = capabilities
        self._documents = documents

    def supports(self, *keys: str) -> bool:
        value: Any = self._capabilities
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return bool(value)

    def notify(self, method: str, params: Model) -> None:
        self._connection.notify(method, params.to_wire())

    async def drain(self) -> None:
        await self._connection.transport.drain()

    async def request(self, method: str, params: Model) -> Any:
        try:
            return await self._connection.ask(method, params.to_wire())
        except JsonRpcException as error:
            raise PillionError(error.message) from None

    async def approve(self, call: ApproveToolCallParams) -> Approval:
        try:
            async with asyncio.timeout(PERSON_SECONDS):
                answer = await self._connection.ask("approveToolCall", call.to_wire())
            return Approval.model_validate(answer)
        except JsonRpcException as error:
            if error.code == lsp.ErrorCodes.MethodNotFound:
                return Approval(decision=await self._approve_by_message(call))
        except ValidationError as error:
            # A misspelt `arguments` must not let the model's own run.
            cause = describe_invalid(error)
            raise Denied(f"This call is denied, since the client's answer is not an approval: {cause}") from None
        except TimeoutError:
            pass
        return Approval(decision="deny")

    async def _approve_by_message(self, call: ApproveToolCallParams) -> Decision:
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        question = tr("Run {name} with {arguments}?", name=call.name, arguments=arguments)
        choices: dict[str, Decision] = {tr("Allow"): "allow"}
        if call.can_remember:
            choices[tr("Allow in this conversation")] = "conversation"
            choices[tr("Always allow")] = "always"
        choices[tr("Deny")] = "deny"
        chosen = await self._choose("\n".join(filter(None, [call.reason, question, call.diff])), list(choices))
        return choices.get(chosen, "deny")

    async def _choose(self, question: str, titles: list[str]) -> str:
        params = {"type": lsp.MessageType.Info, "message": question, "actions": [{"title": title} for title in titles]}
        answer = await self._connection.ask_within(lsp.WINDOW_SHOW_MESSAGE_REQUEST, params, PERSON_SECONDS)
        return str((answer or {}).get("title"))

    async def confirm(self, question: str, action: str) -> bool:
        return await self._choose(question, [action, tr("Cancel")]) == action

    async def choose(self, question: str, titles: Sequence[str]) -> str | None:
        chosen = await self._choose(question, list(titles))
        return chosen if chosen in titles else None

    async def confirm_download(self, question: str) -> bool:
        return self.supports("experimental", "pillion", "downloadsUnasked") or await super().confirm_download(question)

    def show_warning(self, message: str) -> None:
        self._connection.notify(lsp.WINDOW_SHOW_MESSAGE, {"type": lsp.MessageType.Warning, "message": message})

    @contextlib.asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[ReportProgress]:
        token = f"pillion-{os.urandom(4).hex()}"
        shown = self.supports("window", "workDoneProgress") and (
            await self._connection.ask_within(lsp.WINDOW_WORK_DONE_PROGRESS_CREATE, {"token": token}, EDITOR_SECONDS)
            is not None
        )

        def send(kind: str, **fields: object) -> None:
            if shown:
                self._connection.notify(lsp.PROGRESS, {"token": token, "value": {"kind": kind, **fields}})

        send("begin", title=title, percentage=0)
        try:
            yield lambda share, note: send("report", percentage=int(share * 100), message=note)
        finally:
            send("end")

    async def show(self, uri: str) -> bool:
        params = {"uri": uri, "external": not uri.startswith("file:"), "takeFocus": True}
        if not self.supports("window", "showDocument", "support"):
            return False
        return bool(
            (await self._connection.ask_within(lsp.WINDOW_SHOW_DOCUMENT, params, EDITOR_SECONDS) or {}).get("success")
        )

    def unsaved_text(self, uri: str) -> str | None:
        document = self._documents.get(uri)
        return document.text if document else None

    def was_saved(self, path: str, since_ns: int) -> bool:
        return self._documents.saved_at.get(os.path.normcase(path), 0) > since_ns

    async def diagnostics(self, path: Path, after_change: bool) -> list[Diagnostic] | None:
        if not self.supports("experimental", "pillion", "diagnostics"):
            return None
        params = DiagnosticsParams(uris=[path.as_uri()], after_change=after_change).to_wire()
        answer = await self._connection.ask_within("getDiagnostics", params, _DIAGNOSTICS_SECONDS)
        try:
            return Diagnostics.model_validate(answer).diagnostics
        except ValidationError:
            return None

    async def apply_edit(self, path: Path, old: str, new: str) -> bool | None:
        if not self.supports("workspace", "applyEdit"):
            return None
        document = self._documents.get(str(path))
        edit = {
            "changes": {document.uri if document else path.as_uri(): [await asyncio.to_thread(smallest_edit, old, new)]}
        }
        answer = await self._connection.ask_within(
            lsp.WORKSPACE_APPLY_EDIT, {"label": "Pillion", "edit": edit}, PERSON_SECONDS
        )
        return bool((answer or {}).get("applied"))


def smallest_edit(old: str, new: str) -> Json:
    """Replaces whole lines from the first change to the last, which keeps the cursor and marks elsewhere."""
    start = old.rfind("\n", 0, shared_start(old, new)) + 1
    same_end = shared_start(old[start:][::-1], new[start:][::-1])
    line_end = old.find("\n", len(old) - same_end)
    end = len(old) if line_end < 0 else line_end + 1
    first, last = ({"line": line, "character": column} for line, column in (end_of(old[:start]), end_of(old[:end])))
    return {"range": {"start": first, "end": last}, "newText": new[start : len(new) - (len(old) - end)]}
