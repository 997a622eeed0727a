"""JSON-RPC with a sidecar process over its pipes."""

import asyncio
import inspect
import itertools
import json
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from pillion_protocol.base import Json, Model
from pillion_protocol.framing import BadFrame, HeaderFraming
from pillion_protocol.outbound import REQUESTS

T = TypeVar("T")
log = logging.getLogger("pillion_client")
_in_listener = ContextVar("in_listener", default=False)
_METHOD_NOT_FOUND, _INTERNAL_ERROR, _CANCELLED = -32601, -32603, -32800
# A long conversation with images may well exceed what the sidecar accepts in one request.
_MAX_REPLY_BYTES = 2**31


class SidecarError(Exception):
    """An error reply, or the end of the process. `kind` is for programs, and the message is for people."""

    def __init__(self, message: str, code: int = _INTERNAL_ERROR, data: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data or {}
        self.kind: str | None = "cancelled" if code == _CANCELLED else self.data.get("kind")


async def settled(value: T | Awaitable[T]) -> T:
    """The result of a function that may or may not be async."""
    return await value if inspect.isawaitable(value) else value


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Both take a method's params as plain JSON, and may be async. A request without a handler is refused.
        self.on_notification: dict[str, Callable[[Any], object]] = {}
        self.on_request: dict[str, Callable[[Any], Any]] = {}
        self._writer = writer
        self._framing = HeaderFraming(_MAX_REPLY_BYTES)
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._answering: dict[object, asyncio.Task[None]] = {}
        # What async listeners have yet to do, in the order of the notifications.
        self._backlog: asyncio.Queue[Awaitable[object]] = asyncio.Queue()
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
            raise SidecarError("The sidecar has ended.", data={"kind": "lost"})
        if method == "sendMessage" and not _in_listener.get():
            await self._catch_up()
        if error := reply.result().get("error"):
            raise SidecarError(error["message"], error["code"], error.get("data"))
        return reply.result()["result"]

    def notify(self, method: str, params: Json | None = None) -> None:
        self._send(method=method, params=params or {})

    def _send(self, **message: Any) -> None:
        self._writer.write(self._framing.wrap(json.dumps({"jsonrpc": "2.0", **message}).encode()))

    async def _catch_up(self) -> None:
        """A turn's events come before its result, for async listeners too."""
        heard = asyncio.create_task(self._backlog.join())
        try:
            await asyncio.wait([heard, self._reading], return_when=asyncio.FIRST_COMPLETED)
        finally:
            heard.cancel()
        if self._reading.done():
            self._reading.result()

    async def _read(self, reader: asyncio.StreamReader) -> None:
        """Ends with the sidecar's output, or with a listener's exception, which the waiting calls then raise."""
        tasks = [asyncio.create_task(self._receive_all(reader)), asyncio.create_task(self._run_listeners())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in (*tasks, *self._answering.values()):
                task.cancel()
            while not self._backlog.empty():
                if inspect.iscoroutine(unheard := self._backlog.get_nowait()):
                    unheard.close()

    async def _run_listeners(self) -> None:
        _in_listener.set(True)
        while True:
            await (await self._backlog.get())
            self._backlog.task_done()

    async def _receive_all(self, reader: asyncio.StreamReader) -> None:
        while data := await reader.read(65536):
            for frame in self._framing.feed(data):
                if isinstance(frame, BadFrame):
                    raise SidecarError(frame.cause)
                self._receive(json.loads(frame))

    def _receive(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None:
            if reply := self._replies.get(message["id"]):
                reply.set_result(message)
        elif "id" in message:
            task = self._answering[message["id"]] = asyncio.create_task(self._answer(message["id"], method, params))
            task.add_done_callback(lambda _: self._forget(message["id"]))
        elif method == "$/cancelRequest" and params and params["id"] in self._answering:
            self._answering[params["id"]].cancel()
        elif (listener := self.on_notification.get(method)) and inspect.isawaitable(rest := listener(params)):
            self._backlog.put_nowait(rest)

    def _forget(self, request_id: object) -> None:
        task = self._answering.pop(request_id)
        # A Ctrl-C in a handler has ended the loop already, and asyncio would print it again.
        if not task.cancelled():
            task.exception()

    async def _answer(self, request_id: object, method: str, params: Any) -> None:
        if method not in self.on_request:
            self._send(id=request_id, error={"code": _METHOD_NOT_FOUND, "message": f"No handler for {method}."})
            return
        try:
            result = await settled(self.on_request[method](params))
            self._send(id=request_id, result=_checked(method, result))
        except Exception as error:
            # The sidecar takes an error for a no, so only this tells the author that the handler is broken.
            log.exception("The handler of %s failed.", method)
            self._send(id=request_id, error={"code": _INTERNAL_ERROR, "message": str(error)})


def _checked(method: str, answer: Any) -> Any:
    """The answer as JSON. A missing or misspelt field is refused here, where the handler's author sees it."""
    if method == "runClientTool" and isinstance(answer, str | None):
        answer = {"text": answer or ""}
    if method in REQUESTS:
        answer = REQUESTS[method][1].model_validate(answer, extra="forbid")
    return answer.to_wire() if isinstance(answer, Model) else answer
