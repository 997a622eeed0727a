"""A stored message, and the history that a model is sent."""

import os
from functools import cached_property
from typing import Literal

from pydantic import Field

from pillion.core.clock import timestamp
from pillion.core.text import estimate_tokens
from pillion.core.turn import ConversationMemory
from pillion_protocol.base import Model
from pillion_protocol.chat import MessageStatus
from pillion_protocol.dialog import DialogMessage, ImagePart, Replay, TextPart, ToolCall, Usage
from pillion_protocol.receipt import Layer

IMAGE_TOKENS = 1000
# Many chat templates demand that the user and the assistant take turns, and some APIs refuse an empty message.
_NO_REPLY = "(no reply)"


def new_id() -> str:
    return os.urandom(12).hex()


class StoredMessage(Model):
    """One node of a conversation's tree. Its JSON is a stored format: add fields, and rename none."""

    id: str = Field(default_factory=new_id)
    parent_id: str | None = None
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    created_at: str = Field(default_factory=timestamp)
    status: MessageStatus = "complete"
    # What a slash command stands for. The model reads it in place of the text.
    expansion: str | None = None
    files: list[str] | None = None
    attachments: list[str] | None = None
    images: list[ImagePart] | None = None
    # The provider refused the message. If its images were why, it would refuse every later turn too.
    images_withheld: bool | None = None
    reasoning: str | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    replay: Replay | None = None
    model: str | None = None
    usage: Usage | None = None
    receipt_id: str | None = None
    layers: list[Layer] | None = None
    memory: ConversationMemory | None = None
    # Stands for this message and all before it, in later requests.
    summary: str | None = None

    @cached_property
    def for_model(self) -> DialogMessage:
        text = "\n\n".join(filter(None, [*(self.attachments or ()), self.expansion or self.text]))
        if self.role == "assistant" and not text.strip() and not self.tool_calls:
            text = _NO_REPLY
        if self.images_withheld:
            return DialogMessage(role=self.role, content=text or "(an image)")
        parts: list[TextPart | ImagePart] = [TextPart(text=text)] if text and self.images else []
        return DialogMessage(
            role=self.role,
            content=[*parts, *self.images] if self.images else text,
            tool_calls=self.tool_calls,
            tool_call_id=self.tool_call_id,
            is_error=self.is_error,
            replay=self.replay,
        )

    @cached_property
    def transcript(self) -> str:
        calls = (f"[calls {call.name} with {call.arguments}]" for call in self.tool_calls or ())
        return " ".join([f"{self.role}:", self.for_model.plain_text, *calls])

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.transcript) + IMAGE_TOKENS * len(self.images or ()) + 4


def history(summary: str | None, messages: list[StoredMessage]) -> list[DialogMessage]:
    sent: list[DialogMessage] = []
    if summary:
        sent.append(DialogMessage(role="user", content=f"A summary of our conversation so far:\n\n{summary}"))
    for message in messages:
        if sent and sent[-1].role != "assistant" and message.role == "user":
            sent.append(DialogMessage(role="assistant", content="Noted." if summary and len(sent) == 1 else _NO_REPLY))
        sent.append(message.for_model)
    return sent
