"""Stored conversations."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model
from pillion_protocol.chat import ConversationParams, MessageStatus
from pillion_protocol.dialog import ImagePart, ToolCall, Usage
from pillion_protocol.receipt import Layer, ReceiptEntry


class SelectBranchParams(ConversationParams):
    message_id: str


class ListConversationsParams(Model):
    query: str | None = Field(None, max_length=1000)
    folder: str | None = Field(None, description="Only those begun in this workspace folder.")
    limit: int | None = Field(None, ge=1)
    offset: int = Field(0, ge=0)


class ConversationSummary(Model):
    conversation_id: str
    title: str
    updated_at: str
    folder: str | None = None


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
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    model: str | None = None
    usage: Usage | None = None
    receipt_id: str | None = Field(None, description="Equal receipts have one id.")
    receipt: list[ReceiptEntry] | None = Field(
        None, description="On the first message with its `receiptId`, and on each of the last 20 messages."
    )
    layers: list[Layer] | None = None


class Conversation(ConversationSummary):
    messages: list[Message]


class ExportedConversation(Model):
    markdown: str
