"""The MCP servers that the editor brings to a session."""

import asyncio
import contextlib

from pillion.app.session import Session
from pillion.commands import run
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import one_line
from pillion.hosts.acp.params import ClientServer, NamedValue
from pillion_protocol.base import Json
from pillion_protocol.mcp import McpServerList, SaveMcpServerParams

# A script sends its one prompt at once, and means these tools for it.
START_SECONDS = 5
_POLL_SECONDS = 0.02


def add_servers(session: Session, entries: list[Json]) -> list[str]:
    """Returns a warning for each entry that was left out."""
    servers, warnings = [], []
    for entry in entries:
        try:
            server = parse(ClientServer, entry)
        except InvalidInput as error:
            name = one_line(str(entry.get("name", "")), 64)
            warnings.append(tr("The MCP server {name} was left out. {error}", name=name, error=error))
            continue
        fields = {**vars(server), "env": _as_map(server.env), "headers": _as_map(server.headers)}
        servers.append(SaveMcpServerParams.model_validate(fields, extra="ignore"))
    session.mcp_servers.add_client_servers(servers)
    return warnings


async def wait_for_servers(session: Session) -> None:
    async def starting() -> bool:
        servers = McpServerList.model_validate(await run(session, "listMcpServers")).servers
        return any(server.origin == "client" and server.status == "starting" for server in servers)

    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS):
            while await starting():  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)


def _as_map(pairs: list[NamedValue] | None) -> dict[str, str] | None:
    return {pair.name: pair.value for pair in pairs} if pairs else None
