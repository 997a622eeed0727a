"""The vectors of all passages as one matrix, for an exact search.

They are stored in the records' own file, so a record and its vectors go in one transaction. `vectors` has a row for
each passage, under a number that is never used again, and `unembedded` lists the records that have none yet.
"""

import json
import threading
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from pillion.records.meaning.model import DIMENSIONS, SCALE
from pillion.records.queries import Where
from pillion.records.related import Nearness
from pillion.records.store import RecordStore

_ROWS_AT_ONCE = 2048


def _integers(store: RecordStore, statement: str, *values: object) -> NDArray[np.int64]:
    return np.array(json.loads(store.value(statement, *values)), np.int64)


class Matrix:
    """A copy in memory, which reads from the file only what has changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: object = None
        self._clear()

    def _clear(self) -> None:
        self._numbers = self._keys = np.empty(0, np.int64)
        self._rows = np.empty((0, DIMENSIONS), np.int8)

    def _refresh(self, store: RecordStore) -> None:
        if store.database is not self._database:
            self._database = store.database
            self._clear()
        last = int(self._numbers[-1]) if len(self._numbers) else 0
        added = store.run("SELECT number, key, vector FROM vectors WHERE number > ? ORDER BY number", last)
        parts = [(self._numbers, self._keys, self._rows)]
        while batch := added.fetchmany(_ROWS_AT_ONCE):
            numbers, keys, vectors = zip(*batch, strict=True)
            parts.append(
                (np.array(numbers), np.array(keys), np.frombuffer(b"".join(vectors), np.int8).reshape(-1, DIMENSIONS))
            )
        if len(parts) > 1:
            self._numbers, self._keys, self._rows = map(np.concatenate, zip(*parts, strict=True))
        if store.value("SELECT count(*) FROM vectors WHERE number <= ?", last) != len(parts[0][0]):
            self._drop_removed(store)

    def _drop_removed(self, store: RecordStore) -> None:
        # Another thread may have read a later state of the file than this one sees.
        newest = store.value("SELECT seq FROM sqlite_sequence WHERE name = 'vectors'") or 0
        stored = _integers(store, "SELECT json_group_array(number) FROM vectors")
        kept = np.isin(self._numbers, stored) | (self._numbers > newest)
        self._numbers, self._keys, self._rows = self._numbers[kept], self._keys[kept], self._rows[kept]

    def nearness(self, store: RecordStore, question: bytes, where: Where, count: int) -> Nearness:
        """A record is as near as its nearest passage."""
        with self._lock:
            self._refresh(store)
            keys, rows = self._keys, self._rows
        asked = np.frombuffer(question, np.int8).astype(np.float32) / SCALE**2
        cosines = np.einsum("ij,j->i", rows, asked, dtype=np.float32)
        if where != Where():
            allowed = _integers(store, f"SELECT json_group_array(key) FROM entries e WHERE {where.sql}", *where.values)
            inside = np.isin(keys, allowed)
            keys, cosines = keys[inside], cosines[inside]

        def of(wanted: Collection[int]) -> dict[int, float]:
            among = np.flatnonzero(np.isin(keys, list(wanted)))
            rising = among[np.argsort(cosines[among])]
            return dict(zip(keys[rising].tolist(), cosines[rising].tolist(), strict=True))

        return Nearness(list(dict.fromkeys(keys[np.argsort(-cosines)[: count * 4]].tolist()))[:count], of)
