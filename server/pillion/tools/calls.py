"""Runs tool calls: each is checked, planned, approved and executed, and whatever happens gives a result."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Protocol

from pydantic_core import to_json

from pillion.core.errors import InvalidInput, PillionError
from pillion.core.footprint import Footprint
from pillion.core.logs import log_crash
from pillion.core.text import encodable, one_line
from pillion.core.tool import Outcome, Plan, Tool
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace, path_of
from pillion.tools.approvals import Approvals
from pillion.tools.conversion import converted
from pillion.tools.registry import ToolRegistry, Toolset
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolCall
from pillion_protocol.tools import ShownCall, ToolResult

MAX_CALLS_IN_A_ROUND = 200
MAX_CALLS_AT_ONCE = 16
_SUBJECT_LENGTH = 200

log = logging.getLogger(__name__)


class Round(Protocol):
    """The calls of one reply, by their index, and where their results go."""

    calls: Sequence[ToolCall]
    toolset: Toolset

    def turn_for(self, index: int) -> Turn: ...

    def executing(self, index: int, plan: Plan) -> AbstractAsyncContextManager[None]:
        """Entered once the plan is approved, and left when it has run."""

    async def keep(self, index: int, outcome: Outcome) -> None: ...


class ToolCalls:
    def __init__(self, registry: ToolRegistry, approvals: Approvals, workspace: Workspace) -> None:
        self._registry = registry
        self._approvals = approvals
        self._workspace = workspace
        self._check_arguments: Callable[[Tool, Json], None] | None = None

    def show(self, call: ToolCall, toolset: Toolset) -> ShownCall:
        if (tool := toolset.tools.get(call.name)) is None:
            return ShownCall(**vars(call))
        texts = {name: value for name, value in call.arguments.items() if isinstance(value, str) and value}
        schema, roots = tool.input_schema, self._workspace.roots
        order = [name for key in ("required", "properties") for name in _names(schema.get(key))]
        subject = next((one_line(texts[name], _SUBJECT_LENGTH) for name in order if name in texts), None)
        written = [texts[name] for name in tool.path_parameters if name in texts and roots]
        paths = [encodable(os.path.normpath(roots[0] / (path_of(each) or each))) for each in written]
        return ShownCall(**vars(call), action=tool.action, subject=subject, paths=paths or None)

    async def call(self, name: str, arguments: Json) -> ToolResult:
        """The user's own call, which needs no approval."""

        async def run() -> Outcome:
            await self._registry.update()
            return await (await self._plan(await self._registry.find(name), arguments, None)).execute()

        return (await self._outcome(run(), None)).as_result()

    async def run_round(self, current: Round) -> None:
        slots, decided = asyncio.Semaphore(MAX_CALLS_AT_ONCE), [asyncio.Event() for _ in current.calls]
        plans: dict[int, Plan] = {}

        async def attempt(index: int, call: ToolCall, turn: Turn) -> Outcome:
            if index >= MAX_CALLS_IN_A_ROUND:
                raise InvalidInput(f"Not run: one reply may make at most {MAX_CALLS_IN_A_ROUND} calls.")
            if call.problem:
                raise InvalidInput(f"{call.problem} The call was not run.")
            tool = await self._registry.find_for_model(call.name, current.toolset, turn.context)
            call = call.model_copy(update={"arguments": converted(tool.input_schema, call.arguments)})
            plan = await self._approvals.approved_plan(tool, call, turn, decided[:index], self._plan)
            decided[index].set()
            plans[index] = plan
            async with slots, current.executing(index, plan):
                log.debug("Running %s", tool.name)
                return await plan.execute()

        async def settle(index: int, call: ToolCall, after: list[asyncio.Task[None]]) -> None:
            if after:
                await asyncio.wait(after)
            turn = current.turn_for(index)
            outcome = await self._outcome(attempt(index, call, turn), turn)
            decided[index].set()
            await current.keep(index, _with_answer(outcome, plans[index]) if index in plans else outcome)

        tools = current.toolset.tools
        tasks: list[asyncio.Task[None]] = []
        last_change: list[asyncio.Task[None]] = []
        try:
            for index, call in enumerate(current.calls):
                # A call sees what the changes before it have done, and nothing of those after it.
                is_change = call.name in tools and tools[call.name].changes_things
                tasks.append(asyncio.create_task(settle(index, call, [*tasks] if is_change else last_change)))
                if is_change:
                    last_change = tasks[-1:]
            await asyncio.gather(*tasks)
        finally:
            if unfinished := [task for task in tasks if not task.done()]:
                for task in unfinished:
                    if not task.cancelling():
                        task.cancel()
                await asyncio.wait(unfinished)

    async def _plan(self, tool: Tool, arguments: Json, turn: Turn | None) -> Plan:
        arguments = converted(tool.input_schema, arguments)
        if not tool.checks_arguments:
            self._check_arguments = self._check_arguments or await asyncio.to_thread(_load_checker)
            # A stranger's schema can take long.
            await asyncio.to_thread(self._check_arguments, tool, arguments)
        return await tool.plan(arguments, turn)

    async def _outcome(self, running: Awaitable[Outcome], turn: Turn | None) -> Outcome:
        """Whatever happens to a call, short of a cancel, the model gets a result of a size that it can take."""
        try:
            outcome = await running
            if not outcome.text:
                text = "(no output)" if outcome.data is None else to_json(outcome.data).decode()
                outcome = replace(outcome, text=text)
            if outcome.files and turn:
                touched = await asyncio.to_thread(Footprint.of_files, outcome.files, self._workspace)
                outcome = replace(outcome, footprint=outcome.footprint | touched)
        except PillionError as error:
            outcome = Outcome.of_error(error)
        except Exception as error:
            log_crash("A tool", error)
            outcome = Outcome.of_error(PillionError(f"The tool failed with {type(error).__name__}."))
        return self._registry.long_results.shorten(outcome, turn)


def _with_answer(outcome: Outcome, plan: Plan) -> Outcome:
    text = outcome.text
    if plan.edited_arguments is not None:
        # The model's own message stays as it wrote it, since a conversation only appends.
        text = f"The user changed this call's arguments to {to_json(plan.edited_arguments).decode()}.\n{text}"
    return replace(outcome, text=text, footprint=outcome.footprint | plan.footprint)


def _names(listed: object) -> list[str]:
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list | dict) else []


def _load_checker() -> Callable[[Tool, Json], None]:
    # jsonschema is slow to import, and most turns call no tool.
    from pillion.tools.validation import ArgumentChecker

    return ArgumentChecker().check
