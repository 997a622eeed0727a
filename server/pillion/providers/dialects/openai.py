"""Chat Completions, as OpenAI and the many compatible servers speak it."""

from typing import Any

from pydantic_core import to_json

from pillion.core.errors import ProviderError
from pillion.core.language import tr
from pillion.providers.dialects.base import CallDraft, Dialect, joined, reported_cost
from pillion.providers.dialects.openai_request import encode_request
from pillion.providers.failures import is_failure, reported_failure
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogEvent, StopReason, Usage

_STOP_REASONS: dict[str, StopReason] = {
    "length": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "sensitive": "refusal",
}
_FAILED_FINISHES = ("error", "insufficient_system_resource", "network_error", "abort")
_GROWING_DETAILS = ("text", "summary")


class OpenAiDialect(Dialect):
    endpoint = "/chat/completions"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._call_at_index: dict[int, CallDraft] = {}
        self._call_extras: list[tuple[CallDraft, Any]] = []
        self._reasoning_content: list[str] = []
        self._has_reasoning_field = False
        self._reasoning_details: list[Json] = []
        self._extra_content: Any = None
        self._refused = False

    def encode(self) -> Json:
        return encode_request(self)

    def _count(self, usage: Json) -> None:
        details, prompt = usage.get("prompt_tokens_details") or {}, usage.get("prompt_tokens") or 0
        cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
        # Gemini and xAI count the reasoning in the total alone.
        output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt)
        self.cache_written = details.get("cache_write_tokens") or 0
        self.usage = Usage(
            input_tokens=prompt, output_tokens=output, cached_tokens=cached or None, cost=reported_cost(usage)
        )

    def _decode(self, event: Json) -> list[DialogEvent]:
        if usage := event.get("usage") or ("x_groq" in event and (event["x_groq"] or {}).get("usage")):
            self._count(usage)
        if not (choices := event.get("choices")):
            if is_failure(event):
                raise reported_failure(self.provider, to_json(event))
            self.keep_alives += 1
            return []
        choice = choices[0]
        if choice.get("error"):
            raise reported_failure(self.provider, to_json(choice))
        # Kimi puts it here.
        if not usage and choice.get("usage"):
            self._count(choice["usage"])
        events = self._read_delta(choice.get("delta") or {})
        if (finish := choice.get("finish_reason")) and finish != "null":
            if finish in _FAILED_FINISHES:
                host = self.provider.host
                raise ProviderError(tr("{host} ended the reply with: {finish}.", host=host, finish=finish))
            self.stop_reason = "refusal" if self._refused else _STOP_REASONS.get(finish, "end")
        return events

    def _read_delta(self, delta: Json) -> list[DialogEvent]:
        content = delta.get("content")
        # Nearly every event is text alone.
        if len(delta) == 1 and content and isinstance(content, str):
            return self.delta("text", content)
        events: list[DialogEvent] = []
        self.keep_alives += not any(value for key, value in delta.items() if key != "role")
        self._has_reasoning_field |= "reasoning_content" in delta
        if thought := delta.get("reasoning_content"):
            self._reasoning_content.append(thought)
        if thought := thought or delta.get("reasoning"):
            events += self.delta("reasoning", thought)
        for detail in delta.get("reasoning_details") or ():
            self._keep_detail(detail)
        self._extra_content = delta.get("extra_content") or self._extra_content
        for part in content if isinstance(content, list) else [content] if content else ():
            events += self._read_part(part)
        if refusal := delta.get("refusal"):
            self._refused = True
            events += self.delta("text", refusal)
        for call in delta.get("tool_calls") or ():
            self._read_call(call)
        return events

    def _read_part(self, part: str | Json) -> list[DialogEvent]:
        if isinstance(part, str):
            return self.delta("text", part) if part else []
        if thinking := part.get("thinking"):
            thought = thinking if isinstance(thinking, str) else "".join(piece.get("text") or "" for piece in thinking)
            return self.delta("reasoning", thought) if thought else []
        return self._read_part(part.get("text") or "")

    def _keep_detail(self, detail: Json) -> None:
        """A detail's text comes in pieces, and its signature covers the whole."""
        last = self._reasoning_details[-1] if self._reasoning_details else {}
        same_block = (last.get("type"), last.get("index")) == (detail.get("type"), detail.get("index"))
        if not last or not same_block or "data" in detail:
            self._reasoning_details.append(last := {})
        for key, value in detail.items():
            if key in _GROWING_DETAILS:
                last.setdefault(key, []).append(value or "")
            elif value is not None and value != "":
                last[key] = value

    def _read_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call = self._draft_for(piece.get("id") or "", piece.get("index"), function.get("name") or "")
        if arguments := function.get("arguments"):
            call.pieces.append(arguments if isinstance(arguments, str) else to_json(arguments).decode())
        if extra := piece.get("extra_content"):
            self._call_extras.append((call, extra))

    def _draft_for(self, call_id: str, index: int | None, name: str) -> CallDraft:
        """Servers repeat indexes or leave them out, so the id decides wherever there is one."""
        call = next((known for known in self.calls if known.id == call_id), None) if call_id else None
        if call is None:
            call = self.calls[-1] if index is None and self.calls else self._call_at_index.get(index or 0)
            if call and ((call_id and call.id) or self._starts_another(call, name)):
                call = None
        if call is None and self.calls and not call_id and not name:
            call = self.calls[-1]
        if call is None:
            self.calls.append(call := CallDraft())
        call.id, call.name = call.id or call_id, call.name or name
        self._call_at_index[index or 0] = call
        return call

    @staticmethod
    def _starts_another(call: CallDraft, name: str) -> bool:
        """Without an id, a name starts a call unless it only repeats that of an unfinished one."""
        return bool(name and call.name and (name != call.name or (call.pieces and call.arguments() is not None)))

    def _replay(self) -> Json | None:
        details = [
            {key: joined(value) if key in _GROWING_DETAILS else value for key, value in detail.items()}
            for detail in self._reasoning_details
        ]
        fields = {
            "reasoning_content": joined(self._reasoning_content),
            "reasoning_details": details,
            "extra_content": self._extra_content,
        }
        message = {key: value for key, value in fields.items() if value}
        # A server that has the field wants it back with a call, even when the model did not think.
        if self.calls and self._has_reasoning_field:
            message.setdefault("reasoning_content", "")
        calls = {call.id: {"extra_content": extra} for call, extra in self._call_extras}
        return {"message": message, "calls": calls} if message or calls else None
