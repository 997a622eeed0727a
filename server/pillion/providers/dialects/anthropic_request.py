"""The body of a request to Anthropic's Messages API."""

from pillion.providers.dialects.base import Dialect, api_name, own_replay
from pillion.providers.dialects.effort import nearest_effort
from pillion.providers.dialects.history import images_of, in_order, prompt_tokens
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogMessage, ImagePart, TextPart, ToolCall

THINKING_BLOCKS = ("thinking", "redacted_thinking")
# The API demands a limit, which includes the thinking. This one is for a model that states none.
_DEFAULT_OUTPUT_TOKENS = 32_000
_LEAST_BUDGET = 1024
_BUDGETS = {"low": 2048, "medium": 8192, "high": 16_384, "max": 32_000}
_CACHED = {"cache_control": {"type": "ephemeral"}}


def encode_request(dialect: Dialect, paused: list[DialogMessage]) -> Json:
    provider, quirks, extra = dialect.provider, dialect.profile.quirks, dialect.provider.options.extra_body
    messages = _messages(dialect, [*dialect.history(), *paused])
    defaults: Json = {"max_tokens": _output_limit(dialect)}
    body: Json = {"system": dialect.system, "messages": messages, "stream": True}
    if "no_cache_control" in quirks:
        pass
    elif "cache_marks" in quirks and "cache_control" not in extra:
        # The message before the last reply ended the previous request, however many blocks have followed.
        body["system"] = [{"type": "text", "text": dialect.system, **_CACHED}]
        for message in [message for message in messages if message["role"] == "user"][-2:]:
            message["content"][-1] |= _CACHED
    else:
        defaults |= _CACHED
    if provider.model:
        body["model"] = provider.model
    if dialect.request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in dialect.request.tools
        ]
    body = {**defaults, **extra, **body}
    if thinking := _thinking(dialect, body["max_tokens"]):
        body["thinking"] = thinking
    levels = [effort for effort in dialect.profile.efforts if effort != "none"]
    if thinking != {"type": "disabled"} and (effort := nearest_effort(dialect.request.effort, levels)):
        body["output_config"] = {**body.get("output_config", {}), "effort": effort}
    return body


def _output_limit(dialect: Dialect) -> int:
    profile = dialect.profile
    if written := dialect.provider.options.max_output_tokens:
        return min(written, profile.output_tokens or written)
    limit = profile.output_tokens or _DEFAULT_OUTPUT_TOKENS
    if not (window := profile.context_tokens):
        return limit
    # Some servers refuse a limit that does not fit beside the prompt.
    return min(limit, max(window - prompt_tokens(dialect.request, dialect.system), window // 8))


def _thinking(dialect: Dialect, limit: int) -> Json | None:
    profile, effort, extra = dialect.profile, dialect.request.effort, dialect.provider.options.extra_body
    # Without this, the newer models' thinking has no text.
    shown = {} if "no_summaries" in profile.quirks else {"display": "summarized"}
    if effort == "none" and profile.thinking != "never":
        if profile.thinking == "budget" or "none" in profile.efforts:
            return {"type": "disabled"}
    elif effort and profile.thinking == "budget" and limit > _LEAST_BUDGET:
        return {"type": "enabled", "budget_tokens": max(min(_BUDGETS[effort], limit * 3 // 4), _LEAST_BUDGET)}
    if isinstance(written := extra.get("thinking"), dict):
        return {**shown, **written} if written.get("type") == "adaptive" else written
    # Thinking rules these out.
    is_sampled = not effort and extra.keys() & {"temperature", "top_p", "top_k"}
    return {"type": "adaptive", **shown} if profile.thinking == "adaptive" and not is_sampled else None


class _CallIds:
    """The API wants ids that are plain and unique in a request. Other providers' may be neither."""

    def __init__(self) -> None:
        self.latest: dict[str, str] = {}
        self._used: set[str] = set()

    def add(self, original: str) -> str:
        plain = api_name(original)
        while not plain or plain in self._used:
            plain += f"_{len(self._used)}"
        self._used.add(plain)
        self.latest[original] = plain
        return plain


def _parts(parts: list[TextPart | ImagePart]) -> list[Json]:
    return [
        {"type": "text", "text": part.text}
        if isinstance(part, TextPart)
        else {"type": "image", "source": {"type": "base64", "media_type": part.mime_type, "data": part.data}}
        for part in parts
        if not isinstance(part, TextPart) or part.text.strip()
    ]


def _blocks(dialect: Dialect, message: DialogMessage, ids: _CallIds) -> list[Json]:
    if message.role == "user":
        return _parts(message.parts)
    if message.role == "tool":
        call_id = ids.latest.get(message.tool_call_id or "", message.tool_call_id)
        content = _parts(message.parts) if images_of(message) else message.plain_text
        result: Json = {"type": "tool_result", "tool_use_id": call_id, "content": content}
        return [{**result, "is_error": True} if message.is_error else result]
    # A signature covers all that came before it.
    replay = {} if message.replay and message.replay.stale else own_replay(dialect.provider, message)
    blocks: list[Json] = []
    for piece in in_order(message, replay.get("outline") or replay.get("thinking")):
        if isinstance(piece, ToolCall):
            name = api_name(piece.name)
            blocks.append({"type": "tool_use", "id": ids.add(piece.id), "name": name, "input": piece.arguments})
        elif piece.get("type") != "text":
            blocks.append(piece)
        elif piece["text"].strip():
            blocks.append({"type": "text", "text": piece["text"]})
    # A reply that was cut off while it thought cannot be sent back.
    while blocks and blocks[-1].get("type") in THINKING_BLOCKS:
        blocks.pop()
    return blocks


def _messages(dialect: Dialect, messages: list[DialogMessage]) -> list[Json]:
    """The results of one round's calls must share one user message."""
    encoded: list[Json] = []
    ids = _CallIds()
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(dialect, message, ids)
        if encoded and encoded[-1]["role"] == role:
            encoded[-1]["content"] += blocks
        elif blocks:
            encoded.append({"role": role, "content": blocks})
    return encoded
