"""One connection to the records: its transactions, and rows of any type going in and out with their index."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from pillion.core.database import Database, translated
from pillion.core.errors import NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.records import index, schema
from pillion.records.days import local_day
from pillion.records.file import check_not_away, check_stamp, open_database, read_stamp, recognise, remember_place
from pillion.records.kinds import KINDS, Kind
from pillion.records.settings import Options, read_options
from pillion.records.values import quoted
from pillion_protocol.base import Json


class Record(NamedTuple):
    kind: Kind
    key: int
    day: str
    row: Json

    @property
    def id(self) -> str:
        return str(self.row["id"])

    @property
    def title(self) -> str:
        return str(self.row[self.kind.title.name])

    @property
    def revision(self) -> str:
        """Of the content alone, so that restoring the content restores the revision."""
        return sha256(json.dumps([self.kind.name, {**self.row, "updatedAt": None}], sort_keys=True))[:16]

    @property
    def data(self) -> Json:
        return {"type": self.kind.name, "row": self.row, "revision": self.revision}


def new_id(kind: Kind) -> str:
    return f"{kind.prefix}_{os.urandom(7).hex()}"


def to_columns(kind: Kind, row: Json) -> list[Any]:
    return [json.dumps(row[name], ensure_ascii=False) if name == "tags" else row[name] for name in kind.fields]


def from_columns(kind: Kind, columns: Sequence[Any]) -> Json:
    row = dict(zip(kind.fields, columns, strict=True))
    if "tags" in row:
        row["tags"] = json.loads(row["tags"])
    return row


def placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


class RecordStore:
    """Keep it to one thread at a time. Everything runs inside `reading` or `writing`."""

    def __init__(self, options: Options, database: Database, connection: sqlite3.Connection) -> None:
        self.options, self.database, self.connection = options, database, connection

    @property
    def now(self) -> datetime:
        return datetime.now(self.options.zone)

    @property
    def today(self) -> date:
        return self.now.date()

    @contextlib.contextmanager
    def _transaction(self, begin: str, end: str) -> Iterator[None]:
        with translated(self.options.path):
            self.connection.execute(begin)
            try:
                # A newer Pillion may have upgraded the file since it was opened.
                if self.value("PRAGMA user_version") != len(schema.MIGRATIONS):
                    check_stamp(self.options.path, read_stamp(self.connection))
                yield
                self.connection.execute(end)
            finally:
                self.connection.rollback()

    def reading(self) -> contextlib.AbstractContextManager[None]:
        """Sees one state of the file, and holds up no writer."""
        return self._transaction("BEGIN", "COMMIT")

    def writing(self, *, keep: bool = True) -> contextlib.AbstractContextManager[None]:
        """Without `keep`, a dry run that is rolled back."""
        return self._transaction("BEGIN IMMEDIATE", "COMMIT" if keep else "ROLLBACK")

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self.connection.execute(statement, values)

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        found = self.run(statement, *values).fetchone()
        return found[0] if found else None

    def select(self, kind: Kind, clauses: str, *values: object) -> Iterator[Record]:
        """`clauses` follow the FROM, in which `r` is the type's table and `e` is `entries`."""
        columns = ", ".join(f"r.{column}" for column in kind.columns)
        statement = f"SELECT key, e.day, {columns} FROM {kind.table} r JOIN entries e USING (key) {clauses}"
        for key, day, *stored in self.run(statement, *values):
            yield Record(kind, key, day, from_columns(kind, stored))

    def find(self, kind: Kind, record_id: str) -> Record | None:
        found = list(self.select(kind, "WHERE r.id = ?", record_id))
        return found[0] if found else None

    def get(self, kind: Kind, record_id: str) -> Record:
        if record := self.find(kind, record_id):
            return record
        shown = quoted(record_id)
        raise NotFound(tr("No {name} has the id {shown}.", name=kind.name, shown=shown))

    def by_key(self, key: int) -> Record | None:
        found = self.run("SELECT type, id FROM entries WHERE key = ?", key).fetchone()
        return self.find(KINDS[found[0]], found[1]) if found else None

    def day_of(self, kind: Kind, row: Json, filed_on: str | None = None) -> str:
        return str(row[kind.dated]) if kind.dated else filed_on or local_day(row["createdAt"], self.options.zone)

    def reserve_keys(self, count: int) -> int:
        """The first of `count` keys that no record has had or will be given."""
        self.run("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'entries'", count)
        return int(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'entries'")) - count + 1

    def put(self, record: Record, replacing: Record | None = None) -> None:
        kind, key, day, row = record
        columns, stored = ", ".join(kind.columns), to_columns(kind, row)
        if replacing:
            self.run(f"UPDATE {kind.table} SET ({columns}) = ({placeholders(stored)}) WHERE key = ?", *stored, key)
        else:
            self.run(f"INSERT INTO {kind.table} (key, {columns}) VALUES (?, {placeholders(stored)})", key, *stored)
        self.run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", key, day, kind.name, record.id)
        text = index.searched_text(kind, row)
        if not replacing or text != index.searched_text(kind, replacing.row):
            index.remove(self.connection, key, key)
            index.add(self.connection, [(key, index.tokenize(text))])
            index.await_vectors(self.connection, key, key)

    def remove(self, record: Record) -> None:
        for table in (record.kind.table, "entries"):
            self.run(f"DELETE FROM {table} WHERE key = ?", record.key)
        index.remove(self.connection, record.key, record.key)


@contextlib.contextmanager
def borrowed_store(options: Options, database: Database) -> Iterator[RecordStore]:
    with database.connection() as connection:
        yield RecordStore(options, database, connection)
        database.finish_erasing()


@contextlib.contextmanager
def own_store(options: Options) -> Iterator[RecordStore]:
    """With a connection that ends with it."""
    check_not_away(options.home, options.path)
    recognise(options.path)
    with contextlib.closing(open_database(options.path)) as database, borrowed_store(options, database) as store:
        remember_place(options.home, options.path)
        yield store


def open_store(home: Home) -> contextlib.AbstractContextManager[RecordStore]:
    """For a command that does one job, on its own thread."""
    return own_store(read_options(home))
