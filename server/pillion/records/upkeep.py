"""Backing the file up, and erasing what was deleted from every corner of it."""

import contextlib
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pillion.core.errors import Busy, Conflict, PillionError
from pillion.core.files import write_failed
from pillion.core.language import tr
from pillion.records import changes, history, index
from pillion.records.file import Progress, backup_path, copies_from_upgrades, copy_database
from pillion.records.kinds import Kind
from pillion.records.store import RecordStore

IMPORT_LOCK = "records-import"
_SWEEP_STEP = 2000
_TRIES_TO_ERASE = 10
# SQLite's waiting writers look again after 100 ms at most.
TURN_FOR_OTHERS_SECONDS = 0.11


def back_up(store: RecordStore, target: Path | None, progress: Progress) -> Path:
    target = target or backup_path(store.options.path, "backup")
    if target.is_dir():
        target /= backup_path(store.options.path, "backup").name
    if os.path.lexists(target):
        raise Conflict(tr("{target} exists already. Choose a new name.", target=target))
    # In one read transaction, or each write by another process would start the copy again.
    with store.reading():
        copy_database(store.connection, target, progress)
    return target


def purge(store: RecordStore, target: tuple[Kind, str] | None, progress: Progress) -> int:
    """Erase one record with its past, or the past of all records. Gives the number of versions erased."""
    with store.writing():
        erased = history.forget(store, target)
        if target and (record := store.find(*target) if erased else store.get(*target)):
            changes.delete(store, record, permanent=True)
            erased += 1
    erase_remains(store, progress)
    return erased


def erase_remains(store: RecordStore, progress: Progress = lambda share: None) -> None:
    """Deleted rows are overwritten as they go, but their words stay in the indexes, and old pages in the WAL."""
    for copy in copies_from_upgrades(store.options.path):
        try:
            copy.unlink(missing_ok=True)
        except OSError as error:
            raise write_failed(copy, error) from None
    if store.value("SELECT 1 FROM imports"):
        # An import that holds its lock is still running.
        with contextlib.suppress(Busy), store.options.home.lock(IMPORT_LOCK, wait=0):
            sweep_imports(store)
    for done, table in enumerate(index.TABLES, 1):
        for step in itertools.count():
            with _taking_turns(store):
                has_more = index.merge_step(store.connection, table, is_first=not step)
            if not has_more:
                break
        progress(done / (len(index.TABLES) + 1))
    if not any(store.database.erase_deleted() for _ in range(_TRIES_TO_ERASE)):
        raise Busy(tr("Another process is reading the records, so old pages are still in the write-ahead log."))


def erase_after_delete(store: RecordStore) -> str | None:
    """The delete has been committed, so trouble here is a remark on it and no failure."""
    try:
        erase_remains(store)
    except PillionError as error:
        return f"Traces of it remain in the file until `pillion records purge` is run. {error}"
    return None


def sweep_imports(store: RecordStore) -> None:
    """Remove the index rows of imports that failed or were killed. The caller holds IMPORT_LOCK."""
    with store.writing():
        # Another home may share the file but not the lock. Its import sees this mark, and stops.
        store.run("UPDATE imports SET abandoned = 1")
        abandoned = store.run("SELECT first_key, last_key FROM imports").fetchall()
    for first_key, last_key in abandoned:
        for start in range(first_key, last_key + 1, _SWEEP_STEP):
            with _taking_turns(store):
                index.remove(store.connection, start, min(start + _SWEEP_STEP - 1, last_key))
        with store.writing():
            store.run("DELETE FROM imports WHERE first_key = ?", first_key)


@contextlib.contextmanager
def _taking_turns(store: RecordStore) -> Iterator[None]:
    """One of a series of write transactions. The pause after it lets other processes in."""
    started = time.monotonic()
    with store.writing():
        yield
    time.sleep(min(TURN_FOR_OTHERS_SECONDS, time.monotonic() - started))
