"""Every tool, from every source, behind one list."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pillion.core.client import Client
from pillion.core.errors import Denied, NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.settings import Settings
from pillion.core.text import suggestion
from pillion.core.tool import Tool, ToolProvider
from pillion.core.turn import Contribution, Snapshot, Turn, TurnContext
from pillion.core.workspace import Workspace
from pillion.tools import long_results
from pillion.tools.client_tools import ClientTools
from pillion.tools.indirect import CALLER
from pillion.tools.local import LocalTools
from pillion.tools.long_results import LongResults
from pillion.tools.offer import FINDER, Definitions, Offer, finder
from pillion.tools.settings import ToolSettings, is_named, tool_settings
from pillion.tools.source import OutsideSource, spellings
from pillion.tools.workspace.provider import WorkspaceTools
from pillion_protocol.chat import Host
from pillion_protocol.tools import ClientTool

# They reach nothing but other tools and their results, so no list of patterns needs to name them.
_PLUMBING = (long_results.NAME, FINDER)


@dataclass(frozen=True)
class Inventory:
    """The tools at one moment."""

    all: Mapping[str, Tool]
    # Why others are missing, for people.
    problems: Sequence[str]


@dataclass(frozen=True)
class Toolset:
    """Those of an inventory that the model may call in one turn."""

    tools: Mapping[str, Tool]
    problems: Sequence[str]

    @cached_property
    def names(self) -> Collection[str]:
        """Every spelling."""
        return {name for tool in self.tools.values() for name in spellings(tool)}


class ToolRegistry:
    """Its plain methods ask the disk. `update` comes before them."""

    def __init__(
        self,
        home: Home,
        workspace: Workspace,
        client: Client,
        host: Host | None,
        providers: Sequence[ToolProvider],
        client_name: str = "",
    ) -> None:
        self._home = home
        self._workspace = workspace
        self._host = host
        self._client_tools = ClientTools(client, host.name if host else client_name)
        self.long_results = LongResults()
        self._definitions = Definitions()
        self._finder = finder(self._searchable, self._definitions)
        # Of two tools with one name the first counts, so nothing can pose as a built-in.
        self._providers: list[ToolProvider] = [
            WorkspaceTools(home, workspace, client),
            *providers,
            LocalTools(home, workspace),
            self._client_tools,
        ]
        self._outside = [provider for provider in self._providers if isinstance(provider, OutsideSource)]

    async def update(self) -> None:
        for source in self._outside:
            await source.update()

    def inventory(self) -> Inventory:
        tools = {tool.name: tool for tool in (self.long_results.tool, self._finder)}
        shadowed = []
        for tool in (tool for provider in self._providers for tool in provider.tools()):
            if self._is_the_hosts(tool) and (tool.name == CALLER.name or tools.setdefault(tool.name, tool) is not tool):
                shadowed.append(tr("Two tools are named {name}, so the second is left out.", name=tool.name))
        # A host that asked for no other tools has no use for their troubles.
        sources = self._outside if not self._host or self._host.tools else []
        return Inventory(tools, [*(problem for source in sources for problem in source.problems()), *shadowed])

    def _is_the_hosts(self, tool: Tool) -> bool:
        return self._host is None or tool.source == "client" or is_named(tool, self._host.tools)

    def toolset(
        self, settings: Settings, patterns: Iterable[str] | None = None, barred: Collection[str] = ()
    ) -> Toolset:
        inventory, table = self.inventory(), settings.table(ToolSettings, "tools")
        tools = {
            name: tool
            for name, tool in inventory.all.items()
            if not table.denies(tool) and name not in barred
            if patterns is None or is_named(tool, patterns) or (patterns and name in _PLUMBING)
        }
        return Toolset(tools, inventory.problems)

    def names(self) -> Collection[str]:
        """Every spelling of the tools that the model may call."""
        return self.toolset(self._home.settings()).names

    def _searchable(self, turn: Turn | None) -> list[Tool]:
        tools = self.toolset(self._home.settings()).tools.values()
        return [tool for tool in tools if self._has_work(tool) and (not turn or tool.name in turn.snapshot.tool_names)]

    def _has_work(self, tool: Tool) -> bool:
        return bool(self._workspace.roots) or not tool.needs_workspace

    def register(self, specs: Sequence[ClientTool]) -> None:
        taken = {name for name, tool in self.inventory().all.items() if tool.source != "client"}
        self._client_tools.replace(specs, {*taken, CALLER.name})

    def offer(
        self, toolset: Toolset, context: TurnContext, snapshot: Snapshot, earlier: Sequence[Contribution]
    ) -> Offer:
        idle, found = (
            {FINDER, *(name for stage in earlier for name in stage.idle_tools)},
            snapshot.footprint.found_tools,
        )
        # Whoever names the tools expects to see just those.
        if (self._host or context.tool_patterns is not None) and long_results.NAME not in found:
            idle.add(long_results.NAME)
        tools = [tool for name, tool in toolset.tools.items() if name not in idle and self._has_work(tool)]
        by_spelling = {name: tool.name for tool in tools for name in spellings(tool)}
        return Offer(
            definitions={tool.name: self._definitions.of(tool) for tool in tools if snapshot.profile.takes_tools},
            wanted=[by_spelling[name] for stage in earlier for name in stage.wanted_tools if name in by_spelling],
            found=found,
            finder=toolset.tools.get(FINDER),
            profile=snapshot.profile,
            budget_bytes=snapshot.settings.table(ToolSettings, "tools").budget_bytes,
            message=context.text,
            picked=context.tool_patterns is not None,
        )

    async def find(self, name: str) -> Tool:
        """Waits for an MCP server that is still starting. Raises NotFound."""
        for source in self._outside:
            if (tool := await source.claim(name)) and self._is_the_hosts(tool):
                return tool
        tools = (await asyncio.to_thread(self.inventory)).all
        if name not in tools:
            raise NotFound(f"There is no tool named {name[:200]}{suggestion(name, tools)}.")
        return tools[name]

    async def find_for_model(self, name: str, toolset: Toolset, context: TurnContext) -> Tool:
        """Also raises Denied. The settings may have changed while the model wrote its reply."""
        tool = toolset.tools.get(name)
        # Only an MCP server's tool may have arrived, or gone, since the request.
        if tool is None or tool.source == "mcp":
            tool = await self.find(name)
        if (await asyncio.to_thread(tool_settings, self._home)).denies(tool):
            raise Denied(f"The user's settings deny {name}, so it was not run.")
        patterns = context.tool_patterns
        if name not in toolset.tools and (tool.source != "mcp" or not (patterns is None or is_named(tool, patterns))):
            raise Denied(f"{name} is not available in this turn, so it was not run.")
        return tool
