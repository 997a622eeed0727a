"""One request to a model and the events of its reply. This is also the backend's wire format."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from pillion_protocol.base import Json, Model

StopReason = Literal["end", "length", "refusal", "toolLimit"]
SectionKind = Literal["scope", "project", "skill", "mcp"]
Effort = Literal["none", "low", "medium", "high", "max"]


class TextPart(Model):
    type: Literal["text"] = "text"
    text: str


class ImagePart(Model):
    type: Literal["image"] = "image"
    mime_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: str = Field(pattern=r"^[A-Za-z0-9+/]+={0,2}$", description="Base64.")


Part = Annotated[TextPart | ImagePart, Field(discriminator="type")]


class ToolCall(Model):
    id: str
    name: str
    arguments: Json = Field(default_factory=dict)
    problem: str | None = Field(None, description="Why the model's arguments could not be read. The call is not run.")


class Replay(Model):
    """Reasoning and signatures that only the provider which made them gets back."""

    origin: str
    data: Json
    stale: bool | None = Field(None, description="The start of the request has changed since it was made.")


class DialogMessage(Model):
    role: Literal["user", "assistant", "tool"]
    content: str | list[Part] = ""
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    replay: Replay | None = None

    @property
    def parts(self) -> list[TextPart | ImagePart]:
        return [TextPart(text=self.content)] if isinstance(self.content, str) else self.content

    @property
    def plain_text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n\n".join(part.text for part in self.content if isinstance(part, TextPart))


class ToolSpec(Model):
    name: str
    description: str = ""
    input_schema: Json = Field(default_factory=lambda: {"type": "object", "properties": {}})


class Section(Model):
    kind: SectionKind
    title: str = ""
    text: str


class RulesMeta(Model):
    length: int | None = None
    source: str | None = None
    sha256: str | None = None


class DialogRequest(Model):
    messages: list[DialogMessage] = Field(min_length=1)
    personal_rules: str | None = None
    rules_enabled: bool | None = None
    rules_meta: RulesMeta | None = None
    model: str | None = None
    tools: list[ToolSpec] | None = None
    sections: list[Section] | None = None
    local_date: str | None = None
    product_prompt: str | None = Field(None, description="A host application's, in place of Pillion's own.")
    instructions: str | None = Field(None, description="A host application's, before the personal rules.")
    effort: Effort | None = None


class Usage(Model):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int | None = None
    cost: float | None = Field(None, description="In US dollars, where the price is known.")
    context_tokens: int | None = Field(None, description="The model's window.")
    used_tokens: int | None = Field(None, description="How much of the window the last request and its reply took.")

    @staticmethod
    def total(usages: Iterable["Usage | None"]) -> "Usage | None":
        """Counts and costs add up. The window and its use are those of the last."""
        if not (known := [usage for usage in usages if usage]):
            return None
        costs = [usage.cost for usage in known if usage.cost is not None]
        return Usage(
            input_tokens=sum(usage.input_tokens for usage in known),
            output_tokens=sum(usage.output_tokens for usage in known),
            cached_tokens=sum(usage.cached_tokens or 0 for usage in known) or None,
            cost=sum(costs) if costs else None,
            context_tokens=known[-1].context_tokens,
            used_tokens=known[-1].used_tokens,
        )


class Delta(Model):
    type: Literal["text", "reasoning"]
    text: str


class ToolCallEvent(ToolCall):
    type: Literal["toolCall"] = "toolCall"


class WarningEvent(Model):
    type: Literal["warning"] = "warning"
    kind: str
    message: str


class DoneEvent(Model):
    type: Literal["done"] = "done"
    stop_reason: StopReason = "end"
    usage: Usage | None = None
    replay: Replay | None = None
    rules_injected: bool | None = None


class ErrorEvent(Model):
    type: Literal["error"] = "error"
    kind: str = Field(
        "provider", description="`provider`, `streamInterrupted`, `contextOverflow`, `noImages` or `imageRejected`."
    )
    message: str


DialogEvent = Delta | ToolCallEvent | WarningEvent | DoneEvent
