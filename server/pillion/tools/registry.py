"""Every tool, from every source, behind one list."""

from collections.abc import Callable, Collection, Sequence

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.tool import ToolProvider
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion_protocol.dialog import ToolCall, ToolSpec
from pillion_protocol.tools import ToolResult


class ToolRegistry:
    def __init__(self, home: Home, workspace: Workspace, client: Client, providers: Sequence[ToolProvider]) -> None:
        self._providers = providers

    def names(self) -> Collection[str]:
        return {tool.name for provider in self._providers for tool in provider.tools()}

    def max_rounds(self) -> int:
        return 25

    async def offer(self, turn: Turn) -> list[ToolSpec]:
        """The tools to send in this round."""
        return []

    async def run_round(self, calls: Sequence[ToolCall], turn: Turn, keep: Callable[[int, ToolResult], None]) -> None:
        """Validate, approve and run the calls. `keep` takes each one's place and result as soon as it has one."""
        for place, call in enumerate(calls):
            keep(place, ToolResult(is_error=True, text=f"There is no tool named {call.name}."))
