"""MCP servers."""

from pathlib import Path

from pillion.app.session import Session
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.workspace import path_of
from pillion.tools.mcp import config_file, importing
from pillion.tools.mcp.active import ActiveServers
from pillion.tools.mcp.config import Configured, no_such_server
from pillion.tools.mcp.servers import SWITCH_TOPIC
from pillion.tools.mcp.sources import switch_key
from pillion_protocol.base import Empty
from pillion_protocol.mcp import (
    ImportedMcpServers,
    ImportMcpServersParams,
    McpServerList,
    McpServerName,
    RestartMcpServerParams,
    SaveMcpServerParams,
)


async def _active(session: Session) -> ActiveServers:
    await session.mcp_servers.read()
    return session.mcp_servers.active


async def _configured(session: Session, name: str) -> Configured | None:
    return (await _active(session)).configured.get(name)


async def list_mcp_servers(session: Session, params: Empty) -> McpServerList:
    """Each server and its status. `mcpServersChanged` carries the same when it changes."""
    # A host that stays up starts servers as soon as they are known. A short command starts those that it needs.
    if session.app.is_watching:
        await session.mcp_servers.refresh()
        return session.mcp_servers.active.describe()
    return (await _active(session)).describe()


async def save_mcp_server(session: Session, params: SaveMcpServerParams) -> McpServerList:
    """Add a server to `mcp.json`, or change one. A workspace's server can only be switched."""
    known = await _configured(session, params.name)
    if known is None or known.origin == "home" or params.command or params.url:
        await session.order.run(config_file.save_server, session.home, params)
    elif known.origin == "workspace" and params.to_wire().keys() - {"revision"} == {"name", "enabled"}:
        key = switch_key(known.path, known.name)
        await session.order.run(session.home.preferences.set, SWITCH_TOPIC, key, params.enabled)
    else:
        raise _not_ours(known)
    return await list_mcp_servers(session, Empty())


async def remove_mcp_server(session: Session, params: McpServerName) -> McpServerList:
    """Stop a server and remove it from `mcp.json`."""
    if (known := await _configured(session, params.name)) and known.origin != "home":
        raise _not_ours(known)
    await session.order.run(config_file.remove_server, session.home, params.name)
    return await list_mcp_servers(session, Empty())


def _not_ours(server: Configured) -> InvalidInput:
    where = server.path or tr("the editor's settings")
    return InvalidInput(tr("{name} comes from {where}. Change it there.", name=server.name, where=where))


async def restart_mcp_server(session: Session, params: RestartMcpServerParams) -> McpServerList:
    """Stop a server and start it again. For one that needs a sign-in, this opens the browser."""
    if await _configured(session, params.name) is None:
        raise no_such_server(params.name)
    session.mcp_servers.active.restart(params.name, params.sign_in)
    return await list_mcp_servers(session, Empty())


async def import_mcp_servers(session: Session, params: ImportMcpServersParams) -> ImportedMcpServers:
    """Copy servers from another program's config."""
    path = (path_of(params.path) or Path(params.path).expanduser()) if params.path else None
    if path and session.workspace.roots:
        path = session.workspace.roots[0] / path
    result = await session.order.run(importing.import_servers, session.home, path and path.absolute())
    listing = await list_mcp_servers(session, Empty())
    return ImportedMcpServers(**vars(listing), imported=result.names, skipped=result.skipped)
