"""The events of a turn: the params of `chatEvent`, told apart by `type`."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field
from typing_extensions import TypeAliasType

from pillion_protocol.base import Json, Model
from pillion_protocol.changes import FileChange
from pillion_protocol.chat import Mode
from pillion_protocol.dialog import StopReason, Usage
from pillion_protocol.tools import ShownCall


class TurnEvent(Model):
    # Each event's `type` has a default, and is on the wire all the same.
    model_config = ConfigDict(json_schema_extra=lambda schema: schema["required"].append("type"))

    conversation_id: str
    turn_id: str = Field(description="The id of the user's message that began the turn.")


class TurnStarted(TurnEvent):
    type: Literal["turnStarted"] = "turnStarted"
    model: str
    mode: Mode


class TurnText(TurnEvent):
    type: Literal["text", "reasoning"]
    text: str


class TurnToolCall(ShownCall, TurnEvent):
    type: Literal["toolCall"] = "toolCall"


class TurnToolOutput(TurnEvent):
    """More output of a call that is still running."""

    type: Literal["toolOutput"] = "toolOutput"
    id: str
    text: str


class TurnToolResult(TurnEvent):
    type: Literal["toolResult"] = "toolResult"
    id: str
    is_error: bool
    text: str
    data: Any = None
    arguments: Json | None = Field(None, description="Those that ran, if the person replaced the model's.")
    diff: str | None = Field(None, description="What it changed, in files or elsewhere.")
    changes: list[FileChange] | None = None


class TurnSteered(TurnEvent):
    """The text of a `steerTurn` has become a message of the user's."""

    type: Literal["steered"] = "steered"
    message_id: str
    text: str


class TurnWarning(TurnEvent):
    type: Literal["warning"] = "warning"
    kind: str
    message: str


class TurnUsage(TurnEvent):
    """After each request."""

    type: Literal["usage"] = "usage"
    usage: Usage = Field(description="Of the turn so far.")
    conversation_usage: Usage


class TurnEnded(TurnEvent):
    type: Literal["turnEnded"] = "turnEnded"
    stop_reason: StopReason | Literal["cancelled", "failed"]
    message: str | None = Field(None, description="Why it failed.")


ChatEvent = TypeAliasType(
    "ChatEvent",
    Annotated[
        TurnStarted
        | TurnText
        | TurnToolCall
        | TurnToolOutput
        | TurnToolResult
        | TurnSteered
        | TurnWarning
        | TurnUsage
        | TurnEnded,
        Field(discriminator="type"),
    ],
)
