"""Runs the database's work on threads of its own, so that neither a long search nor a lock holds up a chat."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pillion.core.errors import Unreadable
from pillion.records.file import recognise
from pillion.records.settings import Options
from pillion.records.store import Store

T = TypeVar("T")
READERS = 3


def _identity(path: Path) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Workers:
    def __init__(self) -> None:
        # Writes queue up here in the order of their calls, and never take a reader's place while they wait.
        self._writer = ThreadPoolExecutor(1, "records-write")
        self._readers = ThreadPoolExecutor(READERS, "records-read")
        self._lock = threading.Lock()
        self._idle: list[Store] = []
        # The file that the idle stores have open, and whether damage has been met in it.
        self._file: object = None
        self._damaged = False

    async def run(self, options: Options, work: Callable[[Store], T], *, writes: bool) -> T:
        threads = self._writer if writes else self._readers
        # The context carries the client's language.
        return await asyncio.wrap_future(
            threads.submit(contextvars.copy_context().run, self._with_store, options, work)
        )

    def _with_store(self, options: Options, work: Callable[[Store], T]) -> T:
        store, file = self._take(options)
        try:
            return work(store)
        except Unreadable:
            self._damaged = True
            raise
        finally:
            with self._lock:
                if file == self._file:
                    self._idle.append(store)
                else:
                    store.close()

    def _take(self, options: Options) -> tuple[Store, object]:
        """The path may have been set to another file, or the file moved away or replaced, since the last call."""
        with self._lock:
            file = _identity(options.path)
            if self._damaged and file == self._file:
                recognise(options.path, checked_bytes=float("inf"))
            if self._damaged or not file or file != self._file:
                self._close_idle()
                recognise(options.path)
                self._damaged = False
            store = self._idle.pop() if self._idle else Store(options)
            store.options, self._file = options, _identity(options.path)
            return store, self._file

    def _close_idle(self) -> None:
        self._file = None
        while self._idle:
            self._idle.pop().close()

    async def close(self) -> None:
        def finish() -> None:
            for threads in (self._readers, self._writer):
                threads.shutdown(cancel_futures=True)
            self._close_idle()

        await asyncio.to_thread(finish)
