"""Pillion's own backend, which takes the DialogRequest as it is and does the injection itself."""

from pillion.core.language import language
from pillion.providers.config import Provider
from pillion.providers.dialects.base import Dialect
from pillion.providers.failures import relayed_failure
from pillion_protocol.base import Json
from pillion_protocol.dialog import (
    DialogEvent,
    DialogMessage,
    DoneEvent,
    ErrorEvent,
    ToolCallEvent,
    WarningEvent,
)


def _for_backend(provider: Provider, message: DialogMessage) -> DialogMessage:
    """A replay from this backend has the origin `backend's/model's`. Any other stays on this machine."""
    if message.replay is None:
        return message
    backend, _, model = message.replay.origin.partition("/")
    replay = message.replay.model_copy(update={"origin": model}) if backend == provider.origin else None
    return message.model_copy(update={"replay": replay})


class BackendDialect(Dialect):
    endpoint = "/dialog"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._ending: list[DialogEvent] = []

    @staticmethod
    def headers(provider: Provider) -> dict[str, str]:
        return {**Dialect.headers(provider), "accept-language": language()}

    def encode(self) -> Json:
        provider, request = self.provider, self.request
        messages = [_for_backend(provider, message) for message in request.messages]
        return request.model_copy(update={"messages": messages, "model": provider.model}).to_wire()

    def _decode(self, event: Json) -> list[DialogEvent]:
        match event.get("type"):
            case "text" | "reasoning" as kind:
                return self.delta(kind, event["text"]) if event["text"] else []
            case "warning":
                return [WarningEvent.model_validate(event)]
            case "toolCall":
                self._ending.append(ToolCallEvent.model_validate(event))
            case "error":
                raise relayed_failure(ErrorEvent.model_validate(event))
            case "done":
                done = DoneEvent.model_validate(event)
                if done.replay:
                    done.replay.origin = f"{self.provider.origin}/{done.replay.origin}"
                self._ending.append(done)
                self.stop_reason, self.closed = done.stop_reason, True
        return []

    def finish(self) -> list[DialogEvent]:
        return self._ending if self._ending and isinstance(self._ending[-1], DoneEvent) else super().finish()
