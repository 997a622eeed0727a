"""One conversation's changes, in order, each with what its path held before and after."""

import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from pillion.changes.version import Version
from pillion.core.database import Database

MAX_JOURNAL_BYTES = 1024 * 1024 * 1024
MIGRATIONS = [
    [
        # A null mode means that nothing was at the path.
        """CREATE TABLE changes (
            number INTEGER PRIMARY KEY, turn_id TEXT NOT NULL, result_id TEXT NOT NULL, path BLOB NOT NULL,
            old_mode INT, old_digest TEXT, new_mode INT, new_digest TEXT, made_by TEXT NOT NULL,
            undone_by INT, model_knows INT NOT NULL DEFAULT 1)""",
        "CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE gaps (text TEXT PRIMARY KEY)",
    ]
]


@dataclass(frozen=True)
class JournalEntry:
    # The user's message that began the turn, and the message that holds the call's result.
    turn_id: str
    result_id: str
    path: str
    old: Version | None
    new: Version | None
    made_by: Literal["tool", "editor", "program"]
    number: int = 0
    # Counts the undos of the conversation.
    undone_by: int | None = None


class Journal:
    """Call it on a thread."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, changes: Iterable[JournalEntry]) -> None:
        room = MAX_JOURNAL_BYTES - self._database.path.stat().st_size
        with self._database.transaction() as connection:
            for change in changes:
                # What a file holds now is needed only for its diff and a redo, so it gives way first.
                for version, spare in ((change.old, 0), (change.new, MAX_JOURNAL_BYTES // 2)):
                    if version and version.data is not None and len(version.data) <= room - spare:
                        row = (version.digest, data := zlib.compress(version.data, 1))
                        room -= (
                            len(data) * connection.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", row).rowcount
                        )
                ends = (part for v in (change.old, change.new) for part in ((v.mode, v.digest) if v else (None, None)))
                values = (change.turn_id, change.result_id, os.fsencode(change.path), *ends, change.made_by)
                connection.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, 1)", values)

    def changes(self) -> list[JournalEntry]:
        """Oldest first, without their data."""
        return [
            JournalEntry(
                turn, result, os.fsdecode(path), _version(*ends[:2]), _version(*ends[2:]), made_by, number, undo
            )
            for number, turn, result, path, *ends, made_by, undo, _ in self._database.rows("SELECT * FROM changes")
        ]

    def holds(self, version: Version | None) -> bool:
        return not version or bool(self._database.value("SELECT 1 FROM contents WHERE digest = ?", version.digest))

    def with_data(self, version: Version | None) -> Version | None:
        data = version and self._database.value("SELECT data FROM contents WHERE digest = ?", version.digest)
        return replace(version, data=zlib.decompress(data)) if version and data else version

    def mark(self, changes: Iterable[JournalEntry], undone_by: int | None) -> None:
        """None marks them as in force again. Two marks that the model has not heard of cancel out."""
        with self._database.transaction() as connection:
            statement = "UPDATE changes SET undone_by = ?, model_knows = NOT model_knows WHERE number = ?"
            connection.executemany(statement, ((undone_by, change.number) for change in changes))

    def unannounced(self) -> set[int]:
        return {number for (number,) in self._database.rows("SELECT number FROM changes WHERE NOT model_knows")}

    def mark_announced(self) -> None:
        self._database.rows("UPDATE changes SET model_knows = 1 WHERE NOT model_knows")

    def add_gap(self, text: str) -> None:
        self._database.rows("INSERT OR IGNORE INTO gaps VALUES (?)", text)

    def gaps(self) -> list[str]:
        return [text for (text,) in self._database.rows("SELECT text FROM gaps")]


def _version(mode: int | None, digest: str) -> Version | None:
    return None if mode is None else Version(mode, digest)
