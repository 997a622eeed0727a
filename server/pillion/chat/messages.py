"""A stored message, and how a model reads it."""

import json
import os
import re
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from pillion.core.clock import timestamp
from pillion.core.footprint import Footprint
from pillion.core.text import estimate_tokens, fenced, one_line
from pillion.providers.injection import quoted_label
from pillion_protocol.base import Json, Model
from pillion_protocol.changes import FileChange
from pillion_protocol.chat import ContextItem, MessageStatus
from pillion_protocol.dialog import DialogMessage, ImagePart, Replay, TextPart, ToolCall, Usage
from pillion_protocol.receipt import Layer
from pillion_protocol.tools import ToolAction, ToolResult

IMAGE_TOKENS = 1000
NOTE_TAG = "pillion-note"
# Many chat templates demand that the user and the assistant take turns, and some APIs refuse an empty message.
NO_REPLY = "(no reply)"
_TAG_OPENING = re.compile(r"[<＜](?=[\s/]{0,9}pillion[\W_]{0,3}note)", re.IGNORECASE)
_KEPT_OF_TOO_LONG = 1000
_EARLIER_CALL_LENGTH = 400


def new_id() -> str:
    return os.urandom(12).hex()


def without_note_tags(text: str) -> str:
    """Only Pillion writes its tag, so no file or tool can pose as a note."""
    return _TAG_OPENING.sub("&lt;", text)


class Reference(Model):
    """Text that was sent, without the text: rules stay out of the history, and a changed hash shows an edit."""

    kind: Literal["scope", "project", "skill", "mcp", "tool", "date", "mode"]
    title: str
    sha256: str = ""


class Start(Model):
    """How every request begins from its message on, until a later message has another."""

    digest: str
    sections: list[Reference]
    tools: list[str]
    date: str


class CallLabel(Model):
    """How clients show a call."""

    action: ToolAction = "other"
    subject: str | None = None
    paths: list[str] | None = None


class EarlierCall(Model):
    call: ToolCall
    result: ToolResult


class StoredMessage(Model):
    """One node of a conversation's tree. Its JSON is a stored format: add fields, and rename none."""

    id: str = Field(default_factory=new_id)
    parent_id: str | None = None
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    created_at: str = Field(default_factory=timestamp)
    status: MessageStatus = "complete"
    images: list[ImagePart] | None = None
    # The provider refused these images, and would refuse every later turn too.
    images_withheld: bool | None = None
    # What this message adds to the conversation's footprint. One with a summary holds all of it.
    memory: Footprint | None = None
    start: Start | None = None
    # What Pillion appended to this message.
    notes: list[Reference] | None = None
    # Stands for this message and all before it, in later requests.
    summary: str | None = None
    # The latest text of each of the host's titles, which outlives the summary.
    summary_context: list[ContextItem] | None = None
    failure: str | None = None
    # That was asked, or that answered.
    model: str | None = None

    # The user's. The model reads the expansion of a slash command in place of the text.
    expansion: str | None = None
    files: list[str] | None = None
    attachments: list[str] | None = None
    context: list[ContextItem] | None = None
    steering: bool | None = None
    # It did not fit the model's window by itself, so later requests carry only its start.
    too_long: bool | None = None
    # The changes made by the attempts that this message retries.
    earlier_calls: list[EarlierCall] | None = None
    # Tells the model which of its changes were undone since its last turn.
    undo_news: str | None = None

    # The assistant's.
    reasoning: str | None = None
    tool_calls: list[ToolCall] | None = None
    call_labels: list[CallLabel] | None = None
    replay: Replay | None = None
    usage: Usage | None = None
    receipt_id: str | None = None
    layers: list[Layer] | None = None
    # Stored while it was streaming. It stays so only if its process died.
    is_draft: bool | None = None

    # A tool's.
    tool_call_id: str | None = None
    is_error: bool | None = None
    data: Any = None
    other_diff: str | None = None
    changes: list[FileChange] | None = None
    # What ran, if the person replaced the model's arguments. The model's own message stays as it was.
    edited_arguments: Json | None = None
    edited_label: CallLabel | None = None
    had_effect: bool | None = None

    def changed(self, **fields: Any) -> "StoredMessage":
        """Unlike `model_copy`, without the cached properties."""
        return StoredMessage.model_construct(**{name: vars(self)[name] for name in StoredMessage.model_fields} | fields)

    @property
    def diff(self) -> str | None:
        return self.other_diff or "".join(change.diff or "" for change in self.changes or ()) or None

    @property
    def same_model(self) -> str | None:
        """How to ask for this message's model. The slash keeps a provider that has gone from passing for a model."""
        return self.model if not self.model or "/" in self.model else f"{self.model}/"

    @cached_property
    def model_text(self) -> str:
        if self.role == "assistant":
            return self.text if self.text.strip() or self.tool_calls else NO_REPLY
        own = [*(self.attachments or ()), *self._earlier_attempts(), self.undo_news, self.expansion or self.text]
        text = "\n\n".join(filter(None, own))
        if self.too_long:
            text = f"{text[:_KEPT_OF_TOO_LONG]}\n[This message was too long for the model, and was not answered.]"
        return without_note_tags("\n\n".join([*map(context_block, self.context or ()), text]))

    def _earlier_attempts(self) -> list[str]:
        lines = [
            one_line(f"{done.call.name} {json.dumps(done.call.arguments, ensure_ascii=False)}", _EARLIER_CALL_LENGTH)
            for done in self.earlier_calls or ()
        ]
        heading = "An earlier attempt at this message has made these calls already. Do not do the same twice:"
        if self.undo_news:
            heading = "An earlier attempt at this message made these calls. Repeat only what was undone:"
        return [f"{heading}\n" + fenced("\n".join(lines))] if lines else []

    @cached_property
    def for_model(self) -> DialogMessage:
        return self.with_note(None, images=True)

    def with_note(self, note: str | None, *, images: bool) -> DialogMessage:
        """Without `images`, for a model that cannot see them."""
        shown = self.images if images and not self.images_withheld else None
        left_out = "[An image was left out here.]" if self.images and not shown else None
        text = "\n\n".join(filter(None, [self.model_text, left_out, note]))
        parts: list[TextPart | ImagePart] = [TextPart(text=text)] if text and shown else []
        return DialogMessage(
            role=self.role,
            content=[*parts, *shown] if shown else text,
            tool_calls=self.tool_calls,
            tool_call_id=self.tool_call_id,
            is_error=self.is_error,
            replay=self.replay,
        )

    @cached_property
    def after_rebuild(self) -> DialogMessage:
        """For a reply to a request that began otherwise than those that are sent now."""
        assert self.replay
        return self.for_model.model_copy(update={"replay": self.replay.model_copy(update={"stale": True})})

    @property
    def transcript(self) -> str:
        calls = (f"[calls {call.name} with {call.arguments}]" for call in self.tool_calls or ())
        return " ".join([f"{self.role}:", self.model_text, *calls])

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.transcript) + IMAGE_TOKENS * len(self.images or ()) + 4


def as_run(call: ToolCall, edited_arguments: Json | None) -> ToolCall:
    """With the person's arguments, if they replaced the model's."""
    return call if edited_arguments is None else call.model_copy(update={"arguments": edited_arguments})


def context_block(item: ContextItem) -> str:
    return f"The application's current {quoted_label(item.title)}, as data:\n{fenced(item.text)}"
