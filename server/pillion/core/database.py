"""SQLite files that several processes share, with append-only migrations for each subject."""

import contextlib
import itertools
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pillion.core.errors import Busy, PillionError, Unreadable, WriteFailed
from pillion.core.files import ensure_private_file, unreadable
from pillion.core.language import tr

BUSY_SECONDS = 15.0
_ERASING_SECONDS = 1.0
# Each migration is a list of statements. Released ones never change.
Migrations = Sequence[Sequence[str]]


def connect(path: Path) -> sqlite3.Connection:
    """A connection with explicit transactions, in WAL mode. The caller keeps it to one thread at a time."""
    ensure_private_file(path)
    with translated(path):
        connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            _enter_wal(connection)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            # On macOS a plain fsync leaves the data in the drive's cache.
            connection.execute("PRAGMA fullfsync = ON")
        except BaseException:
            connection.close()
            raise
    return connection


def _enter_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this switch when two processes make it at once."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _translate(path: Path, error: sqlite3.Error) -> PillionError | None:
    match _primary_code(error):
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return Busy(tr("Another process keeps {path} locked. Try again.", path=path))
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            advice = tr("restore a backup, or move it away to start afresh")
            return unreadable(path, f"{error}; {advice}")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return WriteFailed(tr("Cannot write {path}: {error}.", path=path, error=error))
    return None


@contextlib.contextmanager
def translated(path: Path) -> Iterator[None]:
    """Turn faults of the file or the disk into Pillion's errors. Faults of a statement pass through."""
    try:
        yield
    except sqlite3.Error as error:
        raise (_translate(path, error) or error) from None


def _small_cache(connection: sqlite3.Connection) -> None:
    # The system caches the file anyway, and SQLite's own 2 MiB would stay resident.
    connection.execute("PRAGMA cache_size = -128")


def migrate(
    connection: sqlite3.Connection,
    path: Path,
    migrations: Migrations,
    subject: str | None = None,
    before: Callable[[int], object] | None = None,
) -> None:
    """A file with no subjects keeps its version in `user_version`. `before` gets the old one, under the write lock."""

    def version() -> int:
        if subject is None:
            return int(connection.execute("PRAGMA user_version").fetchone()[0])
        if not connection.execute("SELECT 1 FROM sqlite_schema WHERE name = 'versions'").fetchone():
            return 0
        return int(
            connection.execute("SELECT total(version) FROM versions WHERE subject = ?", (subject,)).fetchone()[0]
        )

    if version() == len(migrations):
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        if (old := version()) > len(migrations):
            raise Unreadable(tr("{path} was written by a newer Pillion. Upgrade Pillion to open it.", path=path))
        if before and old < len(migrations):
            before(old)
        for statement in itertools.chain.from_iterable(migrations[old:]):
            connection.execute(statement)
        if subject is None:
            connection.execute(f"PRAGMA user_version = {len(migrations)}")
        else:
            connection.execute("CREATE TABLE IF NOT EXISTS versions (subject TEXT PRIMARY KEY, version INT NOT NULL)")
            connection.execute("INSERT OR REPLACE INTO versions VALUES (?, ?)", (subject, len(migrations)))


class Database:
    """For any thread but the event loop's. Each use borrows a connection, so no reader queues behind a writer."""

    def __init__(self, path: Path, prepare: Callable[[sqlite3.Connection], object] = _small_cache) -> None:
        """`prepare` is given each new connection."""
        self.path = path
        self._prepare = prepare
        self._idle: list[tuple[sqlite3.Connection, object]] = []
        self._in_use = threading.local()
        self._erasure_mark = path.with_name(f"{path.name}-erasing")

    def _identity(self) -> object:
        try:
            status = os.stat(self.path)
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _borrow(self) -> tuple[sqlite3.Connection, object]:
        with contextlib.suppress(IndexError):
            # The file may have been moved away, or replaced by a backup.
            while (idle := self._idle.pop())[1] != self._identity():
                idle[0].close()
            return idle
        connection = connect(self.path)
        try:
            with translated(self.path):
                self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        return connection, self._identity()

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Inside another use on this thread, that use's."""
        if connection := getattr(self._in_use, "connection", None):
            yield connection
            return
        borrowed = self._borrow()
        self._in_use.connection = borrowed[0]
        try:
            with translated(self.path):
                yield borrowed[0]
        finally:
            self._in_use.connection = None
            self._idle.append(borrowed)

    def rows(self, statement: str, *values: object) -> list[Any]:
        try:
            with self.connection() as connection:
                return connection.execute(statement, values).fetchall()
        except WriteFailed:
            log = self.path.with_name(f"{self.path.name}-wal")
            if not os.path.isfile(self.path) or (log.exists() and log.stat().st_size):
                raise
        # Even a reader must create the log's index, which a full or read-only disk refuses. With no log beside it
        # the file is whole, and `immutable` is SQLite's own way to read it there.
        read_only = f"{self.path.as_uri()}?immutable=1"
        with translated(self.path), contextlib.closing(sqlite3.connect(read_only, uri=True)) as connection:
            return connection.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(statement, *values)
        return found[0][0] if found else None

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """Without `durable` it survives a killed process, but maybe not a power cut."""
        with self.connection() as connection:
            connection.execute("PRAGMA synchronous = FULL" if durable else "PRAGMA synchronous = NORMAL")
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def migrate(self, subject: str, migrations: Migrations) -> None:
        known = self.value("SELECT 1 FROM sqlite_schema WHERE name = 'versions'")
        # Through `value`, which can read on a full disk too.
        if not known or self.value("SELECT version FROM versions WHERE subject = ?", subject) != len(migrations):
            with self.connection() as connection:
                connection.execute("PRAGMA synchronous = NORMAL")
                migrate(connection, self.path, migrations, subject)

    def erase_deleted(self) -> bool:
        """After a deletion, whose text the write-ahead log still holds. False if a reader is in the way for now."""
        ensure_private_file(self._erasure_mark)
        deadline = time.monotonic() + _ERASING_SECONDS
        while not (done := self.finish_erasing()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return done

    def finish_erasing(self) -> bool:
        """Takes up an erasure that had to wait, of any process. It never waits, since writers would wait behind it."""
        if not self._erasure_mark.exists():
            return True
        with self.connection() as connection:
            connection.execute("PRAGMA busy_timeout = 0")
            try:
                is_blocked = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")
        if not is_blocked:
            self._erasure_mark.unlink(missing_ok=True)
        return not is_blocked

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()


@contextlib.contextmanager
def opened(path: Path, subject: str, migrations: Migrations) -> Iterator[Database]:
    """For a file that is used now and then, and may be deleted in between."""
    with contextlib.closing(Database(path)) as database:
        database.migrate(subject, migrations)
        yield database
