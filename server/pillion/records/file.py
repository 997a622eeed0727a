"""Opens personal.db, but only after it has been recognised as Pillion's own, whole, and not from a newer version."""

import contextlib
import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.database import connect, translated
from pillion.core.errors import Unreadable
from pillion.core.files import create_private_file, draft_beside, not_regular, read_failed, unreadable
from pillion.core.language import tr
from pillion.records import schema

DSH_APPLICATION_ID, DSH_VERSION = 0x50455253, 4
SQLITE_HEADER = b"SQLite format 3\0"
# Checking every page of a larger file would delay the first answer. Its damage is reported when it is met.
CHECKED_WHOLE_BYTES = 8 * 1024 * 1024
# The last step of a huge import holds the lock for some seconds, and a write should outlast that.
_WAIT_FOR_WRITERS_MS = 60_000
_SMALLEST_PAGE = 512
_BACKUP_STEP_PAGES = 4096

Progress = Callable[[float], None]


class Stamp(NamedTuple):
    application_id: int
    version: int
    tables: int


def read_stamp(connection: sqlite3.Connection) -> Stamp:
    everything = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    return Stamp(*connection.execute(everything).fetchone())


@contextlib.contextmanager
def looking_at(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that changes no byte of the file and leaves no new file beside it."""
    real = Path(os.path.realpath(path))
    # Only `immutable` keeps SQLite from making a WAL, but it would not see one that is there.
    mode = "mode=ro" if os.path.exists(f"{real}-wal") else "immutable=1"
    # SQLite takes no host in a URI, so a Windows share is written as a path.
    uri = real.as_uri().replace("file://", "file:////", 1) if real.drive.startswith("\\\\") else real.as_uri()
    try:
        with contextlib.closing(sqlite3.connect(f"{uri}?{mode}", uri=True, isolation_level=None)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise _damaged(path, str(error)) from None


def _damaged(path: Path, fault: str) -> Unreadable:
    return unreadable(
        path,
        tr(
            "it is corrupt or cannot be opened ({fault}), and was left as it is. Restore a backup, or move it away",
            fault=fault,
        ),
    )


def check_stamp(path: Path, stamp: Stamp) -> None:
    if stamp.application_id == DSH_APPLICATION_ID:
        raise unreadable(
            path,
            tr(
                "it is a dsh-personal database. Move it away, or set records.database_path to a new file; then "
                "bring its records over with `pillion records import FILE`"
            ),
        )
    if stamp.application_id != schema.APPLICATION_ID and any(stamp):
        raise unreadable(
            path, tr("it is another program's database, not Pillion's. Move it away, or change records.database_path")
        )
    if stamp.version > len(schema.MIGRATIONS):
        raise unreadable(
            path,
            tr(
                "a newer Pillion wrote it (schema version {version}). Upgrade Pillion to open it", version=stamp.version
            ),
        )


def recognise(path: Path, checked_bytes: float = CHECKED_WHOLE_BYTES) -> None:
    """Raises Unreadable unless the file is missing, empty, or one that this version may write to."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise read_failed(path, error) from None
    if not stat.S_ISREG(status.st_mode):
        raise not_regular(path)
    if 0 < status.st_size < _SMALLEST_PAGE:
        raise _damaged(path, "file is not a database")
    # The look takes no lock, so another process's checkpoint can make a sound file seem torn for a moment.
    for _ in range(2):
        with contextlib.suppress(Unreadable):
            return _inspect(path, every_page=status.st_size <= checked_bytes)
        time.sleep(0.03)
    return _inspect(path, every_page=status.st_size <= checked_bytes)


def _inspect(path: Path, *, every_page: bool) -> None:
    with looking_at(path) as connection:
        check_stamp(path, read_stamp(connection))
        if every_page and connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise _damaged(path, "database disk image is malformed")


def open_database(path: Path) -> sqlite3.Connection:
    """Call `recognise` first."""
    connection = connect(Path(os.path.realpath(path)))
    try:
        with translated(path):
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute(f"PRAGMA busy_timeout = {_WAIT_FOR_WRITERS_MS}")
            connection.execute(f"PRAGMA journal_size_limit = {16 * 1024 * 1024}")
            connection.create_function("casefold", 1, str.casefold, deterministic=True)
            if read_stamp(connection).version < len(schema.MIGRATIONS):
                _migrate(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        check_stamp(path, stamp := read_stamp(connection))
        if stamp.tables and stamp.version < len(schema.MIGRATIONS):
            # A connection cannot be copied while it writes, and its lock keeps what the second one sees still.
            with contextlib.closing(connect(path)) as reader:
                copy_database(reader, backup_path(path, f"schema{stamp.version}"))
        for migration in schema.MIGRATIONS[stamp.version :]:
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")


def backup_path(path: Path, label: str) -> Path:
    return path.parent / "backups" / f"{path.stem}.{timestamp().replace(':', '')}.{label}.db"


def copy_database(source: sqlite3.Connection, target: Path, progress: Progress = lambda share: None) -> None:
    """Write one whole, private file under a new name, or nothing."""
    with draft_beside(target, target) as draft:
        create_private_file(draft)
        with translated(target), contextlib.closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            source.backup(copy, pages=_BACKUP_STEP_PAGES, progress=lambda _, left, total: progress(1 - left / total))
            copy.execute("PRAGMA journal_mode = DELETE")
        os.replace(draft, target)


def is_part_of(database: Path, path: Path) -> bool:
    """Whether the path is the database or a file that SQLite keeps beside it."""
    real = os.path.realpath(database)
    if os.path.realpath(path) in (real + ending for ending in ("", "-wal", "-shm", "-journal")):
        return True
    return path.exists() and database.exists() and path.samefile(database)
