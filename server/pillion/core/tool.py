"""The one door by which anything becomes a tool: built-in, local, the client's or MCP.

A call is prepared into a plan. Approval judges that plan, and then that very plan is executed.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from pillion.core.errors import PillionError
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.text import encodable
from pillion.core.turn import Turn
from pillion_protocol.base import Json
from pillion_protocol.changes import FileChange
from pillion_protocol.dialog import ImagePart
from pillion_protocol.tools import ToolAction, ToolResult, ToolSource

# never: it runs unasked. ask: it needs the user's word, unless the settings or an earlier answer give it.
# askUnlessAllowed: the same, but an earlier answer does not count. everyTime: only the user's word will do.
ApprovalNeed = Literal["never", "ask", "askUnlessAllowed", "everyTime"]
# What executing it may change. A command may change any file of the workspace, and `other` anything outside it.
Effect = Literal["nothing", "files", "command", "other"]


@dataclass(frozen=True)
class Outcome:
    """A call's result, with what it touched. Text is for the model, and data for programs."""

    text: str = ""
    data: Any = None
    is_error: bool = False
    images: Sequence[ImagePart] = ()
    # The files that it read or changed. Their rules apply from now on, and their roots count as quoted.
    files: Sequence[Path] = ()
    footprint: Footprint = field(default_factory=lambda: NOTHING)
    # If the text is too long, its end is shown as well as its start.
    keeps_tail: bool = False

    @staticmethod
    def of(result: ToolResult) -> "Outcome":
        return Outcome(result.text, result.data, result.is_error)

    @staticmethod
    def of_error(error: PillionError, footprint: Footprint = NOTHING) -> "Outcome":
        return Outcome(encodable(str(error)), {"kind": error.kind, **error.data}, True, footprint=footprint)

    def as_result(self) -> ToolResult:
        return ToolResult(is_error=self.is_error, text=self.text, data=self.data)


@dataclass(frozen=True)
class Plan:
    """Making one changes nothing."""

    execute: Callable[[], Awaitable[Outcome]]
    effect: Effect = "nothing"
    approval: ApprovalNeed = "never"
    # Why it asks, for people.
    reason: str | None = None
    changes: Sequence[FileChange] = ()
    # For a change to something that is no file of the workspace.
    other_diff: str | None = None
    # The roots whose text makes it ask. The question offers to trust them.
    untrusted_roots: Sequence[Path] = ()
    # Called on a thread when the person has agreed, before any later call of the round is judged.
    on_agreed: Callable[[], object] | None = None
    # The shell command that it runs. A remembered consent, `allow` and `deny` go by it.
    command: str | None = None
    # Set by the approval, when the person replaced the model's arguments with these.
    edited_arguments: Json | None = None
    # Set by the approval: what the conversation keeps of the answer, however the call ends.
    footprint: Footprint | None = None

    @property
    def diff(self) -> str | None:
        return self.other_diff or "".join(change.diff or "" for change in self.changes) or None


# The turn is None when the user makes the call through `callTool`.
Run = Callable[[Json, Turn | None], Awaitable[ToolResult]]
Prepare = Callable[[Json, Turn | None], Awaitable[Plan]]


@dataclass(frozen=True)
class Tool:
    """Give it `run` or `prepare`. Either gets validated arguments, and a PillionError becomes an error result."""

    name: str
    description: str
    input_schema: Json
    run: Run | None = None
    prepare: Prepare | None = None
    source: ToolSource = "builtin"
    # How clients show its calls, and which of its parameters name files.
    action: ToolAction = "other"
    path_parameters: tuple[str, ...] = ()
    needs_workspace: bool = False
    # Calls of a round run side by side, but those that change something run in the model's order.
    changes_things: bool = False
    # Such a tool is given any JSON object, and words its own faults.
    checks_arguments: bool = False
    # What stands behind the name, such as a hash of a server's command. A remembered consent ends when it changes.
    identity: str = ""
    # Its maker says that it changes nothing. That approves nothing, but plan mode asks instead of refusing.
    claims_read_only: bool = False

    def __post_init__(self) -> None:
        if (self.run is None) == (self.prepare is None):
            raise TypeError(f"The tool {self.name} needs either `run` or `prepare`.")

    async def plan(self, arguments: Json, turn: Turn | None) -> Plan:
        if self.prepare:
            return await self.prepare(arguments, turn)

        async def execute() -> Outcome:
            assert self.run
            return Outcome.of(await self.run(arguments, turn))

        # Nothing is known of what `run` does.
        return Plan(execute, "other", "ask")


def reader(read: Callable[[Json, Turn | None], Awaitable[Outcome]]) -> Prepare:
    """The `prepare` of a tool that changes nothing and never asks."""

    async def prepare(arguments: Json, turn: Turn | None) -> Plan:
        return Plan(lambda: read(arguments, turn))

    return prepare


def blocking_reader(read: Callable[[Json, Turn | None], Outcome]) -> Prepare:
    """The same for a plain function, which runs on a thread."""
    return reader(lambda arguments, turn: asyncio.to_thread(read, arguments, turn))


class ToolProvider(Protocol):
    def tools(self) -> Sequence[Tool]:
        """Called on a thread before every request: it must be quick, and must not raise."""
