"""The values of a turn. All are frozen: each step reads those before it, and returns its own."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pillion.core.client import Client
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.preferences import Switches
from pillion.core.profile import ModelProfile
from pillion.core.settings import Settings
from pillion.core.workspace import Workspace
from pillion_protocol.chat import ContextItem, Host, Mode
from pillion_protocol.dialog import Effort, Section, ToolCall
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.tools import ToolResult


class Notice(NamedTuple):
    """A warning for the person, who hears each one once in a turn."""

    kind: str
    message: str


@dataclass(frozen=True)
class TurnContext:
    """What the client asked for."""

    conversation_id: str
    turn_id: str
    text: str
    workspace: Workspace
    client: Client
    host: Host | None = None
    mode: Mode = "ask"
    effort: Effort | None = None
    scopes: frozenset[str] = frozenset()
    manual_rules: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    instructions: str | None = None
    host_context: tuple[ContextItem, ...] = ()
    # None leaves all tools in reach.
    tool_patterns: tuple[str, ...] | None = None
    # Added to `[tools] allow` for this turn.
    allow: tuple[str, ...] = ()
    # Those that the prompt of a slash command names.
    named_tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """How things stand at one request."""

    profile: ModelProfile
    settings: Settings
    switches: Switches
    # Every spelling of the tools that the model may call.
    tool_names: Collection[str]
    footprint: Footprint

    def switched(self, topic: str) -> Mapping[str, bool]:
        return self.switches.get(topic, {})


@dataclass(frozen=True)
class Contribution:
    """What one stage adds to a request, with a receipt entry for everything that it considered."""

    sections: Sequence[Section] = ()
    receipt: Sequence[ReceiptEntry] = ()
    notices: Sequence[Notice] = ()
    # The workspace roots whose text is in the sections.
    roots: Collection[Path] = ()
    # Offered first when not all tools fit.
    wanted_tools: Sequence[str] = ()
    # They have nothing to work on, so offering them would only make the request larger.
    idle_tools: Collection[str] = ()


@dataclass(frozen=True)
class Expansion:
    """What a slash command stands for. Without a text, the model reads the message as it was typed."""

    text: str | None
    skill: str | None = None
    named_tools: tuple[str, ...] = ()
    footprint: Footprint = field(default_factory=lambda: NOTHING)


class DoneCall(NamedTuple):
    call: ToolCall
    result: ToolResult


@dataclass(frozen=True)
class Turn:
    """What a tool knows about the model's call of it."""

    context: TurnContext
    snapshot: Snapshot
    # Those that the client picked or that the conversation's files imply.
    scopes: Collection[str]
    call_id: str
    # The calls that succeeded earlier in this turn, and in the attempts that it is a retry of.
    earlier: Sequence[DoneCall]
    # Shows more output of a call that is still running. Call it on the event loop's thread.
    show_output: Callable[[str], None]
    # Tells the undo of an edit that the editor has applied, from the old text to the new. It may never reach the disk.
    note_editor_edit: Callable[[Path, str, str], None]

    @property
    def profile(self) -> ModelProfile:
        return self.snapshot.profile
