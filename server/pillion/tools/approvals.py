"""Whether a call by the model may run: by the mode, the settings, an earlier answer, or a question."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from pillion.core.errors import Denied, PillionError
from pillion.core.footprint import Footprint
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Plan, Tool
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.consents import Consent, Consents
from pillion.tools.run_later import heeding_what_runs
from pillion.tools.settings import ToolSettings, tool_settings
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolCall
from pillion_protocol.tools import Approval, ApproveToolCallParams

_MAX_JUST_GIVEN = 1000
MakePlan = Callable[[Tool, Json, Turn], Awaitable[Plan]]
# What the model is told when plan mode begins, and when it ends.
PLAN_MODE_ON = (
    "# Mode\nPlan mode is on: nothing may change. Read and search as you need, then propose a plan. "
    "A call that would change something is refused until the user picks another mode."
)
PLAN_MODE_OFF = "# Mode\nPlan mode is off: you may make changes again."


class Approvals:
    def __init__(self, home: Home, workspace: Workspace, host: str | None = None) -> None:
        self._home = home
        self.consents = Consents(home, workspace, host)
        # The latest answers for a conversation, by turn: the other calls of a reply cannot see them in the footprint.
        self._just_given: deque[tuple[str, str]] = deque(maxlen=_MAX_JUST_GIVEN)

    async def approved_plan(
        self, tool: Tool, call: ToolCall, turn: Turn, earlier: Sequence[asyncio.Event], make_plan: MakePlan
    ) -> Plan:
        """Raises Denied unless the call may run. It asks only once the `earlier` calls of its round are decided."""

        async def planned(arguments: Json) -> Plan:
            plan = _heeding_mode(_heeding_records(await make_plan(tool, arguments, turn), tool, turn), tool, turn)
            roots = turn.context.workspace.roots
            return await asyncio.to_thread(heeding_what_runs, plan, self._home, roots) if plan.changes else plan

        plan = await planned(call.arguments)
        if await self._is_covered(tool, plan, turn):
            return plan
        if undecided := [decided for decided in earlier if not decided.is_set()]:
            for decided in undecided:
                await decided.wait()
            # The answer to an earlier question may cover this call too.
            plan = await planned(call.arguments)
            if await self._is_covered(tool, plan, turn):
                return plan
        arguments = call.arguments
        while True:
            shown, answer = plan, await _ask(call, arguments, plan, turn)
            if answer.arguments is not None and answer.arguments != arguments:
                arguments = answer.arguments
                try:
                    plan = replace(await planned(arguments), edited_arguments=arguments)
                except PillionError as error:
                    raise Denied(f"The user changed this call's arguments, and it was not run: {error}") from None
            # The person's own arguments may bring up a risk that the question did not name.
            if plan.reason in (None, shown.reason):
                break
        if plan.on_agreed:
            await finish_in_thread(plan.on_agreed)
        if plan.approval == shown.approval == "ask":
            return await self._remembering(plan, self.consents.needed_for(tool, plan), answer, turn)
        return plan

    async def _remembering(self, plan: Plan, consent: Consent, answer: Approval, turn: Turn) -> Plan:
        if answer.decision == "always":
            await finish_in_thread(self.consents.remember, consent)
        elif answer.decision == "conversation":
            self._just_given.append((turn.context.turn_id, consent.digest))
            return replace(plan, footprint=Footprint(consents=(consent.digest,)))
        return plan

    async def _is_covered(self, tool: Tool, plan: Plan, turn: Turn) -> bool:
        if plan.approval in ("never", "everyTime"):
            return plan.approval == "never"
        consent = self.consents.needed_for(tool, plan)
        if plan.approval == "ask":
            is_routine = tool.source == "builtin" and plan.effect in ("files", "command")
            if turn.context.mode == "auto" and is_routine:
                return True
            given = turn.snapshot.footprint.consents
            if consent.digest in given or (turn.context.turn_id, consent.digest) in self._just_given:
                return True

        def look_up() -> bool:
            lists = tool_settings(self._home), ToolSettings.model_construct(allow=turn.context.allow)
            is_allowed = any(each.allows(tool.name, plan.command) for each in lists)
            return is_allowed or (plan.approval == "ask" and self.consents.holds(consent))

        return await asyncio.to_thread(look_up)


async def _ask(call: ToolCall, arguments: Json, plan: Plan, turn: Turn) -> Approval:
    """Returns a consent, or raises Denied."""
    question = ApproveToolCallParams(
        conversation_id=turn.context.conversation_id,
        id=call.id,
        name=call.name,
        arguments=arguments,
        diff=plan.diff,
        changes=list(plan.changes) or None,
        reason=plan.reason,
        untrusted_folders=[root.as_uri() for root in plan.untrusted_roots] or None,
        can_remember=plan.approval == "ask",
    )
    answer = await turn.context.client.approve(question)
    if answer.decision != "deny":
        return answer
    reason = (answer.reason or "").strip()
    advice = f"Their reason: {reason}" if reason else "Do not try it again unless they ask."
    raise Denied(f"The user denied this call, so it was not run. {advice}")


def _heeding_mode(plan: Plan, tool: Tool, turn: Turn) -> Plan:
    # Only Pillion and the client know what their own tools do.
    is_harmless = plan.effect == "nothing" and tool.source in ("builtin", "client")
    if turn.context.mode != "plan" or is_harmless:
        return plan
    if tool.claims_read_only or plan.effect == "nothing":
        reason = tr("Plan mode is on. This tool says that it changes nothing, which Pillion cannot check.")
        return replace(plan, approval="everyTime", reason=" ".join(filter(None, [reason, plan.reason])))
    raise Denied("Plan mode is on, so nothing may change and this call was not run. Propose the change instead.")


def _heeding_records(plan: Plan, tool: Tool, turn: Turn) -> Plan:
    """The arguments of an outside program's tool could carry personal records away."""
    if plan.approval != "ask" or tool.source not in ("mcp", "local") or not turn.snapshot.footprint.read_records:
        return plan
    reason = tr("This conversation has read your personal records, and this tool is an outside program.")
    return replace(plan, approval="askUnlessAllowed", reason=reason)
