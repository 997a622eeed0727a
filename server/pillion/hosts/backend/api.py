"""The backend's endpoints. The user is whoever the token says, whatever the request holds."""

import asyncio
import re
from collections.abc import Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from pillion.backend.audit import AuditTrail
from pillion.backend.audit_writer import AuditWriter
from pillion.backend.dialogs import Dialog, Dialogs
from pillion.backend.settings import BackendTable, backend_settings
from pillion.backend.store import BackendStore
from pillion.backend.sync_store import SyncStore
from pillion.backend.users import Users
from pillion.core.errors import HttpRefusal
from pillion.core.home import Home
from pillion.core.language import speaking, tr
from pillion.hosts.backend.admission import Admission
from pillion.hosts.backend.event_stream import EventStream
from pillion.hosts.backend.metrics import Metrics
from pillion.hosts.backend.refusals import as_refusal, as_response, parse_json, read_body, too_large, validated
from pillion_protocol.dialog import DialogRequest, ErrorEvent
from pillion_protocol.sync import MAX_SYNC_BYTES, SyncedRules


class Api:
    def __init__(self, home: Home, store: BackendStore) -> None:
        self._home = home
        self._store = store
        self._sync_store = SyncStore(store)
        self.users = Users(store)
        self.dialogs = Dialogs(home)
        self.admission = Admission()
        self._audit = AuditWriter(home, AuditTrail(store))
        self._metrics = Metrics(self.admission, self._audit)
        routes = [
            Route("/v1/dialog", self._dialog, methods=["POST"]),
            Route("/v1/rules", self._rules, methods=["GET", "PUT", "DELETE"]),
            Route("/v1/models", self._models),
            Route("/healthz", self._health),
            Route("/readyz", self._readiness),
            Route("/metrics", self._show_metrics),
        ]
        self._router = Router(routes, redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # With an `app` in the scope, the router raises its 404 and 405, and they are worded like the rest.
        scope["app"] = self
        with speaking(Request(scope).headers.get("accept-language")):
            try:
                await self._router(scope, receive, send)
            except Exception as error:
                await self._refusal(error)(scope, receive, send)

    def _refusal(self, error: Exception) -> Response:
        refusal = as_refusal(error)
        self._metrics.refusals.labels(refusal.status).inc()
        return as_response(refusal)

    def refuse_stranger(self, request: Request) -> Response:
        with speaking(request.headers.get("accept-language")):
            message = tr("The request's Host or Origin is not this server's.")
        return self._refusal(HttpRefusal(403, "forbidden", message))

    async def _user(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (user := await asyncio.to_thread(self.users.identify, token.strip())):
            return user
        message = tr("The backend's token is missing, unknown or revoked.")
        raise HttpRefusal(401, "unauthorized", message)

    async def _dialog(self, request: Request) -> Callable[..., object]:
        """Starlette calls what an endpoint returns with the connection."""
        return partial(self._converse, await self._user(request), await self._limits())

    async def _limits(self) -> BackendTable:
        return await asyncio.to_thread(backend_settings, self._home)

    def _prepare(self, user: str, body: bytearray, limits: BackendTable) -> Dialog:
        return self.dialogs.prepare(user, _parse_dialog(body, limits))

    async def _converse(self, user: str, limits: BackendTable, scope: Scope, receive: Receive, send: Send) -> None:
        stream = EventStream(receive, send, limits.client_timeout_seconds)
        with self.admission.admit(user, stream, limits):
            body = await read_body(Request(scope, receive), limits.max_body_bytes, limits.client_timeout_seconds)
            dialog = await asyncio.to_thread(self._prepare, user, body, limits)
            # The stream may stay open for minutes.
            body.clear()
            try:
                if isinstance(last := await stream.relay(partial(self.dialogs.run, dialog)), ErrorEvent):
                    dialog.outcome = last.kind
            finally:
                # Before the last event, so that whoever has seen a dialog end can find its line.
                self._audit.record(entry := dialog.audit_entry())
                self._metrics.count(entry)
            if last:
                await stream.finish(last)

    async def _rules(self, request: Request) -> Response:
        user = await self._user(request)
        self._metrics.syncs.labels(request.method).inc()
        if request.method == "DELETE":
            await asyncio.to_thread(self._sync_store.erase, user)
            return Response(status_code=204)
        if request.method == "PUT":
            body = await read_body(request, MAX_SYNC_BYTES, (await self._limits()).client_timeout_seconds)
            rules = await asyncio.to_thread(
                lambda: self._sync_store.replace(user, validated(SyncedRules, parse_json(body)))
            )
        else:
            since = re.fullmatch("[0-9]{1,16}", request.query_params.get("since", ""))
            rules = await asyncio.to_thread(self._sync_store.read, user, int(since[0]) if since else None)
        return Response(
            rules.model_dump_json(exclude_none=True),
            headers={"cache-control": "no-store"},
            media_type="application/json",
        )

    async def _models(self, request: Request) -> Response:
        await self._user(request)
        models = [{"id": name, "object": "model"} for name in await asyncio.to_thread(self.dialogs.allowed_models)]
        return JSONResponse({"object": "list", "data": models})

    async def _health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _readiness(self, request: Request) -> Response:
        self.admission.check_open()
        await asyncio.to_thread(self.dialogs.check)
        await asyncio.to_thread(self._store.check)
        return JSONResponse({"status": "ready"})

    async def _show_metrics(self, request: Request) -> Response:
        await self._user(request)
        return self._metrics.response()

    async def aclose(self) -> None:
        await self.dialogs.close()
        await self._audit.close()


def _parse_dialog(data: bytearray, limits: BackendTable) -> DialogRequest:
    body = parse_json(data)
    messages = body.get("messages") if isinstance(body, dict) else None
    if isinstance(messages, list) and len(messages) > limits.max_messages:
        raise too_large(limits.max_messages, tr("messages"))
    return validated(DialogRequest, body)
