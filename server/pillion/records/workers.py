"""Runs the database's work on threads of its own, so that neither a long search nor a lock holds up a chat."""

import asyncio
import contextlib
import contextvars
import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pillion.core.database import Database
from pillion.core.errors import Unreadable
from pillion.core.files import ensure_private_file
from pillion.core.home import Home
from pillion.records.file import check_not_away, open_database, recognise, remember_place
from pillion.records.settings import Options
from pillion.records.store import RecordStore, borrowed_store

T = TypeVar("T")
READERS = 3


class Workers:
    def __init__(self) -> None:
        # Writes queue up here in the order of their calls, and never take a reader's place while they wait.
        self._writer = ThreadPoolExecutor(1, "records-write")
        self._readers = ThreadPoolExecutor(READERS, "records-read")
        self._lock = threading.Lock()
        self._database: Database | None = None
        # The file that was recognised, and whether damage has been met in it since.
        self._file: object = None
        self._damaged = False

    async def run(self, options: Options, work: Callable[[RecordStore], T], *, writes: bool) -> T:
        threads = self._writer if writes else self._readers
        # The context carries the client's language.
        return await asyncio.wrap_future(
            threads.submit(contextvars.copy_context().run, self._with_store, options, work)
        )

    def _with_store(self, options: Options, work: Callable[[RecordStore], T]) -> T:
        with self.store(options) as store:
            return work(store)

    @contextlib.contextmanager
    def store(self, options: Options) -> Iterator[RecordStore]:
        database = self._recognised(options.home, options.path)
        try:
            with borrowed_store(options, database) as store:
                yield store
        except Unreadable:
            self._damaged = True
            raise

    def _recognised(self, home: Home, path: Path) -> Database:
        """The path may have been set to another file, or the file moved away or replaced, since the last call."""
        with self._lock:
            file = os.path.exists(path) and (path, os.stat(path).st_ino)
            if self._damaged and file == self._file:
                recognise(path, checked_bytes=math.inf)
            if not (self._database and file and file == self._file):
                self._close_idle()
                check_not_away(home, path)
                recognise(path)
                self._database = open_database(path)
                self._file = (path, os.stat(ensure_private_file(self._database.path)).st_ino)
                remember_place(home, path)
            self._damaged = False
            return self._database

    def _close_idle(self) -> None:
        if self._database:
            self._database.close()

    async def close(self) -> None:
        def finish() -> None:
            for threads in (self._readers, self._writer):
                threads.shutdown(cancel_futures=True)
            self._close_idle()

        await asyncio.to_thread(finish)
