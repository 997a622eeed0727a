"""The three transports, set up for one attempt to connect."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from pillion.core.errors import TooLarge
from pillion.core.network import is_loopback
from pillion.tools.mcp.config import Launch
from pillion.tools.mcp.limits import MAX_MESSAGE_BYTES, BoundedBody
from pillion.tools.mcp.stdio import stdio_transport
from pillion.tools.programs import ErrorOutput, prepare
from pillion_protocol.mcp import McpTransport

_CONNECT_SECONDS = 15


def http_client(url: str, **options: Any) -> httpx2.AsyncClient:
    """Loopback goes direct, and other hosts honour the proxy variables."""
    return httpx2.AsyncClient(trust_env=not is_loopback(urlsplit(url).hostname or ""), **options)


class _Watched:
    """A read stream that shows each message first, and tells of its end, which the SDK tells only the next request."""

    def __init__(self, stream: Any, on_message: Callable[[object], None], on_end: Callable[[], None]) -> None:
        self._stream = stream
        self._on_message = on_message
        self._on_end = on_end

    def __aiter__(self) -> "_Watched":
        return self

    async def __anext__(self) -> object:
        item = await anext(self._stream)
        if isinstance(item, SessionMessage):
            self._on_message(item.message)
        return item

    async def __aenter__(self) -> "_Watched":
        return self

    async def __aexit__(self, *error: object) -> None:
        self._on_end()
        await self._stream.aclose()


class Wire:
    """Keeps what the SDK drops and a person needs: the end of stderr, the last HTTP refusal, and an overflow."""

    def __init__(
        self, launch: Launch, kind: McpTransport, auth: httpx2.Auth | None, give_up: Callable[[TooLarge], None]
    ) -> None:
        self.launch = launch
        self.kind = kind
        self.stderr: ErrorOutput | None = None
        self.refusal: int | None = None
        self.overflow: TooLarge | None = None
        self._auth = auth
        self._give_up = give_up

    def _overflowed(self, failure: TooLarge) -> None:
        self.overflow = failure
        self._give_up(failure)

    @contextlib.asynccontextmanager
    async def open(
        self, on_message: Callable[[object], None], on_end: Callable[[], None]
    ) -> AsyncIterator[tuple[Any, Any]]:
        entry = self.launch.entry
        url = entry.url or ""
        async with contextlib.AsyncExitStack() as stack:
            if self.kind == "stdio":
                folder = self.launch.folder / os.path.expanduser(entry.cwd or "")
                program = await asyncio.to_thread(prepare, [entry.command or "", *entry.args], entry.env, folder)
                self.stderr = ErrorOutput()
                stack.callback(self.stderr.pipe.close)
                transport: Any = stdio_transport(program, self.stderr.pipe, self._overflowed)
            elif self.kind == "sse":
                client = await asyncio.to_thread(self._client)
                transport = sse_client(
                    url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=MAX_MESSAGE_BYTES
                )
            else:
                client = await stack.enter_async_context(await asyncio.to_thread(self._client))
                transport = streamable_http_client(url, http_client=client, max_sse_event_size=MAX_MESSAGE_BYTES)
            reading, writing = await stack.enter_async_context(transport)
            yield _Watched(reading, on_message, on_end), writing

    def _client(self) -> httpx2.AsyncClient:
        """Loads the certificates, so call it on a thread."""

        async def note(response: httpx2.Response) -> None:
            # A streamable server may refuse the GET of its optional stream.
            if response.request.method == "POST" or self.kind == "sse":
                self.refusal = response.status_code if response.is_error else None
            if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
                response.stream = BoundedBody(response.stream, self._overflowed)

        return http_client(
            self.launch.entry.url or "",
            headers=self.launch.entry.headers,
            auth=self._auth,
            # An idle stream is no fault, and each request has the server's own timeout.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            event_hooks={"response": [note]},
        )
