"""Every tool, from every source, behind one list."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic_core import to_json

from pillion.core.client import Client
from pillion.core.errors import Denied, InvalidInput, NotFound, PillionError
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.logs import log_crash
from pillion.core.text import encodable
from pillion.core.tool import Tool, ToolProvider
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.approvals import Approvals
from pillion.tools.client_tools import ClientTools
from pillion.tools.local import LocalTools
from pillion.tools.long_results import LongResults
from pillion.tools.offer import Offer
from pillion.tools.settings import tool_settings
from pillion.tools.source import OutsideSource, spellings
from pillion.tools.workspace.provider import WorkspaceTools
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolCall, ToolSpec
from pillion_protocol.tools import ToolResult

if TYPE_CHECKING:
    from pillion.tools.validation import ArgumentChecker

MAX_CALLS_IN_A_ROUND = 200
MAX_CALLS_AT_ONCE = 16

log = logging.getLogger(__name__)


class ToolRegistry:
    def __init__(self, home: Home, workspace: Workspace, client: Client, providers: Sequence[ToolProvider]) -> None:
        self._home = home
        self.approvals = Approvals(home, workspace)
        self._client_tools = ClientTools(client)
        self._long_results = LongResults()
        self._offer = Offer(self._permitted)
        # Of two tools with one name the first counts, so nothing can pose as a built-in.
        self._providers: list[ToolProvider] = [
            WorkspaceTools(home, workspace, client),
            *providers,
            LocalTools(home, workspace),
            self._client_tools,
        ]
        self._outside = [provider for provider in self._providers if isinstance(provider, OutsideSource)]
        self._shadowed: list[str] = []

    @cached_property
    def _checker(self) -> "ArgumentChecker":
        from pillion.tools.validation import ArgumentChecker

        return ArgumentChecker()

    def all(self) -> dict[str, Tool]:
        tools = {tool.name: tool for tool in (self._long_results.tool, self._offer.finder)}
        self._shadowed = []
        for provider in self._providers:
            for tool in provider.tools():
                if tools.setdefault(tool.name, tool) is not tool:
                    self._shadowed.append(tool.name)
        return tools

    def _permitted(self) -> list[Tool]:
        settings = tool_settings(self._home)
        return [tool for tool in self.all().values() if not settings.denies(tool)]

    def names(self) -> Collection[str]:
        """Every spelling of the tools that the model may call."""
        return {name for tool in self._permitted() for name in spellings(tool)}

    def problems(self) -> list[str]:
        """What was wrong when the tools were last gathered."""
        shadowed = (tr("Two tools are named {name}, so the second is left out.", name=name) for name in self._shadowed)
        return [*(problem for source in self._outside for problem in source.problems()), *shadowed]

    def register(self, specs: Sequence[ToolSpec]) -> None:
        self._client_tools.replace(specs, {name for name, tool in self.all().items() if tool.source != "client"})

    def max_rounds(self) -> int:
        return tool_settings(self._home).max_rounds

    async def offer(self, turn: Turn) -> list[ToolSpec]:
        """The tools to send in this round."""
        tools = self._permitted()
        for problem in self.problems():
            turn.warn("toolsLeftOut", problem)
        return self._offer.choose(tools, turn, tool_settings(self._home).budget_bytes)

    async def call(self, name: str, arguments: Json) -> ToolResult:
        """The user's own call, which needs no approval."""

        async def run() -> ToolResult:
            self._check(tool := await self._find(name), arguments)
            return await tool.run(arguments, None)

        return await self._outcome(run(), None)

    async def run_round(self, calls: Sequence[ToolCall], turn: Turn, keep: Callable[[int, ToolResult], None]) -> None:
        """Validate, approve and run the calls. `keep` takes each one's place and result as soon as it has one."""
        asking, slots = asyncio.Lock(), asyncio.Semaphore(MAX_CALLS_AT_ONCE)

        async def attempt(place: int, call: ToolCall) -> ToolResult:
            if place >= MAX_CALLS_IN_A_ROUND:
                raise InvalidInput(f"Not run: one reply may make at most {MAX_CALLS_IN_A_ROUND} calls.")
            if call.problem:
                raise InvalidInput(f"{call.problem} The call was not run.")
            tool = await self._find(call.name)
            if tool_settings(self._home).denies(tool):
                raise Denied(f"The user's settings deny {call.name}, so it was not run.")
            self._check(tool, call.arguments)
            await self.approvals.obtain(tool, call, turn, asking)
            async with slots:
                log.debug("Running %s", tool.name)
                return await tool.run(call.arguments, turn)

        async def settle(place: int, call: ToolCall, after: list[asyncio.Task[None]]) -> None:
            if after:
                await asyncio.wait(after)
            keep(place, await self._outcome(attempt(place, call), turn))

        tools = self.all()
        tasks: list[asyncio.Task[None]] = []
        last_change: list[asyncio.Task[None]] = []
        try:
            for place, call in enumerate(calls):
                # A call sees what the changes before it have done, and nothing of those after it.
                is_change = call.name in tools and tools[call.name].changes_things
                tasks.append(asyncio.create_task(settle(place, call, [*tasks] if is_change else last_change)))
                if is_change:
                    last_change = tasks[-1:]
            await asyncio.gather(*tasks)
        finally:
            if unfinished := [task for task in tasks if not task.done()]:
                for task in unfinished:
                    if not task.cancelling():
                        task.cancel()
                await asyncio.wait(unfinished)

    async def _find(self, name: str) -> Tool:
        for source in self._outside:
            if tool := await source.claim(name):
                return tool
        if name not in (tools := self.all()):
            from pillion.tools.validation import suggestion

            raise NotFound(f"There is no tool named {name[:200]}{suggestion(name, tools)}.")
        return tools[name]

    def _check(self, tool: Tool, arguments: Json) -> None:
        if not tool.checks_arguments:
            self._checker.check(tool, arguments)

    async def _outcome(self, running: Awaitable[ToolResult], turn: Turn | None) -> ToolResult:
        """Whatever happens to a call, short of a cancel, the model gets a result of a size that it can take."""
        try:
            result = await running
            text = result.text or ("(no output)" if result.data is None else to_json(result.data).decode())
            return ToolResult(is_error=result.is_error, text=self._long_results.shorten(text, turn), data=result.data)
        except PillionError as error:
            text, data = str(error), {"kind": error.kind, **error.data}
        except Exception as error:
            log_crash("A tool", error)
            text, data = f"The tool failed with {type(error).__name__}.", {"kind": PillionError.kind}
        text = encodable(text)
        return ToolResult(is_error=True, text=self._long_results.shorten(text, turn), data=data)
