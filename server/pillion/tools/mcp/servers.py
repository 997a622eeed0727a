"""The MCP servers that one session sees: those of home, of a trusted workspace, and of the client."""

from collections.abc import Sequence

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.tool import Tool
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.mcp.pool import McpPool
from pillion_protocol.mcp import SaveMcpServerParams
from pillion_protocol.skills import SlashCommand


class McpServers:
    def __init__(self, home: Home, pool: McpPool, workspace: Workspace, client: Client) -> None:
        pass

    def refresh(self) -> None:
        """Bring the running servers in line with the config files, in the background. Called a few times a second."""

    def add_client_servers(self, servers: Sequence[SaveMcpServerParams]) -> None:
        """Servers that the editor brings for this session alone."""

    def tools(self) -> Sequence[Tool]:
        return ()

    def slash_commands(self) -> list[SlashCommand]:
        return []

    async def expand(self, turn: Turn) -> str | None:
        """If the text starts with the slash command of a server's prompt, that prompt's text."""
        return None

    async def close(self) -> None:
        pass
