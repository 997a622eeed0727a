"""Whether a call by the model may run, and the `always` answers that are remembered."""

import asyncio
import json
import os

from pillion.core.errors import Denied, NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.tool import Review, Tool
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.settings import tool_settings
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

    async def obtain(self, tool: Tool, call: ToolCall, turn: Turn, asking: asyncio.Lock) -> None:
        """Raises Denied unless the call may run. `asking` keeps the questions of a round one at a time."""
        review = await tool.review(call.arguments, turn)
        if self._is_covered(tool, _heeding_records(review, tool, turn)):
            return
        had_to_wait = asking.locked()
        async with asking:
            # The answer to an earlier question may cover this call too.
            if had_to_wait:
                review = await tool.review(call.arguments, turn)
            if self._is_covered(tool, review := _heeding_records(review, tool, turn)):
                return
            question = ApproveToolCallParams(
                conversation_id=turn.conversation_id,
                id=call.id,
                name=call.name,
                arguments=call.arguments,
                diff=review.diff,
                reason=review.reason,
                can_remember=review.need == "ask",
            )
            decision = await turn.client.approve(question)
            if decision == "deny":
                raise Denied("The user denied this call, so it was not run. Do not try it again unless they ask.")
            if decision == "always" and question.can_remember:
                self._home.preferences.set(_TOPIC, self._key(tool.name), True)

    def _is_covered(self, tool: Tool, review: Review) -> bool:
        if review.need in ("free", "alwaysAsk"):
            return review.need == "free"
        if tool_settings(self._home).allows(tool.name):
            return True
        return review.need == "ask" and bool(self._home.preferences.get(_TOPIC, self._key(tool.name)))


def _heeding_records(review: Review, tool: Tool, turn: Turn) -> Review:
    """The arguments of an outside program's tool could carry personal records away."""
    if review.need != "ask" or tool.source not in ("mcp", "local") or not turn.memory.read_records:
        return review
    reason = tr("This conversation has read your personal records, and this tool is an outside program.")
    return Review("askUnlessAllowed", review.diff, reason)
