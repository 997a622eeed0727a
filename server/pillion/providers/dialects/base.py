"""What the dialects share: reading an event's JSON, and putting text and tool calls back together."""

import json
import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from pydantic_core import from_json

from pillion.core.errors import MalformedEvent
from pillion.core.language import tr
from pillion.providers.config import Provider
from pillion.providers.failures import reported_failure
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
    Usage,
)

_SURROGATE = re.compile("[\ud800-\udfff]")


def joined(pieces: list[str]) -> str:
    """Also makes one character of two surrogates that came in different pieces."""
    return "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


@dataclass
class CallDraft:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    def arguments(self) -> Json | None:
        """None when what has come is not a whole JSON object."""
        written = joined(self.pieces).strip()
        try:
            value = from_json(written, allow_inf_nan=False) if written else None
        except ValueError:
            return None
        return {} if value is None else value if isinstance(value, dict) else None


class Dialect(ABC):
    """An instance reads one reply."""

    endpoint: ClassVar[str]

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        # Set by the first end signal. Usage may still follow it.
        self.stop_reason: StopReason | None = None
        # Set by the signal after which nothing follows.
        self.closed = False
        self.usage: Usage | None = None
        self.calls: list[CallDraft] = []
        self._half_character = ""

    @staticmethod
    def headers(provider: Provider) -> dict[str, str]:
        return {"authorization": f"Bearer {provider.api_key}"} if provider.api_key else {}

    @classmethod
    @abstractmethod
    def encode(cls, provider: Provider, request: DialogRequest, system: str) -> Json: ...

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
        if self._half_character or _SURROGATE.search(text):
            text, self._half_character = self._half_character + text, ""
            if "\ud800" <= text[-1] <= "\udbff":
                text, self._half_character = text[:-1], text[-1]
            text = joined([text])
        return [Delta(type=kind, text=text)] if text else []

    def finish(self) -> list[DialogEvent]:
        """The tool calls and `done`. Calls wait for the end, because only then is it known that they are whole."""
        stop_reason = self.stop_reason or "end"
        events: list[DialogEvent] = []
        for call in self.calls:
            call.id = call.id or f"call_{os.urandom(8).hex()}"
            arguments = call.arguments()
            cut_short = arguments is None or (call is self.calls[-1] and not any(call.pieces))
            if not call.name or (cut_short and stop_reason != "end"):
                continue
            problem = "The arguments were not a whole JSON object." if arguments is None else None
            events.append(ToolCallEvent(id=call.id, name=call.name, arguments=arguments or {}, problem=problem))
        data = self._replay()
        replay = Replay(origin=self.provider.origin, data=data) if data else None
        return [*events, DoneEvent(stop_reason=stop_reason, usage=self.usage, replay=replay)]


def api_name(name: str) -> str:
    """A model may once have called a tool by a name that the APIs refuse, even in the history."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def own_replay(provider: Provider, message: DialogMessage) -> Json:
    replay = message.replay
    return replay.data if replay and replay.origin == provider.origin else {}
