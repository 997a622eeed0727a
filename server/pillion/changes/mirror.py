"""A private copy of a workspace folder, so that whatever a command overwrites is still there afterwards."""

import os
import threading
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from pillion.changes.tree import Scanner, Tree, entries_not_in, was_ignored
from pillion.changes.version import Version, read_version
from pillion.core.database import Database, opened
from pillion.core.files import MAX_UNDO_BYTES

MAX_MIRROR_BYTES = 1024 * 1024 * 1024
# A command of another window may still need what a file held when it began.
_REPLACED_SECONDS = 3600
_BATCH_BYTES = 16 * 1024 * 1024
_MIGRATIONS = [
    [
        """CREATE TABLE copies (
            path BLOB NOT NULL, stamp INT NOT NULL, replaced_at INT, size INT NOT NULL, mode INT NOT NULL,
            digest TEXT NOT NULL, data BLOB, PRIMARY KEY (path, stamp))""",
        "CREATE INDEX copies_by_age ON copies (replaced_at, size)",
        "CREATE TABLE users (conversation_id TEXT PRIMARY KEY)",
    ]
]
Difference = tuple[str, Version | None, Version | None]


class Mirror:
    """A cache, which all processes share. Call it on a thread."""

    def __init__(self, file: Path, root: Path, private: Path) -> None:
        self._file = file
        self._scanner = Scanner(root, private)
        self._lock = threading.Lock()
        self._tree: Tree = {}
        self._copied: Tree = {}

    def scan(self) -> Tree:
        with self._lock:
            self._tree = self._scanner.scan(self._tree)
            return self._tree

    def update(self, conversation_id: str) -> Tree:
        """Copies what is new. The tree can be given to `differences` later."""
        tree = self.scan()
        with self._lock, _opened(self._file) as database:
            # Otherwise the file may have been erased since this process last wrote it.
            if self._copied and database.value("SELECT 1 FROM users WHERE conversation_id = ?", conversation_id):
                new, gone = _keys(tree, self._copied), _keys(self._copied, tree)
            else:
                database.rows("INSERT OR IGNORE INTO users VALUES (?)", conversation_id)
                stored = set(database.rows("SELECT path, stamp FROM copies WHERE replaced_at IS NULL"))
                current = _keys(tree, {})
                new, gone = current - stored, stored - current
            if new or gone:
                _retire(database, gone)
                _copy(database, new)
            self._copied = tree
            os.utime(self._file)
        return tree

    def differences(self, before: Tree, after: Tree, since_ns: int) -> Iterator[Difference]:
        """What each path that may have changed held in `before`, and holds now."""
        stamps = dict(entries_not_in(before, after))
        appeared = [path for path, _ in entries_not_in(after, before) if path not in stamps]
        if not stamps and not appeared:
            return
        with _opened(self._file) as database:
            for path, stamp in stamps.items():
                query = "SELECT mode, digest, data FROM copies WHERE path = ? AND stamp = ?"
                mode, digest, data = next(iter(database.rows(query, os.fsencode(path), stamp)), (0, "", None))
                yield path, Version(mode, digest, data and zlib.decompress(data)), read_version(path)
        ignored = {inode for folder in before.values() for inode in folder.ignored.values()} if appeared else ()
        # An ignored file has no copy here. If it was renamed or is no longer ignored, an undo must not remove it.
        renamed: set[str] = set()
        for path in appeared:
            if not was_ignored(path, before) and (version := read_version(path)):
                status = os.lstat(path)
                if os.path.dirname(path) in renamed or (status.st_ino in ignored and status.st_mtime_ns < since_ns):
                    renamed.add(path)
                yield path, Version(version.mode, "") if path in renamed else None, version


def release(file: Path, conversation_id: str) -> bool:
    """Whether no conversation is left that has used this mirror."""
    with _opened(file) as database:
        database.rows("DELETE FROM users WHERE conversation_id = ?", conversation_id)
        return not database.value("SELECT 1 FROM users")


def _opened(file: Path) -> AbstractContextManager[Database]:
    return opened(file, "mirror", _MIGRATIONS)


def _keys(tree: Tree, other: Tree) -> set[tuple[bytes, int]]:
    return {(os.fsencode(path), stamp) for path, stamp in entries_not_in(tree, other)}


def _retire(database: Database, gone: Collection[tuple[bytes, int]]) -> None:
    now = int(time.time())
    with database.transaction(durable=False) as connection:
        connection.execute("DELETE FROM copies WHERE replaced_at < ?", (now - _REPLACED_SECONDS,))
        connection.executemany(f"UPDATE copies SET replaced_at = {now} WHERE path = ? AND stamp = ?", gone)


def _copy(database: Database, new: Collection[tuple[bytes, int]]) -> None:
    """The smallest first, so that it is the few large files that find no room."""
    room = MAX_MIRROR_BYTES - (database.value("SELECT sum(size) FROM copies") or 0)
    waiting = sorted(new, key=lambda entry: _size(entry[0]), reverse=True)
    while waiting:
        rows, full_at = [], room - _BATCH_BYTES
        while waiting and room > full_at:
            path, stamp = waiting.pop()
            if version := read_version(os.fsdecode(path), min(room, MAX_UNDO_BYTES)):
                data = None if version.data is None else zlib.compress(version.data, 1)
                rows.append((path, stamp, size := len(version.data or b""), version.mode, version.digest, data))
                room -= size
        with database.transaction(durable=False) as connection:
            connection.executemany("INSERT OR REPLACE INTO copies VALUES (?, ?, NULL, ?, ?, ?, ?)", rows)


def _size(path: bytes) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0
