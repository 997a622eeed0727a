"""One browser tab: a WebSocket with an LSP server and a session of its own."""

import asyncio
import contextlib
from pathlib import Path

from starlette.websockets import WebSocket, WebSocketDisconnect

from pillion.app.application import App
from pillion.hosts.engine import PAUSE_READING_BYTES, PAUSE_STREAMS_BYTES
from pillion.hosts.lsp.server import LspServer


class Tab:
    def __init__(self, socket: WebSocket, app: App, folder: Path) -> None:
        self._socket = socket
        self._outbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._backlog = 0
        self._server = LspServer(self, lambda offered: app, lambda: self._outbox.put_nowait(None), (folder,))
        self._writer = asyncio.create_task(self._write())

    def send(self, body: bytes) -> None:
        self._backlog += len(body)
        self._outbox.put_nowait(body)

    async def drain(self, backlog: int = PAUSE_STREAMS_BYTES) -> None:
        while self._backlog > backlog and not self._writer.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    async def run(self) -> None:
        """Until the socket closes, which cancels the tab's turns."""
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                self._server.connection.receive(message.get("text") or message.get("bytes") or "")
                await self.drain(PAUSE_READING_BYTES)
        finally:
            self._writer.cancel()
            await self._server.close()

    async def _write(self) -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            while (body := await self._outbox.get()) is not None:
                await self._socket.send_text(body.decode())
                self._backlog -= len(body)
            await self._socket.close()
