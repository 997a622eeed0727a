"""A server's listing as Pillion's tools."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.tool import Tool
from pillion.core.turn import Turn
from pillion.tools.mcp.content import tool_result
from pillion.tools.mcp.names import own_name, tool_name
from pillion.tools.mcp.server import Server
from pillion.tools.mcp.state import Listing
from pillion.tools.schemas import for_models
from pillion.tools.source import McpTool
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult


@dataclass
class Bridged:
    listing: Listing | None
    tools: dict[str, Tool] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def bridge(server: Server, server_names: Collection[str]) -> Bridged:
    """A tool that cannot be repaired is left out alone."""
    bridged, name = Bridged(server.listing), server.launch.name
    for listed in server.listing.tools if server.listing else ():
        try:
            tool = _tool(server, listed, server_names)
            bridged.tools.setdefault(tool.name, tool)
        except InvalidInput as error:
            label = str(listed.get("name", "?") if isinstance(listed, dict) else "?")[:100]
            bridged.problems.append(
                tr(
                    "The tool {label} of the MCP server {name} is left out: {error}.",
                    label=label,
                    name=name,
                    error=error,
                )
            )
    return bridged


def _tool(server: Server, listed: Any, server_names: Collection[str]) -> Tool:
    if not (isinstance(listed, dict) and isinstance(called := listed.get("name"), str) and called):
        raise InvalidInput(tr("it has no name"))
    schema = listed.get("inputSchema") or {"type": "object", "properties": {}}
    for_models(schema)
    server_name = server.launch.name
    name, own = tool_name(server_name, called, server_names), own_name(server_name, called)
    description = str(listed.get("description") or listed.get("title") or "")
    hints = listed["annotations"] if isinstance(listed.get("annotations"), dict) else {}
    return McpTool(
        name=name,
        own_name=own,
        description=description if name == own else f"({server_name}: {called}) {description}".strip(),
        input_schema=schema,
        run=partial(_call, server, called),
        source="mcp",
        # A hint decides the order of calls, and never an approval.
        changes_things=hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True,
    )


async def _call(server: Server, name: str, arguments: Json, turn: Turn | None) -> ToolResult:
    return tool_result(await server.ask(lambda client: client.call_tool(name, arguments)))
