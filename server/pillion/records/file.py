"""Opens personal.db, but only after it has been recognised as Pillion's own, whole, and not from a newer version."""

import contextlib
import glob
import os
import sqlite3
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.database import Database, connect, migrate, translated
from pillion.core.edited_files import check_reachable
from pillion.core.errors import Busy, Unreadable
from pillion.core.files import create_private_file, dangling_link, draft_beside, not_regular, read_failed, unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable
from pillion.records import index, schema

DSH_APPLICATION_ID, DSH_VERSION = 0x50455253, 4
SQLITE_HEADER = b"SQLite format 3\0"
# Checking every page of a larger file would delay the first answer. Its damage is reported when it is met.
CHECKED_WHOLE_BYTES = 8 * 1024 * 1024
# The last step of a huge import holds the lock for some seconds, and a write should outlast that.
_WAIT_FOR_WRITERS_MS = 60_000
_SMALLEST_PAGE = 512
_LOOKS = 20
_PLACES_TOPIC = "records kept at"
_BACKUP_STEP_PAGES = 4096

Progress = Callable[[float], None]


class Stamp(NamedTuple):
    application_id: int
    version: int
    tables: int


def read_stamp(connection: sqlite3.Connection) -> Stamp:
    everything = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    return Stamp(*connection.execute(everything).fetchone())


def _state(real: Path) -> tuple[bool, int, int]:
    """Whether a log lies beside the file, and its size and time."""
    status = real.stat()
    return any(os.path.exists(f"{real}{log}") for log in ("-wal", "-journal")), status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def looking_at(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that changes no byte of the file and leaves no new file beside it. Raises Busy if what it saw
    cannot be relied on."""
    real = Path(os.path.realpath(path))
    has_log = (before := _state(real))[0]
    # Only `immutable` keeps SQLite from making a log. But it sees none and takes no lock, so it is right only if
    # nobody has written meanwhile.
    mode = "mode=ro" if has_log else "immutable=1"
    # SQLite takes no host in a URI, so a Windows share is written as a path.
    uri = real.as_uri().replace("file://", "file:////", 1) if real.drive.startswith("\\\\") else real.as_uri()
    fault = None
    try:
        with contextlib.closing(sqlite3.connect(f"{uri}?{mode}", uri=True, isolation_level=None)) as connection:
            yield connection
    except sqlite3.DatabaseError as error:
        fault = _damaged(path, str(error))
    except Unreadable as error:
        fault = error
    if (fault or not has_log) and _state(real) != before:
        raise Busy(tr("{path} was changed while it was being read. Try again.", path=path))
    if fault:
        raise fault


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
    for _ in range(_LOOKS - 1):
        with contextlib.suppress(Busy):
            return _inspect(path, every_page=status.st_size <= checked_bytes)
    return _inspect(path, every_page=status.st_size <= checked_bytes)


def check_not_away(home: Home, path: Path) -> None:
    """A new database in place of one on an absent drive would answer "nothing", and be hidden once it is back."""
    if os.path.exists(path):
        return
    if any(os.path.islink(each) and not os.path.exists(each) for each in (path, *path.parents)):
        raise dangling_link(path)
    if home.preferences.get(_PLACES_TOPIC, encodable(str(path))):
        # A file that was moved away on purpose leaves its neighbours.
        check_reachable(path, home.path, had_text=not any(path.parent.glob("*")))


def remember_place(home: Home, path: Path) -> None:
    place = encodable(str(path))
    if not path.is_relative_to(home.path) and not home.preferences.get(_PLACES_TOPIC, place):
        home.preferences.set(_PLACES_TOPIC, place, True)


def _inspect(path: Path, *, every_page: bool) -> None:
    with looking_at(path) as connection:
        check_stamp(path, read_stamp(connection))
        if every_page and connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise _damaged(path, "database disk image is malformed")


def open_database(path: Path) -> Database:
    """Call `recognise` before a connection is taken from it."""
    real = Path(os.path.realpath(path))

    def keep_copy(version: int) -> None:
        if version:
            # A connection cannot be copied while it writes, and its lock keeps what the second one sees still.
            with contextlib.closing(connect(real)) as reader:
                copy_database(reader, backup_path(path, f"schema{version}"))

    def prepare(connection: sqlite3.Connection) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute(f"PRAGMA busy_timeout = {_WAIT_FOR_WRITERS_MS}")
        connection.execute(f"PRAGMA journal_size_limit = {16 * 1024 * 1024}")
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        connection.create_function("pieces_of", 1, index.pieces_of, deterministic=True)
        check_stamp(path, read_stamp(connection))
        migrate(connection, path, schema.MIGRATIONS, before=keep_copy)

    return Database(real, prepare)


def backup_path(path: Path, label: str) -> Path:
    return path.parent / "backups" / f"{path.stem}.{timestamp().replace(':', '')}.{label}.db"


def copies_from_upgrades(path: Path) -> list[Path]:
    """The backups that nobody asked for."""
    return list((path.parent / "backups").glob(f"{glob.escape(path.stem)}.????-??-??T??????.???Z.schema*.db"))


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
