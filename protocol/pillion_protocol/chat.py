"""Turns."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from pillion_protocol.base import Model, Params
from pillion_protocol.dialog import Effort, ImagePart, StopReason, ToolSpec, Usage, WarningEvent
from pillion_protocol.receipt import Layer, ReceiptEntry

ConversationId = Annotated[str, Field(min_length=1, max_length=200)]
MessageStatus = Literal["complete", "cancelled", "failed"]
Mode = Literal["ask", "plan", "auto"]


class Position(Model):
    line: int = Field(ge=0)
    character: int = Field(ge=0, description="In UTF-16 code units, as in LSP.")


class Range(Model):
    start: Position
    end: Position


class FileReference(Params):
    uri: str
    range: Range | None = None
    text: str | None = Field(None, description="The editor's unsaved text of the whole file.")


class ActiveFile(Params):
    uri: str
    position: Position | None = Field(None, description="The cursor.")


class Host(Params):
    """`initializationOptions.host`: an application that embeds Pillion."""

    name: str = Field(min_length=1, max_length=100)
    prompt: str | None = Field(None, max_length=200_000, description="Replaces the product prompt.")
    tools: list[str] = Field(default_factory=list, description="Patterns of the tools it gets beside its own.")
    skills: list[str] = Field(default_factory=list, description="Patterns of the skills it gets.")


class ContextItem(Params):
    title: str = Field(min_length=1, max_length=200)
    text: str = Field(max_length=1_000_000)


class PreviewParams(Params):
    text: str = ""
    conversation_id: ConversationId | None = Field(None, description="May be chosen by the client.")
    scopes: list[str] | None = None
    files: list[FileReference] | None = None
    active_file: ActiveFile | None = Field(None, description="The open file. The model is told its name, not its text.")
    images: list[ImagePart] | None = None
    rules: list[str] | None = Field(None, description="Paths of manual rules to apply.")
    skills: list[str] | None = None
    model: str | None = Field(None, description="`provider/model`, or a model of the default provider.")
    replace_from: str | None = Field(None, description="Edit or retry from this message, on a new branch.")
    effort: Effort | None = Field(None, description="Mapped to what the model has.")
    mode: Mode | None = Field(None, description="`ask` unless given. In `plan` nothing may change.")
    instructions: str | None = Field(None, max_length=200_000, description="The host application's own prompt.")
    context: list[ContextItem] | None = Field(None, max_length=100, description="The host's state, as data.")
    tools: list[str] | None = Field(None, description="Name patterns. Only these tools are offered and can run.")
    allow: list[str] | None = Field(None, description="Entries like those of `[tools] allow`, for this turn alone.")

    @field_validator("context")
    @classmethod
    def _titles_differ(cls, items: list[ContextItem] | None) -> list[ContextItem] | None:
        if items and len({item.title for item in items}) < len(items):
            raise ValueError("each item needs a title of its own")
        return items


class SendMessageParams(PreviewParams):
    text: str = Field(description="With `replaceFrom`, empty text sends the old message again.")


class SendMessageResult(Model):
    conversation_id: str
    text: str
    stop_reason: StopReason
    usage: Usage | None = None
    receipt: list[ReceiptEntry]
    layers: list[Layer]
    user_message_id: str
    message_id: str


class Preview(Model):
    system: str
    tools: list[ToolSpec]
    receipt: list[ReceiptEntry]
    layers: list[Layer]
    warnings: list[WarningEvent]
    appended: str | None = Field(None, description="What Pillion would add to the message: context, and new rules.")
    summary_first: bool = Field(False, description="Whether older messages would be summarised first.")


class ConversationParams(Params):
    conversation_id: ConversationId


class SteerTurnParams(ConversationParams):
    text: str = Field(min_length=1)


class CompactConversationParams(ConversationParams):
    model: str | None = Field(None, description="Absent means the conversation's last.")
