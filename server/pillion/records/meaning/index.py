"""Keeps the records' vectors up to date, behind the writes. Nothing heavy is loaded until the user has asked for it."""

import contextlib
import logging
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pillion.core.errors import Busy, NotConfigured, PillionError
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.llama import has_runtime
from pillion.records.file import Progress
from pillion.records.meaning.model import NAME, Embedder, fetch, model_path
from pillion.records.meaning.passages import cut, passages
from pillion.records.queries import Where
from pillion.records.related import Nearness
from pillion.records.store import RecordStore

if TYPE_CHECKING:
    from pillion.records.meaning.vectors import Matrix

_LOCK = "records-vectors"
_RECORDS_AT_ONCE, _PASSAGES_AT_ONCE = 32, 8
# A question waits for a backlog of this size, for this long.
_SMALL_BACKLOG, _BRIEF_SECONDS = 200, 10
_log = logging.getLogger(__name__)


class IndexState(NamedTuple):
    is_on: bool
    records: int
    waiting: int


def is_on(store: RecordStore) -> bool:
    return bool(store.value("SELECT 1 FROM embedding_model WHERE name = ?", NAME))


def state_of(store: RecordStore) -> IndexState:
    with store.reading():
        return IndexState(is_on(store), *(store.value(f"SELECT count(*) FROM {t}") for t in ("entries", "unembedded")))


def switch(store: RecordStore, *, on: bool) -> None:
    with store.writing():
        if on and is_on(store):
            return
        for table in ("embedding_model", "vectors", "unembedded"):
            store.run(f"DELETE FROM {table}")
        if on:
            store.run("INSERT INTO embedding_model VALUES (?)", NAME)
            store.run("INSERT INTO unembedded SELECT key FROM entries")


def require_runtime() -> None:
    if not has_runtime():
        raise NotConfigured(tr("The embedding model has no build for this platform. Search by words still works."))


class MeaningIndex:
    def __init__(self, home: Home, open_store: Callable[[], contextlib.AbstractContextManager[RecordStore]]) -> None:
        self._home, self._open_store, self._path = home, open_store, model_path(home)
        self._embedder = Embedder(self._path)
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._has_news = self._is_closed = False
        # Why the model last failed, for people.
        self.problem: str | None = None

    @property
    def has_model(self) -> bool:
        return self._path.exists()

    def fetch_model(self, progress: Progress) -> None:
        fetch(self._path, progress)

    @cached_property
    def _matrix(self) -> "Matrix":
        from pillion.records.meaning.vectors import Matrix

        return Matrix()

    def nearness(self, store: RecordStore, question: str, where: Where, count: int) -> Nearness | None:
        if not (self.has_model and is_on(store)):
            return None
        try:
            [vector] = self._embed([next(cut(question))])
        except NotConfigured:
            return None
        return self._matrix.nearness(store, vector, where, count)

    def _embed(self, texts: list[str]) -> list[bytes]:
        try:
            vectors, self.problem = self._embedder.embed(texts), None
        except NotConfigured as error:
            self.problem = str(error)
            raise
        return vectors

    def index_all(self, progress: Progress = lambda share: None, *, wait: float = 600) -> None:
        """It can be stopped at any point, by an error from `progress` too, and goes on from there the next time."""
        done = 0
        while not self._is_closed:
            with self._open_store() as store:
                if not (waiting := state_of(store).waiting):
                    return
                progress(done / (done + waiting))
                with self._home.lock(_LOCK, wait):
                    done += self._index_some(store)

    def _index_some(self, store: RecordStore) -> int:
        with store.reading():
            newest = store.run("SELECT key FROM unembedded ORDER BY key DESC LIMIT ?", _RECORDS_AT_ONCE).fetchall()
            batch = {key: _passages_at(store, key) for (key,) in newest}
        texts = list({text for own in batch.values() for text in own})
        vectors: dict[str, bytes] = {}
        for start in range(0, len(texts), _PASSAGES_AT_ONCE):
            if self._is_closed:
                return 0
            some = texts[start : start + _PASSAGES_AT_ONCE]
            vectors.update(zip(some, self._embed(some), strict=True))
        with store.writing():
            for key, own in batch.items():
                # The record may have been changed or erased meanwhile.
                if _passages_at(store, key) == own and store.run("DELETE FROM unembedded WHERE key = ?", key).rowcount:
                    rows = [(key, vectors[text]) for text in own]
                    store.connection.executemany("INSERT INTO vectors (key, vector) VALUES (?, ?)", rows)
        return len(batch)

    def catch_up(self) -> threading.Thread | None:
        """Index in the background whatever waits. It returns at once."""
        with self._lock:
            self._has_news = True
            if not (self._worker or self._is_closed) and self.has_model:
                self._worker = threading.Thread(target=self._work, name="records-index", daemon=True)
                self._worker.start()
            return self._worker

    def catch_up_briefly(self) -> None:
        if not self.has_model:
            return
        with self._open_store() as store:
            waiting = state_of(store).waiting
        if waiting and (worker := self.catch_up()) and waiting <= _SMALL_BACKLOG:
            worker.join(_BRIEF_SECONDS)

    def _work(self) -> None:
        while self._take_news():
            try:
                # Another process that holds the lock is at the same work.
                with contextlib.suppress(Busy):
                    self.index_all(wait=0)
            except PillionError as error:
                _log.warning("Records could not be indexed by meaning: %s", error.kind)

    def _take_news(self) -> bool:
        with self._lock:
            has_news, self._has_news = self._has_news, False
            if not has_news:
                self._worker = None
            return has_news

    def close(self) -> None:
        self._is_closed = True
        if worker := self._worker:
            worker.join()
        self._embedder.close()


def _passages_at(store: RecordStore, key: int) -> list[str]:
    return passages(record) if (record := store.by_key(key)) else []
