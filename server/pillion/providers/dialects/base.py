"""What the dialects share: reading an event's JSON, and putting text and tool calls back together."""

import json
import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from pydantic_core import from_json

from pillion.core.errors import MalformedEvent, ProviderError
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.text import sha256
from pillion.providers.config import Provider
from pillion.providers.dialects.history import FRESH_START, with_calls_as_text, without_refused_reasoning
from pillion.providers.failures import reported_failure, status_failure
from pillion.providers.sse import SseParser
from pillion_protocol.base import Json
from pillion_protocol.dialog import (
    Delta,
    DialogEvent,
    DialogMessage,
    DialogRequest,
    DoneEvent,
    Replay,
    StopReason,
    ToolCallEvent,
    ToolSpec,
    Usage,
)

_SURROGATE = re.compile("[\ud800-\udfff]")


def joined(pieces: list[str]) -> str:
    """Also makes one character of two surrogates that came in different pieces."""
    return "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def json_object(written: str) -> Json | None:
    """None unless it is a whole JSON object, which a model may have encoded twice."""
    try:
        value = from_json(written, allow_inf_nan=False)
        if isinstance(value, str):
            value = from_json(value, allow_inf_nan=False)
    except ValueError:
        return None
    return {} if value is None else value if isinstance(value, dict) else None


def new_call_id() -> str:
    return f"call_{os.urandom(8).hex()}"


@dataclass
class CallDraft:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    def arguments(self) -> Json | None:
        """None when what has come is not a whole JSON object."""
        written = joined(self.pieces).strip()
        return json_object(written) if written else {}


@dataclass
class Dialect(ABC):
    """An instance writes one request and reads its reply."""

    endpoint: ClassVar[str]
    parser: ClassVar[type[SseParser]] = SseParser

    provider: Provider = field(repr=False)
    profile: ModelProfile
    request: DialogRequest = field(repr=False)
    system: str = field(repr=False)

    def __post_init__(self) -> None:
        # Set by the first end signal. Usage may still follow it.
        self.stop_reason: StopReason | None = None
        # Set by the signal after which nothing follows.
        self.closed = False
        self.usage: Usage | None = None
        # Of the input tokens. Writing to the cache has a price of its own.
        self.cache_written = 0
        # The events that held nothing.
        self.keep_alives = 0
        self.calls: list[CallDraft] = []
        self._delta_kind: Literal["text", "reasoning"] = "text"
        self._pieces: list[str] = []

    @staticmethod
    def headers(provider: Provider) -> dict[str, str]:
        return {"authorization": f"Bearer {provider.api_key}"} if provider.api_key else {}

    def history(self) -> list[DialogMessage]:
        is_refused = "no_old_reasoning" in self.profile.quirks
        messages = without_refused_reasoning(self.request.messages, self.provider.origin, all_of_it=is_refused)
        return messages if self.profile.takes_tools else with_calls_as_text(messages)

    @abstractmethod
    def encode(self) -> Json: ...

    def failure(self, status: int, body: bytes, retry_after: str | None) -> ProviderError:
        return status_failure(self.provider, status, body, retry_after)

    def resume(self) -> bool:
        """Whether the reply has only paused. If so, `encode` now gives the request for the rest of it."""
        return False

    def lesson(self) -> Json | None:
        """Fields of the profile that a whole reply has shown."""
        return None

    @abstractmethod
    def _decode(self, event: Json) -> list[DialogEvent]: ...

    def _replay(self) -> Json | None:
        return None

    def decode(self, name: bytes, data: bytes) -> list[DialogEvent]:
        if name == b"error":
            raise reported_failure(self.provider, data)
        if not data.startswith(b"{") and not (data := data.strip()).startswith(b"{"):
            if data == b"[DONE]":
                self.stop_reason, self.closed = self.stop_reason or "end", True
            else:
                self.keep_alives += 1
            return []
        try:
            try:
                event = from_json(data, cache_strings="keys")
            except ValueError:
                # The quick parser refuses half of an escaped emoji, which a delta may end in.
                event = json.loads(data.decode(errors="replace"))
            if event.get("error") or event.get("object") == "error":
                raise reported_failure(self.provider, data)
            return self._decode(event)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise MalformedEvent(
                tr(
                    "{host} sent an event that is not in the {kind} format. Check the provider's kind and base_url.",
                    host=self.provider.host,
                    kind=self.provider.kind,
                )
            ) from None

    def delta(self, kind: Literal["text", "reasoning"], text: str) -> list[DialogEvent]:
        """Pieces of one kind wait for `take_delta`, so that those which arrive together cost one event."""
        earlier = self.take_delta() if kind != self._delta_kind else []
        self._delta_kind = kind
        self._pieces.append(text)
        return earlier

    def take_delta(self) -> list[DialogEvent]:
        text, self._pieces = "".join(self._pieces), []
        if _SURROGATE.search(text):
            if "\ud800" <= text[-1] <= "\udbff":
                text, self._pieces = text[:-1], [text[-1]]
            text = joined([text])
        return [Delta(type=self._delta_kind, text=text)] if text else []

    def finish(self) -> list[DialogEvent]:
        """The tool calls and `done`. Calls wait for the end, because only then is it known that they are whole."""
        stop_reason = self.stop_reason or "end"
        events: list[DialogEvent] = []
        for call in self.calls:
            call.id = call.id or new_call_id()
            arguments = call.arguments()
            cut_short = arguments is None or (call is self.calls[-1] and not any(call.pieces))
            if not call.name or (cut_short and stop_reason != "end"):
                continue
            problem = "The arguments were not a whole JSON object." if arguments is None else None
            events.append(ToolCallEvent(id=call.id, name=call.name, arguments=arguments or {}, problem=problem))
        data = self._replay()
        if "no_old_reasoning" in self.profile.quirks:
            data = {**(data or {}), FRESH_START: True}
        replay = Replay(origin=self.provider.origin, data=data) if data else None
        return [*events, DoneEvent(stop_reason=stop_reason, usage=self.usage, replay=replay)]


def api_name(name: str) -> str:
    """A model may once have called a tool by a name that the APIs refuse, even in the history."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def short_id(call_id: str, limit: int) -> str:
    """Some servers make long ids, and may keep a signature in one."""
    return call_id if len(call_id) <= limit else sha256(call_id)[:limit]


def function_tool(tool: ToolSpec) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


def reported_cost(usage: Json) -> float | None:
    """OpenRouter's. With the user's own key at the vendor, `cost` is only its fee."""
    if not isinstance(cost := usage.get("cost"), int | float):
        return None
    upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost") if usage.get("is_byok") else 0
    return float(cost + (upstream or 0))


def own_replay(provider: Provider, message: DialogMessage) -> Json:
    replay = message.replay
    return replay.data if replay and replay.origin == provider.origin else {}
