"""Anthropic's Messages API."""

from dataclasses import dataclass, field

from pydantic_core import to_json

from pillion.providers.config import Provider
from pillion.providers.dialects.anthropic_request import encode_request
from pillion.providers.dialects.base import CallDraft, Dialect, joined, reported_cost
from pillion.providers.failures import is_failure, reported_failure
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogEvent, DialogMessage, Replay, StopReason, Usage

_VENDOR_HOST = "api.anthropic.com"
_MAX_PAUSES = 8
# No model's least cacheable prompt is longer.
_CACHEABLE_TOKENS = 4096
_STOP_REASONS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    # Unless it is resumed.
    "pause_turn": "length",
    "refusal": "refusal",
}


@dataclass
class _Block:
    start: Json
    # Its pieces are the block's text, thinking or input.
    draft: CallDraft = field(default_factory=CallDraft)
    signature: str = ""

    def in_outline(self) -> Json:
        match self.start.get("type"):
            case "text":
                return {"type": "text", "length": len(joined(self.draft.pieces))}
            case "tool_use":
                return {"type": "call", "id": self.draft.id}
            case "thinking":
                return {"type": "thinking", "thinking": joined(self.draft.pieces), "signature": self.signature}
        # Redacted thinking, or a tool that the provider runs itself.
        return {**self.start, "input": self.draft.arguments() or {}} if self.draft.pieces else self.start


class AnthropicDialect(Dialect):
    endpoint = "/messages"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._blocks: list[_Block] = []
        self._open: dict[int, _Block] = {}
        self._tokens: dict[str, int] = {}
        self._is_paused = False
        self._pauses = 0
        # Of the requests that ended in a pause.
        self._earlier_usage: Usage | None = None
        self._earlier_written = 0

    @staticmethod
    def headers(provider: Provider) -> dict[str, str]:
        """Gateways take the key under one name or the other."""
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": provider.api_key} if provider.api_key else {})
        return headers if provider.host == _VENDOR_HOST else headers | Dialect.headers(provider)

    def encode(self) -> Json:
        if not self._pauses:
            return encode_request(self, [])
        text = joined(
            [piece for block in self._blocks if block.start["type"] == "text" for piece in block.draft.pieces]
        )
        replay = Replay(origin=self.provider.origin, data=self._replay() or {})
        return encode_request(self, [DialogMessage(role="assistant", content=text, replay=replay)])

    def resume(self) -> bool:
        if self._is_paused and self.calls:
            self.stop_reason = "end"
        if not self._is_paused or self.calls or self._pauses == _MAX_PAUSES:
            return False
        self._pauses += 1
        self._earlier_usage, self._earlier_written = self.usage, self.cache_written
        self.stop_reason, self.closed, self._is_paused, self._open, self._tokens = None, False, False, {}, {}
        return True

    def lesson(self) -> Json | None:
        """Some gateways ignore the request's own `cache_control`, and take it on blocks."""
        quirks, usage = self.profile.quirks, self.usage
        was_ignored = (
            usage and usage.input_tokens > _CACHEABLE_TOKENS and not (usage.cached_tokens or self.cache_written)
        )
        return {"quirks": (*quirks, "cache_marks")} if was_ignored and "cache_marks" not in quirks else None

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
                    self.stop_reason, self._is_paused = _STOP_REASONS.get(reason, "end"), reason == "pause_turn"
            case "message_stop":
                self.stop_reason, self.closed = self.stop_reason or "end", True
            case "ping":
                self.keep_alives += 1
            case _ if is_failure(event):
                raise reported_failure(self.provider, to_json(event))
        return []

    def _start_block(self, index: int, start: Json) -> list[DialogEvent]:
        self._open[index] = block = _Block({"type": "text", **start})
        self._blocks.append(block)
        if start.get("type") == "tool_use":
            block.draft.id, block.draft.name = start.get("id") or "", start.get("name") or ""
            self.calls.append(block.draft)
            if start.get("input"):
                block.draft.pieces.append(to_json(start["input"]).decode())
        return self._extend_block(index, start) if start.get("type") in ("text", "thinking") else []

    def _block_for(self, index: int, kind: str) -> _Block:
        """Some servers start no block, or send thinking and text under one index."""
        if index not in self._open or self._open[index].start["type"] != kind:
            self._start_block(index, {"type": kind})
        return self._open[index]

    def _extend_block(self, index: int, delta: Json) -> list[DialogEvent]:
        if text := delta.get("text"):
            self._block_for(index, "text").draft.pieces.append(text)
            return self.delta("text", text)
        if (piece := delta.get("partial_json")) and index in self._open:
            self._open[index].draft.pieces.append(piece)
        if signature := delta.get("signature"):
            self._block_for(index, "thinking").signature += signature
        if thought := delta.get("thinking"):
            self._block_for(index, "thinking").draft.pieces.append(thought)
            return self.delta("reasoning", thought)
        return []

    def _count(self, usage: Json | None) -> None:
        if not usage:
            return
        tokens = self._tokens = self._tokens | {key: value for key, value in usage.items() if isinstance(value, int)}
        cached, written = tokens.get("cache_read_input_tokens", 0), tokens.get("cache_creation_input_tokens", 0)
        counted = Usage(
            input_tokens=tokens.get("input_tokens", 0) + cached + written,
            output_tokens=tokens.get("output_tokens", 0),
            cached_tokens=cached or None,
            cost=reported_cost(usage),
        )
        self.usage, self.cache_written = Usage.total([self._earlier_usage, counted]), self._earlier_written + written

    def _replay(self) -> Json | None:
        if all(block.start["type"] in ("text", "tool_use") for block in self._blocks):
            return None
        return {"outline": [block.in_outline() for block in self._blocks]}
