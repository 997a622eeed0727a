"""SQLite files that several processes share, with append-only migrations for each subject."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pillion.core.errors import Busy, PillionError, Unreadable, WriteFailed
from pillion.core.files import ensure_private_file, unreadable
from pillion.core.language import tr

BUSY_SECONDS = 15.0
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


class Database:
    """For any thread but the event loop's. Each use borrows a connection, so no reader queues behind a writer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._in_use = threading.local()

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Inside a transaction, that transaction's."""
        if connection := getattr(self._in_use, "connection", None):
            yield connection
            return
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = connect(self.path)
            # The system caches the file anyway, and SQLite's own 2 MiB would stay resident.
            connection.execute("PRAGMA cache_size = -128")
        self._in_use.connection = connection
        try:
            with translated(self.path):
                yield connection
        finally:
            self._in_use.connection = None
            self._idle.append(connection)

    def rows(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._connection() as connection:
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
        with self._connection() as connection:
            connection.execute("PRAGMA synchronous = FULL" if durable else "PRAGMA synchronous = NORMAL")
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def migrate(self, subject: str, migrations: Migrations) -> None:
        if self._version(subject) == len(migrations):
            return
        with self.transaction(durable=False) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS versions (subject TEXT PRIMARY KEY, version INT NOT NULL)")
            version = self._version(subject)
            if version > len(migrations):
                raise Unreadable(
                    tr("{path} was written by a newer Pillion. Upgrade Pillion to open it.", path=self.path)
                )
            for migration in migrations[version:]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute("INSERT OR REPLACE INTO versions VALUES (?, ?)", (subject, len(migrations)))

    def _version(self, subject: str) -> int:
        if not self.value("SELECT 1 FROM sqlite_schema WHERE name = 'versions'"):
            return 0
        return self.value("SELECT version FROM versions WHERE subject = ?", subject) or 0

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
