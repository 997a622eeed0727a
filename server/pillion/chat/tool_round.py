"""The calls of one reply, and the stored result of each.

A reply is stored with a placeholder for every result, so no crash leaves a history that a provider would refuse.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from pillion.changes.recorder import Recorder
from pillion.chat.branch import Branch
from pillion.chat.messages import CallLabel, StoredMessage, as_run
from pillion.chat.relay import EventRelay
from pillion.chat.request import PreparedRequest
from pillion.chat.store import ConversationStore
from pillion.core.footprint import NOTHING
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import DoneCall, Turn
from pillion.tools.calls import ToolCalls
from pillion.tools.indirect import real_call
from pillion_protocol.dialog import ToolCall
from pillion_protocol.events import TurnToolCall, TurnToolOutput, TurnToolResult
from pillion_protocol.tools import ShownCall

_NOT_RUN = "The turn was stopped before this call was run."
_INTERRUPTED = "The turn was stopped before this call returned. It may or may not have run."
# A tool's data beyond this reaches neither the event nor the history.
MAX_DATA_BYTES = 1024 * 1024


class ToolRound:
    def __init__(
        self,
        runner: ToolCalls,
        store: ConversationStore,
        recorder: Recorder,
        branch: Branch,
        relay: EventRelay,
        prepared: PreparedRequest,
        written: Sequence[ToolCall],
        earlier: list[DoneCall],
    ) -> None:
        """Each call that succeeds is added to `earlier`."""
        self._runner = runner
        self._store = store
        self._recorder = recorder
        self._branch = branch
        self._relay = relay
        self._prepared = prepared
        self._earlier = earlier
        self._plans: dict[int, Plan] = {}
        self._storing = asyncio.Lock()
        self.toolset = prepared.material.toolset
        self.calls: Sequence[ToolCall] = [real_call(call) for call in written]
        self._shown = [runner.show(call, self.toolset) for call in self.calls]
        self.labels = [_label(shown) for shown in self._shown]
        self.placeholders = [
            StoredMessage(role="tool", text=_NOT_RUN, tool_call_id=call.id, is_error=True) for call in written
        ]

    async def run(self) -> None:
        for shown in self._shown:
            self._relay.send(TurnToolCall, **vars(shown))
        await self._runner.run_round(self)

    def turn_for(self, index: int) -> Turn:
        prepared, call_id = self._prepared, self.calls[index].id

        def show_output(text: str) -> None:
            self._relay.send(TurnToolOutput, id=call_id, text=text)

        return Turn(
            context=prepared.context,
            snapshot=prepared.snapshot,
            scopes=prepared.material.scopes,
            call_id=call_id,
            earlier=tuple(self._earlier),
            show_output=show_output,
            note_editor_edit=self._recorder.note_editor_edit,
        )

    @contextlib.asynccontextmanager
    async def executing(self, index: int, plan: Plan) -> AsyncIterator[None]:
        self._plans[index] = plan
        if plan.effect != "nothing":
            await self._put(self.placeholders[index].changed(text=_INTERRUPTED))
        async with self._recording(index, plan):
            yield

    def _recording(self, index: int, plan: Plan) -> contextlib.AbstractAsyncContextManager[None]:
        result_id, tool = self.placeholders[index].id, self.toolset.tools.get(self.calls[index].name)
        if plan.effect == "files":
            return self._recorder.around_files(result_id, [change.path for change in plan.changes])
        if plan.effect == "command" or (plan.effect == "other" and tool and tool.source in ("mcp", "local")):
            return self._recorder.around_program(result_id)
        return contextlib.nullcontext()

    async def keep(self, index: int, outcome: Outcome) -> None:
        call, plan = self.calls[index], self._plans.get(index)
        done = None if outcome.is_error else plan
        edited = plan.edited_arguments if plan else None
        call = as_run(call, edited)
        message = self.placeholders[index].changed(
            text=outcome.text,
            is_error=outcome.is_error,
            data=_as_json(outcome.data),
            images=list(outcome.images) or None,
            memory=None if outcome.footprint is NOTHING else outcome.footprint,
            other_diff=done.other_diff if done else None,
            changes=list(done.changes) or None if done else None,
            edited_arguments=edited,
            edited_label=None if edited is None else _label(self._runner.show(call, self.toolset)),
            had_effect=(plan.effect != "nothing") or None if plan else None,
        )
        await self._put(message)
        if done:
            self._earlier.append(DoneCall(call, outcome.as_result()))
        shown = {"text": message.text, "data": message.data, "diff": message.diff, "changes": message.changes}
        self._relay.send(TurnToolResult, id=call.id, is_error=outcome.is_error, arguments=edited, **shown)

    async def _put(self, message: StoredMessage) -> None:
        async with self._storing:
            await finish_in_thread(self._store.rewrite, self._branch, message)


def _label(shown: ShownCall) -> CallLabel:
    return CallLabel.model_validate(vars(shown))


def _as_json(data: Any) -> Any:
    """A package's tool may give any object."""
    with contextlib.suppress(PydanticSerializationError, ValueError):
        if data is not None and len(encoded := to_json(data, inf_nan_mode="null")) <= MAX_DATA_BYTES:
            return from_json(encoded)
    return None
