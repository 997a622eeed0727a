"""What the sources of a prompt and the tools know about the turn in hand, and what they give back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from pillion.core.client import Client
from pillion.core.workspace import Workspace
from pillion_protocol.base import Model
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import ReceiptEntry


class ConversationMemory(Model):
    """Stored with each message, so it follows the branch and outlives a restart and a summary."""

    loaded_rules: list[str] = Field(default_factory=list)
    loaded_skills: list[str] = Field(default_factory=list)
    found_tools: list[str] = Field(default_factory=list)
    quoted_roots: list[str] = Field(default_factory=list, description="Workspace roots whose text the model saw.")
    read_records: bool = False

    def absorb(self, other: "ConversationMemory") -> None:
        self.read_records |= other.read_records
        for name in ("loaded_rules", "loaded_skills", "found_tools", "quoted_roots"):
            setattr(self, name, list(dict.fromkeys([*getattr(self, name), *getattr(other, name)])))


@dataclass(frozen=True)
class ModelFacts:
    provider: str
    # The base URL, by which a consent is remembered.
    address: str
    on_this_machine: bool
    # The embedded stand-in, whose tool calls cannot be relied on.
    weak: bool = False
    context_tokens: int | None = None


@dataclass
class Turn:
    conversation_id: str
    text: str
    workspace: Workspace
    client: Client
    model: ModelFacts
    # Takes a kind and a message. The user hears each message once in a turn.
    warn: Callable[[str, str], None]
    memory: ConversationMemory = field(default_factory=ConversationMemory)
    # The client's, then completed before each round with those that `files` imply and that scopes include.
    scopes: set[str] = field(default_factory=set)
    # Attached by the client or touched by a tool. Glob rules match these.
    files: list[Path] = field(default_factory=list)
    manual_rules: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    # The tools that applied skills need. They are offered first when not all tools fit.
    wanted_tools: list[str] = field(default_factory=list)
    # For a tool's own notes during this turn, keyed by its subject.
    scratch: dict[str, object] = field(default_factory=dict)

    def quote_workspace(self, root: Path) -> None:
        """Note that text from this workspace root is going to the model."""
        if str(root) not in self.memory.quoted_roots:
            self.memory.quoted_roots.append(str(root))

    def has_untrusted_text(self) -> bool:
        return not all(self.workspace.is_trusted(Path(root)) for root in self.memory.quoted_roots)


@dataclass
class Contribution:
    """One source's share of the system message, with a receipt entry for everything that it considered."""

    sections: list[Section] = field(default_factory=list)
    receipt: list[ReceiptEntry] = field(default_factory=list)
