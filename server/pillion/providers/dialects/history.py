"""A conversation's messages, as a model can take them."""

from collections.abc import Iterator, Sequence

from pydantic_core import to_json

from pillion.core.text import estimate_tokens
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogMessage, DialogRequest, ImagePart, TextPart, ToolCall

# In a replay: the reasoning before this reply was refused, and is left out from now on.
FRESH_START = "freshStart"
_IMAGE_TOKENS = 1600


def images_of(message: DialogMessage) -> list[ImagePart]:
    return [] if isinstance(message.content, str) else [part for part in message.content if part.type == "image"]


def data_url(image: ImagePart) -> str:
    return f"data:{image.mime_type};base64,{image.data}"


def prompt_tokens(request: DialogRequest, system: str) -> int:
    """An estimate."""
    total = estimate_tokens(system) + len(to_json(request.tools)) // 3
    for message in request.messages:
        text = message.plain_text
        # Many models take a token for each digit, and a log or a table is mostly digits.
        digits = sum(map(text.count, "0123456789"))
        total += 8 + estimate_tokens(text) + digits * 2 // 3 + len(images_of(message)) * _IMAGE_TOKENS
        if message.tool_calls:
            total += len(to_json(message.tool_calls)) // 3
    return total


def without_refused_reasoning(messages: list[DialogMessage], origin: str, *, all_of_it: bool) -> list[DialogMessage]:
    starts = [
        place
        for place, message in enumerate(messages)
        if message.replay and message.replay.origin == origin and FRESH_START in message.replay.data
    ]
    if not (count := len(messages) if all_of_it else max(starts, default=0)):
        return messages
    return [*(message.model_copy(update={"replay": None}) for message in messages[:count]), *messages[count:]]


def with_calls_as_text(messages: list[DialogMessage]) -> list[DialogMessage]:
    """For a model without tools. Its template would drop another model's calls and their results, or fail on them."""
    told: list[DialogMessage] = []
    for message in messages:
        if message.tool_calls:
            calls = (f"[Called {call.name} with {to_json(call.arguments).decode()}]" for call in message.tool_calls)
            message = DialogMessage(role="assistant", content="\n".join([message.plain_text, *calls]).strip())
        elif message.role == "tool":
            earlier = told.pop().parts if told and told[-1].role == "user" else []
            message = DialogMessage(role="user", content=[*earlier, TextPart(text="[Result]"), *message.parts])
        told.append(message)
    return told


def with_images_after_results(messages: list[DialogMessage]) -> Iterator[DialogMessage]:
    """Where a tool's result is text alone, its images follow the round's results in a user's message."""
    waiting: list[TextPart | ImagePart] = []
    for message in messages:
        if waiting and message.role != "tool":
            yield DialogMessage(role="user", content=waiting)
            waiting = []
        yield message
        if message.role == "tool" and (images := images_of(message)):
            waiting += [TextPart(text=f"Images in the result of the call {message.tool_call_id}:"), *images]
    if waiting:
        yield DialogMessage(role="user", content=waiting)


def in_order(message: DialogMessage, outline: object) -> Iterator[Json | ToolCall]:
    """A reply's pieces in the order in which they came, which signatures depend on.

    The outline has `{"type": "text", "length"}`, `{"type": "call", "id"}`, and the API's own blocks. A text gains
    its `text`, and a call becomes the message's. What the outline lacks follows it.
    """
    entries: Sequence[Json] = [each for each in outline if isinstance(each, dict)] if isinstance(outline, list) else []
    text, calls = message.plain_text, list(message.tool_calls or ())
    texts = [entry for entry in entries if entry.get("type") == "text"]
    for entry in entries:
        if entry.get("type") == "text":
            length = entry.get("length")
            size = length if entry is not texts[-1] and isinstance(length, int) else len(text)
            yield {**entry, "text": text[:size]}
            text = text[size:]
        elif entry.get("type") != "call":
            yield entry
        elif calls and calls[0].id == entry.get("id"):
            yield calls.pop(0)
    if text:
        yield {"type": "text", "text": text}
    yield from calls
