"""Anthropic's Messages API."""

from pydantic_core import to_json

from pillion.providers.config import Provider
from pillion.providers.dialects.base import CallDraft, Dialect, api_name, joined, own_replay
from pillion.providers.failures import is_failure, reported_failure
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogEvent, DialogMessage, DialogRequest, StopReason, TextPart, Usage

# The API demands a limit. Every current model allows this one.
DEFAULT_OUTPUT_TOKENS = 8192
_STOP_REASONS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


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


def _blocks(provider: Provider, message: DialogMessage, ids: _CallIds) -> list[Json]:
    if message.role == "tool":
        call_id = ids.latest.get(message.tool_call_id or "", message.tool_call_id)
        result: Json = {"type": "tool_result", "tool_use_id": call_id, "content": message.plain_text}
        return [{**result, "is_error": True} if message.is_error else result]
    # A signature covers all that came before it.
    is_stale = message.replay and message.replay.stale
    blocks: list[Json] = [] if is_stale else list(own_replay(provider, message).get("thinking", ()))
    for part in message.parts:
        if not isinstance(part, TextPart):
            source = {"type": "base64", "media_type": part.mime_type, "data": part.data}
            blocks.append({"type": "image", "source": source})
        elif part.text.strip():
            blocks.append({"type": "text", "text": part.text})
    for call in message.tool_calls or ():
        name = api_name(call.name)
        blocks.append({"type": "tool_use", "id": ids.add(call.id), "name": name, "input": call.arguments})
    return blocks


def _messages(provider: Provider, messages: list[DialogMessage]) -> list[Json]:
    """The results of one round's calls must share one user message."""
    encoded: list[Json] = []
    ids = _CallIds()
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(provider, message, ids)
        if encoded and encoded[-1]["role"] == role:
            encoded[-1]["content"] += blocks
        elif blocks:
            encoded.append({"role": role, "content": blocks})
    return encoded


class AnthropicDialect(Dialect):
    endpoint = "/messages"

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._calls: dict[int, CallDraft] = {}
        self._thinking: dict[int, Json] = {}
        self._tokens: dict[str, int] = {}

    @staticmethod
    def headers(provider: Provider) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": provider.api_key} if provider.api_key else {})

    @classmethod
    def encode(cls, provider: Provider, request: DialogRequest, system: str) -> Json:
        defaults: Json = {"max_tokens": provider.options.max_output_tokens or DEFAULT_OUTPUT_TOKENS}
        if provider.host == "api.anthropic.com":
            defaults["cache_control"] = {"type": "ephemeral"}
        body: Json = {"system": system, "messages": _messages(provider, request.messages), "stream": True}
        if provider.model:
            body["model"] = provider.model
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
                for tool in request.tools
            ]
        return {**defaults, **provider.options.extra_body, **body}

    def _decode(self, event: Json) -> list[DialogEvent]:
        match event.get("type"):
            case "content_block_delta":
                return self._extend_block(event.get("index") or 0, event.get("delta") or {})
            case "content_block_start":
                return self._start_block(event.get("index") or 0, event.get("content_block") or {})
            case "message_start":
                self._count((event.get("message") or {}).get("usage"))
            case "message_delta":
                self._count(event.get("usage"))
                if reason := (event.get("delta") or {}).get("stop_reason"):
                    self.stop_reason = _STOP_REASONS.get(reason, "end")
            case "message_stop":
                self.stop_reason, self.closed = self.stop_reason or "end", True
            case _ if is_failure(event):
                raise reported_failure(self.provider, to_json(event))
        return []

    def _start_block(self, index: int, block: Json) -> list[DialogEvent]:
        self._calls.pop(index, None)
        match block.get("type"):
            case "tool_use":
                self._calls[index] = call = CallDraft(block.get("id") or "", block.get("name") or "")
                self.calls.append(call)
                if block.get("input"):
                    call.pieces.append(to_json(block["input"]).decode())
            case "redacted_thinking":
                self._thinking[index] = block
            case "thinking" | "text":
                return self._extend_block(index, block)
        return []

    def _extend_block(self, index: int, delta: Json) -> list[DialogEvent]:
        if text := delta.get("text"):
            return self.delta("text", text)
        # Input for a tool that the provider runs itself has no draft.
        if (piece := delta.get("partial_json")) and index in self._calls:
            self._calls[index].pieces.append(piece)
        if "thinking" in delta or "signature" in delta:
            block = self._thinking.setdefault(index, {"type": "thinking", "thinking": [], "signature": ""})
            block["signature"] += delta.get("signature") or ""
            if thought := delta.get("thinking"):
                block["thinking"].append(thought)
                return self.delta("reasoning", thought)
        return []

    def _count(self, usage: Json | None) -> None:
        if not usage:
            return
        self._tokens |= {key: value for key, value in usage.items() if isinstance(value, int)}
        cached = self._tokens.get("cache_read_input_tokens", 0)
        uncached = self._tokens.get("input_tokens", 0) + self._tokens.get("cache_creation_input_tokens", 0)
        output = self._tokens.get("output_tokens", 0)
        self.usage = Usage(input_tokens=cached + uncached, output_tokens=output, cached_tokens=cached or None)

    def _replay(self) -> Json | None:
        blocks = [
            {**block, "thinking": joined(block["thinking"])} if block["type"] == "thinking" else block
            for block in self._thinking.values()
        ]
        return {"thinking": blocks} if blocks else None
