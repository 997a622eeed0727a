"""What a turn sent to the model, what it left out, and why."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model

RuleMode = Literal["always", "glob", "requested", "manual"]
Reason = Literal[
    # Why a source was sent.
    "always",
    "scope",
    "glob",
    "manual",
    "requested",
    # Why it was not.
    "switchedOff",
    "empty",
    "scopeInactive",
    "globMismatch",
    "notRequested",
    "duplicate",
    "overridden",
    "overBudget",
    "tooLong",
    "unreadable",
    "missingTools",
    "notInjected",
]


class ReceiptEntry(Model):
    kind: Literal["personal", "scope", "project", "skill", "mcp", "host", "instructions", "context", "tools"]
    name: str | None = Field(None, description="The scope, the skill's id, or the path inside the workspace.")
    path: str | None = None
    applied: bool
    reason: Reason
    detail: str | None = Field(None, description="More about the reason, for people.")
    length: int = 0
    sha256: str | None = None
    appended: bool | None = Field(
        None, description="Sent where it came up in the conversation, not in the system message."
    )


class Layer(Model):
    """The size of one part of a request, in code points."""

    kind: Literal[
        "policy", "product", "instructions", "personal", "scope", "project", "skill", "mcp", "tools", "messages"
    ]
    length: int
    shown: bool = Field(True, description="False for a layer that the backend adds and the sidecar cannot see.")
