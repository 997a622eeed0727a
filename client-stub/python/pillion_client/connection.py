"""JSON-RPC with a sidecar process over its pipes."""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable
from typing import Any

from pillion_protocol.base import Json, Model
from pillion_protocol.framing import BadFrame, HeaderFraming

_METHOD_NOT_FOUND, _INTERNAL_ERROR = -32601, -32603
# A long conversation with images may well exceed what the sidecar accepts in one request.
_MAX_REPLY_BYTES = 2**31


class SidecarError(Exception):
    """An error reply, or the end of the process. `kind` is for programs, and the message is for people."""

    def __init__(self, message: str, code: int = _INTERNAL_ERROR, data: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data or {}
        self.kind: str | None = self.data.get("kind")


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Both take a method's params as plain JSON. A request without a handler is refused.
        self.on_notification: dict[str, Callable[[Any], None]] = {}
        self.on_request: dict[str, Callable[[Any], Awaitable[Any]]] = {}
        self._writer = writer
        self._framing = HeaderFraming(_MAX_REPLY_BYTES)
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._answering: dict[object, asyncio.Task[None]] = {}
        self._reading = asyncio.create_task(self._read(reader))

    async def request(self, method: str, params: Model | Json | None = None) -> Any:
        """Cancelling the call cancels the request, which stops a turn."""
        request_id = next(self._ids)
        reply = self._replies[request_id] = asyncio.get_running_loop().create_future()
        try:
            self._send(id=request_id, method=method, params=params.to_wire() if isinstance(params, Model) else params)
            await asyncio.wait([reply, self._reading], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.notify("$/cancelRequest", {"id": request_id})
            raise
        finally:
            del self._replies[request_id]
        if not reply.done():
            self._reading.result()
            raise SidecarError("The sidecar has ended.")
        if error := reply.result().get("error"):
            raise SidecarError(error["message"], error["code"], error.get("data"))
        return reply.result()["result"]

    def notify(self, method: str, params: Json | None = None) -> None:
        self._send(method=method, params=params or {})

    def _send(self, **message: Any) -> None:
        self._writer.write(self._framing.wrap(json.dumps({"jsonrpc": "2.0", **message}).encode()))

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            while data := await reader.read(65536):
                for frame in self._framing.feed(data):
                    if isinstance(frame, BadFrame):
                        raise SidecarError(frame.cause)
                    self._receive(json.loads(frame))
        finally:
            for task in self._answering.values():
                task.cancel()

    def _receive(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None:
            if reply := self._replies.get(message["id"]):
                reply.set_result(message)
        elif "id" in message:
            task = self._answering[message["id"]] = asyncio.create_task(self._answer(message["id"], method, params))
            task.add_done_callback(lambda _: self._answering.pop(message["id"]))
        elif method == "$/cancelRequest" and params and params["id"] in self._answering:
            self._answering[params["id"]].cancel()
        elif handler := self.on_notification.get(method):
            handler(params)

    async def _answer(self, request_id: object, method: str, params: Any) -> None:
        try:
            if method not in self.on_request:
                raise SidecarError(f"No handler for {method}.", _METHOD_NOT_FOUND)
            result = await self.on_request[method](params)
            self._send(id=request_id, result=result.to_wire() if isinstance(result, Model) else result)
        except Exception as error:
            code = error.code if isinstance(error, SidecarError) else _INTERNAL_ERROR
            self._send(id=request_id, error={"code": code, "message": str(error)})
