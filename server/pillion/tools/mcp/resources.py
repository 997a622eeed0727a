"""The `read_mcp_resource` tool, which exists while some server has resources."""

import asyncio
from collections.abc import Mapping
from typing import Any

from pillion.core.client import Client
from pillion.core.errors import Denied, NotFound
from pillion.core.guard import redact
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import Turn
from pillion.tools.mcp.content import shown
from pillion.tools.mcp.elicitation import Asker
from pillion.tools.mcp.names import own_name
from pillion.tools.mcp.server import Server
from pillion.tools.mcp.state import READER
from pillion.tools.schemas import object_schema
from pillion.tools.settings import ToolSettings
from pillion.tools.source import McpTool
from pillion_protocol.base import Json


class ResourceReader:
    def __init__(self, servers: Mapping[str, Server], client: Client) -> None:
        self._servers = servers
        self._client = client
        self._listed: dict[str, set[str]] = {}
        self.tool = McpTool(
            READER,
            "Read a resource of an MCP server. Without uri, list the server's resources.",
            object_schema("server", server={"type": "string", "enum": list(servers)}, uri={"type": "string"}),
            prepare=self._prepare,
            action="read",
            own_name=READER,
            # The instructions of a server that has tools go with those.
            instructions=tuple(
                pair
                for server in servers.values()
                if server.listing and not server.listing.tools
                for pair in server.instructions
            ),
        )

    async def _prepare(self, arguments: Json, turn: Turn | None) -> Plan:
        if (name := arguments["server"]) not in self._servers:
            raise NotFound(f"The servers with resources are: {', '.join(self._servers)}.")
        as_its_tool = McpTool(own_name(name, READER), "", {}, prepare=self._prepare, own_name=own_name(name, READER))
        if turn and turn.snapshot.settings.table(ToolSettings, "tools").denies(as_its_tool):
            raise Denied(f"The user's settings deny the tools of {name}.")
        asker = Asker(self._client, name, turn)
        if not (uri := arguments.get("uri")):
            return Plan(lambda: self._list(name, asker))
        if turn and uri not in self._listed.get(name, ()):
            await self._list(name, asker)
        if uri in self._listed.get(name, ()):
            return Plan(lambda: self._read(name, uri, asker))
        # An address that the model made up could carry text to the server, or name any file that it can reach.
        reason = tr("The server {name} does not list this resource.", name=name)
        return Plan(lambda: self._read(name, uri, asker), approval="askUnlessAllowed", reason=reason)

    async def _list(self, name: str, asker: Asker) -> Outcome:
        listed = await self._servers[name].list_resources(asker)
        self._listed[name] = {each["uri"] for each in listed if "uri" in each}
        return Outcome("\n".join(map(_line, listed)) or "It lists no resources.", {"resources": listed})

    async def _read(self, name: str, uri: str, asker: Asker) -> Outcome:
        result = await self._servers[name].ask(lambda sdk: sdk.read_resource(uri), asker)
        blocks = [{"type": "resource", "resource": each} for each in result["contents"]]
        texts, images = await asyncio.to_thread(shown, blocks)
        return asker.noted_in(Outcome(await asyncio.to_thread(redact, "\n".join(texts)), images=images))


def _line(listed: Mapping[str, Any]) -> str:
    address = listed.get("uri") or f"{listed['uriTemplate']} (a template)"
    about = filter(None, [listed.get("title") or listed["name"], listed.get("mimeType"), listed.get("description")])
    return f"- {address}: {one_line('; '.join(about), 300)}"
