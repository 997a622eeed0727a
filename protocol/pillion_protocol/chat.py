"""Turns."""

from typing import Annotated, Literal

from pydantic import Field

from pillion_protocol.base import Json, Model
from pillion_protocol.dialog import ImagePart, StopReason, ToolSpec, Usage, WarningEvent
from pillion_protocol.receipt import Layer, ReceiptEntry

ConversationId = Annotated[str, Field(min_length=1, max_length=200)]
MessageStatus = Literal["complete", "cancelled", "failed"]


class Position(Model):
    line: int = Field(ge=0)
    character: int = Field(ge=0, description="In UTF-16 code units, as in LSP.")


class Range(Model):
    start: Position
    end: Position


class FileReference(Model):
    uri: str
    range: Range | None = None
    text: str | None = Field(None, description="The editor's unsaved text of the whole file.")


class PreviewParams(Model):
    text: str = ""
    conversation_id: ConversationId | None = Field(None, description="May be chosen by the client.")
    scopes: list[str] | None = None
    files: list[FileReference] | None = None
    images: list[ImagePart] | None = None
    rules: list[str] | None = Field(None, description="Paths of manual rules to apply.")
    skills: list[str] | None = None
    model: str | None = Field(None, description="`provider/model`, or a model of the default provider.")
    replace_from: str | None = Field(None, description="Edit or retry from this message, on a new branch.")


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


class ChatEvent(Model):
    """`text` and `reasoning` carry `text`; `toolCall` carries `id`, `name` and `arguments`;
    `toolResult` carries `id`, `isError` and `text`; `warning` carries `kind` and `message`."""

    conversation_id: str
    type: Literal["text", "reasoning", "toolCall", "toolResult", "warning"]
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Json | None = None
    is_error: bool | None = None
    kind: str | None = None
    message: str | None = None


class ConversationParams(Model):
    conversation_id: ConversationId
