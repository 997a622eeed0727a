"""Gets audit entries to stderr at once and to the database in batches, so that no dialog waits for a commit."""

import asyncio
import contextlib
import json
import logging

from pillion.backend.audit import AuditEntry, AuditTrail
from pillion.backend.settings import backend_settings
from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.core.logs import log_crash

MAX_WAITING = 50_000
_BATCH, _GATHER_SECONDS, _RETRY_SECONDS, _EXPIRY_SECONDS = 1000, 0.05, 1, 3600

log, audit_log = logging.getLogger(__name__), logging.getLogger("pillion.audit")


class AuditWriter:
    def __init__(self, home: Home, trail: AuditTrail) -> None:
        self._home = home
        self._trail = trail
        self.waiting: list[AuditEntry] = []
        self.dropped = 0
        self._has_work = asyncio.Event()
        self._closing = False
        self._writer = asyncio.create_task(self._write())
        self._expirer = asyncio.create_task(self._expire())

    def record(self, entry: AuditEntry) -> None:
        audit_log.info(json.dumps(entry.model_dump()))
        if len(self.waiting) < MAX_WAITING:
            self.waiting.append(entry)
            self._has_work.set()
        else:
            self.dropped += 1

    async def _write(self) -> None:
        while self.waiting or not self._closing:
            await self._has_work.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            if batch := self.waiting[:_BATCH]:
                try:
                    await asyncio.to_thread(self._trail.append, batch)
                except PillionError as error:
                    log.warning("%d audit entries are not stored yet. %s", len(self.waiting), error)
                    if self._closing:
                        return
                    await asyncio.sleep(_RETRY_SECONDS)
                    continue
                except Exception as error:
                    log_crash("Storing audit entries", error)
                    self.dropped += len(batch)
                del self.waiting[: len(batch)]
            if not self.waiting:
                self._has_work.clear()

    async def _expire(self) -> None:
        while True:
            try:
                days = (await asyncio.to_thread(backend_settings, self._home)).audit_retention_days
                while days and await asyncio.to_thread(self._trail.expire, days):
                    pass
            except PillionError as error:
                log.warning("Old audit entries were not deleted. %s", error)
            await asyncio.sleep(_EXPIRY_SECONDS)

    async def close(self) -> None:
        self._closing = True
        self._has_work.set()
        self._expirer.cancel()
        await self._writer
        with contextlib.suppress(asyncio.CancelledError):
            await self._expirer
