"""Whether a call by the model may run, and the `always` answers that are remembered."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from pillion.core.errors import Denied, NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Plan, Tool
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.settings import tool_settings
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolCall
from pillion_protocol.tools import ApproveToolCallParams, RememberedApproval

_TOPIC = "approvals"


class Approvals:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace

    def _key(self, name: str, workspace: str | None = None) -> str:
        here = os.pathsep.join(sorted(map(str, self._workspace.roots)))
        return json.dumps([here if workspace is None else workspace, name])

    def remembered(self) -> list[RememberedApproval]:
        keys = sorted(map(json.loads, self._home.preferences.all(_TOPIC)))
        return [RememberedApproval(name=name, workspace=workspace) for workspace, name in keys]

    def revoke(self, name: str, workspace: str | None) -> None:
        if not self._home.preferences.get(_TOPIC, key := self._key(name, workspace)):
            raise NotFound(tr("{name} is not always allowed in that workspace.", name=name))
        self._home.preferences.remove(_TOPIC, key)

    async def approved_plan(
        self,
        tool: Tool,
        call: ToolCall,
        turn: Turn,
        earlier: Sequence[asyncio.Event],
        make_plan: Callable[[Tool, Json, Turn], Awaitable[Plan]],
    ) -> Plan:
        """Raises Denied unless the call may run. It asks only once the `earlier` calls of its round are decided."""
        plan = _heeding_records(await make_plan(tool, call.arguments, turn), tool, turn)
        if await self._is_covered(tool, plan):
            return plan
        if undecided := [decided for decided in earlier if not decided.is_set()]:
            for decided in undecided:
                await decided.wait()
            # The answer to an earlier question may cover this call too.
            plan = _heeding_records(await make_plan(tool, call.arguments, turn), tool, turn)
            if await self._is_covered(tool, plan):
                return plan
        question = ApproveToolCallParams(
            conversation_id=turn.context.conversation_id,
            id=call.id,
            name=call.name,
            arguments=call.arguments,
            diff=plan.diff,
            changes=list(plan.changes) or None,
            reason=plan.reason,
            can_remember=plan.approval == "ask",
        )
        answer = await turn.context.client.approve(question)
        if answer.decision == "deny":
            raise Denied("The user denied this call, so it was not run. Do not try it again unless they ask.")
        if answer.decision == "always" and question.can_remember:
            await finish_in_thread(self._home.preferences.set, _TOPIC, self._key(tool.name), True)
        return plan

    async def _is_covered(self, tool: Tool, plan: Plan) -> bool:
        if plan.approval in ("never", "everyTime"):
            return plan.approval == "never"

        def look_up() -> bool:
            if tool_settings(self._home).allows(tool.name):
                return True
            return plan.approval == "ask" and bool(self._home.preferences.get(_TOPIC, self._key(tool.name)))

        return await asyncio.to_thread(look_up)


def _heeding_records(plan: Plan, tool: Tool, turn: Turn) -> Plan:
    """The arguments of an outside program's tool could carry personal records away."""
    if plan.approval != "ask" or tool.source not in ("mcp", "local") or not turn.snapshot.footprint.read_records:
        return plan
    reason = tr("This conversation has read your personal records, and this tool is an outside program.")
    return replace(plan, approval="askUnlessAllowed", reason=reason)
