"""The MCP servers that one session sees: those of home, of a trusted workspace, and of the client.

With no config anywhere, a process loads only this module, the pool and the state.
"""

import asyncio
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.tool import Tool
from pillion.core.trust import Runnables, read_texts
from pillion.core.workspace import Workspace
from pillion.tools.mcp.pool import McpPool
from pillion.tools.mcp.state import READER, RESTART_TOPIC, Sources
from pillion.tools.source import OutsideSource
from pillion_protocol.base import Json

if TYPE_CHECKING:
    from pillion.tools.mcp.active import ActiveServers, Wanted
    from pillion_protocol.mcp import SaveMcpServerParams
    from pillion_protocol.skills import SlashCommand

SWITCH_TOPIC = "mcp-switch"
# A host that stays up reads the files more often than this, so its turns need not.
_FRESH_SECONDS = 0.5


class _Reading(NamedTuple):
    # The roots that wait for the user's trust.
    undecided: list[Runnables]
    restart_marks: Json
    change: "tuple[Sources, Wanted] | None" = None


class McpServers(OutsideSource):
    def __init__(self, home: Home, pool: McpPool, workspace: Workspace, client: Client) -> None:
        self._home = home
        self._pool = pool
        self._workspace = workspace
        self._client = client
        self._from_client: Json = {}
        self._sources: Sources | None = None
        self._read_at = -_FRESH_SECONDS
        self._undecided: list[Runnables] = []
        self._restart_marks: Json = {}
        self._told: set[str] = set()
        self._closed = False
        self._reading = asyncio.Lock()
        self._problems: Sequence[str] = ()

    @cached_property
    def active(self) -> "ActiveServers":
        # Most of MCP hangs on this import, and somebody without a server should not wait for it.
        from pillion.tools.mcp.active import ActiveServers

        return ActiveServers(self._pool, self._client)

    def _read_files(self) -> "_Reading":
        home, roots = self._home, self._workspace.roots
        home_files = read_texts([f"{home.path}/mcp.json"])
        found = [(each, each.is_trusted(home)) for each in map(Runnables.read, roots) if each.files]
        undecided = [each for each, trusted in found if not trusted and not each.is_refused(home)]
        workspace_files = [(each.root, each.mcp_files, trusted) for each, trusted in found if each.mcp_files]
        if not (home_files or workspace_files or self._from_client or self._sources):
            return _Reading(undecided, {})
        switches = home.preferences.all(SWITCH_TOPIC) if workspace_files else {}
        sources = Sources(home.path, roots, home_files, self._from_client, workspace_files, switches)
        # An error does not compare equal to itself, but its text does.
        change = None if repr(sources) == repr(self._sources) else (sources, self.active.prepare(sources))
        return _Reading(undecided, home.preferences.all(RESTART_TOPIC), change)

    async def read(self) -> None:
        """Take in the config files. Servers that should no longer run are stopped, and none is started."""
        async with self._reading:
            self._undecided, self._restart_marks, change = await asyncio.to_thread(self._read_files)
            self._read_at = time.monotonic()
            if change and not self._closed:
                self._sources, wanted = change
                self.active.apply(wanted)

    async def refresh(self) -> None:
        """Bring the running servers in line with the config files, in the background. Called a few times a second."""
        await self.read()
        for name, server in self.active.running.items() if self._sources else ():
            server.keep_up(self._restart_marks.get(name))
        # A folder that was trusted in between is told of again when its programs change.
        self._told &= {runnables.fingerprint for runnables in self._undecided}
        for runnables in self._undecided:
            if runnables.fingerprint not in self._told:
                self._told.add(runnables.fingerprint)
                self._client.show_warning(_trust_notice(runnables))

    def add_client_servers(self, servers: Sequence["SaveMcpServerParams"]) -> None:
        """Servers that the editor brings for this session alone."""
        self._from_client = self._from_client | {server.name: server.to_wire() for server in servers}
        self._read_at = -_FRESH_SECONDS

    async def _has_any(self) -> bool:
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            await self.read()
        return self._sources is not None

    async def update(self) -> None:
        if await self._has_any():
            self._problems = list(self.active.problems())

    def tools(self) -> Sequence[Tool]:
        return self.active.offered if self._sources else ()

    def problems(self) -> Sequence[str]:
        return self._problems

    async def claim(self, name: str) -> Tool | None:
        if name == READER and await self._has_any() and not any(tool.name == READER for tool in self.tools()):
            await self.active.settle(None)
        if not name.startswith("mcp__"):
            return None
        # A call may start a server, so whether its folder is still trusted must be known afresh.
        if await self._has_any() and self.active.are_all_ready() and (tool := self.active.find(name)):
            return tool
        await self.read()
        if self._sources is None:
            return None
        if tool := self.active.find(name):
            return tool
        await self.active.wait_for(name)
        return self.active.find(name)

    async def slash_commands(self) -> list["SlashCommand"]:
        return self.active.slash_commands() if await self._has_any() else []

    async def expand(self, text: str) -> str | None:
        """If the text starts with the slash command of a server's prompt, that prompt's text."""
        return await self.active.expand(text) if await self._has_any() else None

    async def close(self) -> None:
        self._closed = True
        if self._sources:
            self.active.close()


def _trust_notice(runnables: Runnables) -> str:
    files = ", ".join(path.relative_to(runnables.root).as_posix() for path in list(runnables.files)[:5])
    return tr(
        "{root} has MCP servers or tools that are new or have changed ({files}). They run once you trust the "
        "folder, on the page MCP servers or with `pillion mcp trust`.",
        root=runnables.root,
        files=files,
    )
