"""MCP servers."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.mcp import (
    ImportedMcpServers,
    ImportMcpServersParams,
    McpServerList,
    McpServerName,
    SaveMcpServerParams,
)


async def list_mcp_servers(session: Session, params: Empty) -> McpServerList:
    """Each server and its status. `mcpServersChanged` carries the same when it changes."""
    raise NotImplementedError


async def save_mcp_server(session: Session, params: SaveMcpServerParams) -> McpServerList:
    """Add a server to `mcp.json`, or change one."""
    raise NotImplementedError


async def remove_mcp_server(session: Session, params: McpServerName) -> McpServerList:
    """Stop a server and remove it from `mcp.json`."""
    raise NotImplementedError


async def restart_mcp_server(session: Session, params: McpServerName) -> McpServerList:
    """Stop a server and start it again."""
    raise NotImplementedError


async def import_mcp_servers(session: Session, params: ImportMcpServersParams) -> ImportedMcpServers:
    """Copy servers from another program's config."""
    raise NotImplementedError
