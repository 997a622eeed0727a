"""Stored conversations."""

from typing import Any, Literal

from pydantic import Field

from pillion_protocol.base import Model, Params
from pillion_protocol.changes import FileChange
from pillion_protocol.chat import ContextItem, ConversationParams, MessageStatus
from pillion_protocol.dialog import ImagePart, Usage
from pillion_protocol.receipt import Layer, ReceiptEntry
from pillion_protocol.tools import ShownCall


class SelectBranchParams(ConversationParams):
    message_id: str


class RenameConversationParams(ConversationParams):
    title: str = Field(min_length=1, max_length=200)


class ListConversationsParams(Params):
    query: str | None = Field(None, max_length=1000)
    folder: str | None = Field(None, description="Only those begun in this workspace folder.")
    limit: int | None = Field(None, ge=1)
    offset: int = Field(0, ge=0)


class ConversationSummary(Model):
    conversation_id: str
    title: str
    updated_at: str
    folder: str | None = None
    failed: bool | None = Field(None, description="Its last turn failed.")
    message_id: str | None = Field(
        None, description="With a query, for the first 50: a message that matches, on any branch."
    )
    passage: str | None = Field(None, description="That message's matching words.")


class ConversationList(Model):
    conversations: list[ConversationSummary]


class Message(Model):
    id: str
    role: Literal["user", "assistant", "tool"]
    text: str
    created_at: str
    status: MessageStatus = "complete"
    branches: list[str] | None = Field(None, description="This message and its alternatives, oldest first.")
    images: list[ImagePart] | None = None
    files: list[str] | None = None
    reasoning: str | None = None
    tool_calls: list[ShownCall] | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    data: Any = Field(None, description="A tool's result for programs.")
    diff: str | None = Field(None, description="What a tool changed, in files or elsewhere.")
    changes: list[FileChange] | None = None
    context: list[ContextItem] | None = Field(None, description="What was new in the host's context.")
    steering: bool | None = Field(None, description="The user sent it into a running turn.")
    failure: str | None = Field(None, description="Why the turn failed after this message.")
    model: str | None = None
    usage: Usage | None = None
    turn_usage: Usage | None = Field(None, description="On the user's message that began a turn: all its requests.")
    receipt_id: str | None = Field(None, description="Equal receipts have one id.")
    receipt: list[ReceiptEntry] | None = Field(
        None, description="On the first message with its `receiptId`, and on each of the last 20 messages."
    )
    layers: list[Layer] | None = None


class Conversation(ConversationSummary):
    messages: list[Message]
    usage: Usage | None = Field(None, description="Of every branch and summary.")
    model: str | None = Field(None, description="The last that was asked.")


class ExportedConversation(Model):
    markdown: str


class GetUsageParams(Params):
    by: Literal["day", "workspace", "model"] = "day"
    days: int | None = Field(None, ge=1, le=36_500, description="Only the last so many days, today included.")


class UsageTotal(Model):
    name: str = Field(description="The local day, the folder or the model. Empty where there was none.")
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = Field(None, description="In US dollars, of the requests whose price was known.")
    unpriced_requests: int = 0


class UsageReport(Model):
    rows: list[UsageTotal]
    total: UsageTotal
