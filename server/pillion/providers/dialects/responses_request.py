"""The body of a request to OpenAI's Responses API. The server stores nothing, so each holds the whole conversation."""

from collections.abc import Iterator

from pydantic_core import to_json

from pillion.providers.dialects.base import Dialect, api_name, function_tool, own_replay, short_id
from pillion.providers.dialects.effort import nearest_effort
from pillion.providers.dialects.history import data_url, images_of, in_order
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogMessage, TextPart, ToolCall

# Between two messages of one reply.
PARAGRAPH = "\n\n"
REASONING_KEYS = ("type", "id", "summary", "content", "encrypted_content")
_MAX_ID_LENGTH = 64
_LEAST_OUTPUT_TOKENS = 16
# An `extra_body` may have been written for Chat Completions. These have other places here.
_MOVED_OPTIONS = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_LIMIT_OPTIONS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_CHAT_ONLY_OPTIONS = ("stream_options", "seed", "frequency_penalty", "presence_penalty", "n", "stop")


def encode_request(dialect: Dialect) -> Json:
    provider, profile, request = dialect.provider, dialect.profile, dialect.request
    extra = provider.options.extra_body
    body = {key: extra[key] for key in extra if key not in (*_MOVED_OPTIONS, *_LIMIT_OPTIONS, *_CHAT_ONLY_OPTIONS)}
    for key, (table, name) in _MOVED_OPTIONS.items():
        if key in extra:
            body[table] = {name: extra[key], **body.get(table, {})}
    if limit := provider.options.max_output_tokens or next(filter(None, map(extra.get, _LIMIT_OPTIONS)), None):
        body["max_output_tokens"] = max(limit, _LEAST_OUTPUT_TOKENS)
    if profile.thinking != "never":
        shown = {} if "no_summaries" in profile.quirks else {"summary": "auto"}
        effort = nearest_effort(request.effort, profile.efforts)
        if reasoning := {**shown, **body.get("reasoning", {}), **({"effort": effort} if effort else {})}:
            body["reasoning"] = reasoning
        if "no_encrypted_reasoning" not in profile.quirks:
            body["include"] = [*dict.fromkeys([*body.get("include", ()), "reasoning.encrypted_content"])]
    if provider.model:
        body["model"] = provider.model
    if request.tools:
        # A strict schema would have to require every parameter.
        body["tools"] = [{"type": "function", **function_tool(tool), "strict": False} for tool in request.tools]
    items = [item for message in dialect.history() for item in _items(dialect, message)]
    return {**body, "instructions": dialect.system, "input": items, "store": False, "stream": True}


def _content(message: DialogMessage) -> str | list[Json]:
    if not images_of(message):
        return message.plain_text
    return [
        {"type": "input_text", "text": part.text}
        if isinstance(part, TextPart)
        else {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
        for part in message.parts
    ]


def _items(dialect: Dialect, message: DialogMessage) -> list[Json]:
    if message.role == "user":
        return [{"role": "user", "content": _content(message)}]
    if message.role == "tool":
        call_id = short_id(message.tool_call_id or "", _MAX_ID_LENGTH)
        return [{"type": "function_call_output", "call_id": call_id, "output": _content(message)}]
    items = [*_reply_items(message, own_replay(dialect.provider, message).get("outline"))]
    # Reasoning is refused without the item that it led to.
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    return items


def _reply_items(message: DialogMessage, outline: object) -> Iterator[Json]:
    """On a backend the outline comes from the client, so only what it may hold is taken."""
    for piece in in_order(message, outline):
        if isinstance(piece, ToolCall):
            call_id, arguments = short_id(piece.id, _MAX_ID_LENGTH), to_json(piece.arguments).decode()
            yield {"type": "function_call", "call_id": call_id, "name": api_name(piece.name), "arguments": arguments}
        elif piece.get("type") == "reasoning":
            yield {key: piece[key] for key in REASONING_KEYS if key in piece}
        elif piece.get("type") == "text" and (text := piece["text"].removeprefix(PARAGRAPH)):
            phase = {"phase": piece["phase"]} if piece.get("phase") else {}
            yield {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **phase}
