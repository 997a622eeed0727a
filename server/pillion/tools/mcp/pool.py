"""The running MCP servers of this process, which its sessions share."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from pillion.core.home import Home

if TYPE_CHECKING:
    from pillion.tools.mcp.server import Server

# Reloading the web page ends one session and begins another.
LINGER_SECONDS = 30


class McpPool:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._servers: dict[str, Server] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def hold(self, wanted: "Server", on_change: Callable[[], None]) -> "Server":
        """The server that has the same launch, or else this one, which has not been started."""
        server = self._servers.setdefault(wanted.launch.fingerprint, wanted)
        server.listeners.add(on_change)
        return server

    def release(self, server: "Server", on_change: Callable[[], None], *, linger: bool = False) -> None:
        server.listeners.discard(on_change)
        if linger:
            asyncio.get_running_loop().call_later(LINGER_SECONDS, self._stop_if_unheld, server)
        else:
            self._stop_if_unheld(server)

    def _stop_if_unheld(self, server: "Server") -> None:
        if not server.listeners and self._servers.get(server.launch.fingerprint) is server:
            del self._servers[server.launch.fingerprint]
            self._closing.add(task := asyncio.create_task(server.close()))
            task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        servers, self._servers = self._servers, {}
        await asyncio.gather(*self._closing, *(server.close() for server in servers.values()))
