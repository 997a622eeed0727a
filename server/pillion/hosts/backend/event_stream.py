"""Writes one dialog's events to its client. A slow reader slows the provider, and never fills a queue."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from starlette.types import Receive, Send

from pillion_protocol.base import Model
from pillion_protocol.dialog import DialogEvent

KEEP_ALIVE_SECONDS = 15
_MAX_WAITING_BYTES = 64 * 1024
_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]
Produce = Callable[[Callable[[DialogEvent], Awaitable[None]]], Coroutine[Any, Any, Model]]


def _frame(event: Model) -> bytes:
    return b"data: %b\n\n" % event.__pydantic_serializer__.to_json(event, exclude_none=True)


class EventStream:
    """Events that arrive together leave in one write; a lone one leaves at once."""

    def __init__(self, receive: Receive, send: Send, patience: float) -> None:
        self._receive = receive
        self._send = send
        self._patience = patience
        self._waiting = bytearray()
        self._has_bytes, self._has_room = asyncio.Event(), asyncio.Event()
        self._ended: asyncio.Future[Model | None] = asyncio.get_running_loop().create_future()
        self._is_first = True
        self._writing_since: float | None = None
        self._last_write = 0.0

    def end(self, last: Model | None = None) -> None:
        """Stop the producer. Without a last event nobody is reading any more."""
        if not self._ended.done():
            self._ended.set_result(last)

    async def relay(self, produce: Produce) -> Model | None:
        """Returns the last event, for `finish`, once the producer has stopped."""
        await self._send({"type": "http.response.start", "status": 200, "headers": _HEADERS})

        async def produce_to_end() -> None:
            self.end(await produce(self._emit))

        tasks = [asyncio.create_task(job) for job in (produce_to_end(), self._write(), self._watch(), self._tick())]
        for task in tasks:
            task.add_done_callback(lambda _: self.end())
        try:
            return await self._ended
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def finish(self, last: Model) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                await self._send({"type": "http.response.body", "body": bytes(self._waiting) + _frame(last)})

    async def _emit(self, event: DialogEvent) -> None:
        self._waiting += _frame(event)
        self._has_bytes.set()
        if self._is_first or len(self._waiting) > _MAX_WAITING_BYTES:
            # The first text does not wait for the rest of its burst to be decoded.
            self._is_first = False
            self._has_room.clear()
            await self._has_room.wait()

    async def _write(self) -> None:
        clock = asyncio.get_running_loop().time
        while await self._has_bytes.wait():
            self._has_bytes.clear()
            body, self._writing_since = bytes(self._waiting), clock()
            # The server waits for room before it writes, so a cancelled send has sent nothing.
            await self._send({"type": "http.response.body", "body": body, "more_body": True})
            del self._waiting[: len(body)]
            self._writing_since, self._last_write = None, clock()
            self._has_room.set()

    async def _watch(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def _tick(self) -> None:
        """Keeps proxies from closing a quiet stream, and returns when the client has stopped reading."""
        clock = asyncio.get_running_loop().time
        interval = min(KEEP_ALIVE_SECONDS, self._patience / 2)
        while self._writing_since is None or clock() - self._writing_since < self._patience:
            await asyncio.sleep(interval)
            if not self._waiting and clock() - self._last_write >= interval:
                self._waiting += b": keep-alive\n\n"
                self._has_bytes.set()
