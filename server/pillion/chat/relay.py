"""Sends a turn's events to the client, merging the deltas that arrive together."""

import asyncio
from collections.abc import Iterable
from typing import Any, Literal

from pillion.core.client import Client
from pillion.core.turn import Notice
from pillion_protocol.dialog import Delta
from pillion_protocol.events import TurnEvent, TurnText, TurnWarning

# How much text may pile up before the turn checks that the client is still reading.
_DRAIN_EVERY = 64 * 1024


class EventRelay:
    def __init__(self, client: Client, conversation_id: str, turn_id: str) -> None:
        self._client = client
        self._ids = {"conversation_id": conversation_id, "turn_id": turn_id}
        self._kind: Literal["text", "reasoning"] | None = None
        self._waiting: list[str] = []
        self._undrained = 0
        self._told: set[Notice] = set()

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
            self.send(TurnText, type=self._kind, text=text)

    def warn(self, kind: str, message: str) -> None:
        """Every request of a turn meets the same trouble, which is told once."""
        if (notice := Notice(kind, message)) not in self._told:
            self._told.add(notice)
            self.send(TurnWarning, kind=kind, message=message)

    def warn_of(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.warn(*notice)

    def send(self, event: type[TurnEvent], /, **fields: Any) -> None:
        self.flush()
        self._client.notify("chatEvent", event(**self._ids, **fields))
