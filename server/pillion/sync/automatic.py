"""When automatic sync runs, and how the open editors hear of what it runs into."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from pillion.core.client import Client
from pillion.core.errors import PillionError
from pillion.core.language import speaking, system_locale
from pillion.core.logs import log_crash

POLL_SECONDS = 30
# An editor that saves by emptying the file and writing it again has finished by then.
_SETTLE_SECONDS = 1
_FIRST_RETRY_SECONDS = 2
# Worded anew for each client, in its language.
Notice = Callable[[], str]


class SyncListener(Protocol):
    client: Client
    locale: str | None


class AutomaticSync:
    def __init__(self, fingerprint: Callable[[], object], sync: Callable[[list[Notice]], Awaitable[None]]) -> None:
        self._fingerprint = fingerprint
        self._sync = sync
        self._task: asyncio.Task[None] | None = None
        self._seen: object = None
        self._due = 0.0
        self._retry_seconds: float = _FIRST_RETRY_SECONDS

    def tick(self, listeners: Sequence[SyncListener]) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._look(listeners))

    async def _look(self, listeners: Sequence[SyncListener]) -> None:
        notices: list[Notice] = []
        wait = self._retry_seconds
        try:
            if (seen := await asyncio.to_thread(self._fingerprint)) != self._seen:
                self._seen, self._due = seen, time.monotonic() + _SETTLE_SECONDS
            if time.monotonic() < self._due:
                return
            self._retry_seconds = min(POLL_SECONDS, wait * 2)
            with speaking((listeners[-1].locale if listeners else None) or system_locale()):
                await self._sync(notices)
            wait, self._retry_seconds = POLL_SECONDS, _FIRST_RETRY_SECONDS
        except PillionError:
            # The state tells the user.
            pass
        except Exception as error:
            log_crash("Automatic sync", error)
        # Machines that lost the backend together should not all come back together.
        self._due = time.monotonic() + wait * random.uniform(0.8, 1)
        for listener in listeners:
            with speaking(listener.locale):
                for notice in notices:
                    listener.client.show_warning(notice())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
