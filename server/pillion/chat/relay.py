"""Sends a turn's events to the client, merging the deltas that arrive together."""

import asyncio
from typing import Literal

from pillion.core.client import Client
from pillion_protocol.chat import ChatEvent
from pillion_protocol.dialog import Delta, ToolCall, WarningEvent
from pillion_protocol.tools import ToolResult

# How much text may pile up before the turn checks that the client is still reading.
_DRAIN_EVERY = 64 * 1024


class EventRelay:
    def __init__(self, client: Client, conversation_id: str) -> None:
        self._client = client
        self._conversation_id = conversation_id
        self._kind: Literal["text", "reasoning"] | None = None
        self._waiting: list[str] = []
        self._undrained = 0
        self.warnings: list[WarningEvent] = []

    def delta(self, delta: Delta) -> bool:
        """Returns True when it is time to `drain`."""
        if delta.type != self._kind:
            # The first words are what the person is waiting for.
            self.flush()
            self._kind, self._waiting = delta.type, [delta.text]
            self.flush()
        else:
            if not self._waiting:
                asyncio.get_running_loop().call_soon(self.flush)
            self._waiting.append(delta.text)
        self._undrained += len(delta.text)
        return self._undrained > _DRAIN_EVERY

    async def drain(self) -> None:
        self._undrained = 0
        self.flush()
        await self._client.drain()

    def flush(self) -> None:
        if self._waiting and self._kind:
            text, self._waiting = "".join(self._waiting), []
            self._send(ChatEvent(conversation_id=self._conversation_id, type=self._kind, text=text))

    def warn(self, kind: str, message: str) -> None:
        """The prompt is rebuilt for every round, and the same trouble is told once."""
        if (warning := WarningEvent(kind=kind, message=message)) not in self.warnings:
            self.warnings.append(warning)
            self._send(ChatEvent(conversation_id=self._conversation_id, type="warning", kind=kind, message=message))

    def tool_call(self, call: ToolCall) -> None:
        fields = {"id": call.id, "name": call.name, "arguments": call.arguments}
        self._send(ChatEvent.model_validate({"conversation_id": self._conversation_id, "type": "toolCall", **fields}))

    def tool_result(self, call: ToolCall, result: ToolResult) -> None:
        fields = {"id": call.id, "is_error": result.is_error, "text": result.text}
        self._send(ChatEvent.model_validate({"conversation_id": self._conversation_id, "type": "toolResult", **fields}))

    def _send(self, event: ChatEvent) -> None:
        self.flush()
        self._client.notify("chatEvent", event)
