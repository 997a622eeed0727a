"""Which dialogs this replica takes on, and how it lets go of them."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator

from pillion.backend.settings import BackendTable
from pillion.core.errors import HttpRefusal
from pillion.core.language import tr
from pillion.hosts.backend.event_stream import EventStream
from pillion_protocol.dialog import ErrorEvent


class Admission:
    def __init__(self) -> None:
        self.draining = False
        self.streams: set[EventStream] = set()
        self._by_user: Counter[str] = Counter()

    def check_open(self) -> None:
        if self.draining:
            raise HttpRefusal(503, "draining", tr("The backend is shutting down."))

    @contextlib.contextmanager
    def admit(self, user: str, stream: EventStream, limits: BackendTable) -> Iterator[None]:
        """Taken before the body is read, so that uploads count against the limits too."""
        self.check_open()
        if self._by_user[user] >= (limit := limits.streams_allowed(user)):
            message = tr("You have {limit} dialogs open, which is the limit.", limit=limit)
            raise HttpRefusal(429, "busy", message)
        if len(self.streams) >= limits.max_streams:
            raise HttpRefusal(503, "busy", tr("The backend has all the dialogs that it can hold."))
        self._by_user[user] += 1
        self.streams.add(stream)
        try:
            yield
        finally:
            self.streams.discard(stream)
            self._by_user[user] -= 1
            if not self._by_user[user]:
                del self._by_user[user]

    async def wait_until_idle(self) -> None:
        while self.streams:  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    def interrupt(self) -> None:
        message = "The backend shut down before the reply was complete."
        for stream in self.streams:
            stream.end(ErrorEvent(kind="streamInterrupted", message=message))
