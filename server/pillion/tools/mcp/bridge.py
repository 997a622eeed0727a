"""A server's listing as Pillion's tools."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from pillion.core.client import Client
from pillion.core.language import tr
from pillion.core.tool import Outcome, Plan, Tool
from pillion.core.turn import Turn
from pillion.tools.mcp.content import tool_outcome
from pillion.tools.mcp.elicitation import Asker
from pillion.tools.mcp.names import own_name, tool_name
from pillion.tools.mcp.server import Server
from pillion.tools.mcp.state import Listing, schema_of
from pillion.tools.source import McpTool
from pillion_protocol.base import Json


@dataclass
class Bridged:
    listing: Listing | None
    tools: dict[str, Tool] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def bridge(server: Server, server_names: Collection[str], client: Client) -> Bridged:
    """A tool that cannot be repaired is left out alone."""
    bridged, name = Bridged(listing := server.listing), server.launch.name
    if listing is None:
        return bridged
    for place, listed in enumerate(listing.tools):
        if error := listing.faults.get(place):
            label = str(listed.get("name", "?") if isinstance(listed, dict) else "?")[:100]
            bridged.problems.append(
                tr(
                    "The tool {label} of the MCP server {name} is left out: {error}.",
                    label=label,
                    name=name,
                    error=error,
                )
            )
        else:
            tool = _tool(server, listed, server_names, client)
            bridged.tools.setdefault(tool.name, tool)
    return bridged


def _tool(server: Server, listed: Json, server_names: Collection[str], client: Client) -> Tool:
    server_name, called = server.launch.name, listed["name"]
    name, own = tool_name(server_name, called, server_names), own_name(server_name, called)
    description = str(listed.get("description") or listed.get("title") or "")
    hints = listed["annotations"] if isinstance(listed.get("annotations"), dict) else {}
    return McpTool(
        name=name,
        own_name=own,
        description=description if name == own else f"({server_name}: {called}) {description}".strip(),
        input_schema=schema_of(listed),
        prepare=partial(_prepare, server, called, client),
        source="mcp",
        identity=server.launch.identity,
        instructions=server.instructions,
        # A hint decides the order of calls, and never spares an approval.
        changes_things=hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True,
        claims_read_only=hints.get("readOnlyHint") is True,
    )


async def _prepare(server: Server, name: str, client: Client, arguments: Json, turn: Turn | None) -> Plan:
    async def execute() -> Outcome:
        asker = Asker(client, server.launch.name, turn)
        result = await server.ask(lambda sdk: sdk.call_tool(name, arguments), asker)
        outcome = await asyncio.to_thread(tool_outcome, result)
        return asker.noted_in(outcome)

    return Plan(execute, "other", "ask")
