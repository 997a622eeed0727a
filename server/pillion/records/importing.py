"""Imports all of a file or none of it, while other processes go on writing.

1. Every row is checked and staged in temporary tables. No lock is held.
2. The index is written in short transactions, under reserved keys. Without entries, no search can see those rows.
3. One transaction copies the rows and their entries in, which makes all of it visible at once.
"""

import contextlib
import re
import sqlite3
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, PillionError
from pillion.core.language import tr
from pillion.core.text import encodable
from pillion.records import history, index, links, upkeep, values
from pillion.records.days import local_day
from pillion.records.file import Progress, is_part_of
from pillion.records.kinds import FILED_ON, KINDS, LINK_FIELDS, RELATION, Kind
from pillion.records.sources import read_items
from pillion.records.store import RecordStore, new_id, own_store, placeholders, to_columns
from pillion.records.text_sources import Hints, SourceRow, at
from pillion_protocol.base import Json

BATCH_ROWS, BATCH_CHARACTERS = 4000, 1_000_000
# The shares of the time that the first two steps take.
_STAGING_SHARE, _INDEXING_SHARE = 0.35, 0.55
# For another import to end.
_WAIT_SECONDS = 600
_TYPES = (*KINDS, RELATION)


class ImportTally(NamedTuple):
    added: dict[str, int]
    # Rows that were here already, with the same id and content.
    skipped: int
    # Its number in the history, unless it added nothing.
    change: int | None = None


def import_file(
    store: RecordStore, path: Path, progress: Progress = lambda share: None, hints: Hints | None = None
) -> ImportTally:
    if is_part_of(store.options.path, path):
        raise InvalidInput(tr("{path} is the database itself.", path=path))
    # Temporary tables go with their connection.
    with store.options.home.lock(upkeep.IMPORT_LOCK, _WAIT_SECONDS), own_store(store.options) as own:
        upkeep.sweep_imports(own)
        for database in ("main", "temp"):
            own.run(f"PRAGMA {database}.cache_size = -65536")
        job = _Import(own)
        with (
            own.reading(),
            contextlib.closing(
                read_items(path, hints or Hints(), lambda share: progress(share * _STAGING_SHARE))
            ) as items,
        ):
            job.create_tables()
            for item in items:
                job.stage(item)
            job.check()
        change = job.write(encodable(path.name), lambda share: progress(_STAGING_SHARE + share * _INDEXING_SHARE))
    return ImportTally(dict(job.added), job.skipped, change)


class _Import:
    def __init__(self, store: RecordStore) -> None:
        self._store = store
        self._now, self._today = timestamp(), store.today
        self._count = 0
        self.added: Counter[str] = Counter()
        self.skipped = 0

    def create_tables(self) -> None:
        run = self._store.run
        run("CREATE TEMP TABLE staged (number INTEGER PRIMARY KEY, day, type, id, title, tags, body, labels)")
        run(f"CREATE TEMP TABLE staged_relations (place, {links.COLUMNS})")
        for kind in KINDS.values():
            columns = ", ".join(f"{column} TEXT" if column != "rating" else column for column in kind.columns)
            run(f"CREATE TEMP TABLE staged_{kind.table} (number INTEGER PRIMARY KEY, place, {columns}, UNIQUE (id))")

    def stage(self, item: SourceRow) -> None:
        # Scripts write null for what they leave out.
        item = item._replace(row={name: value for name, value in item.row.items() if value is not None})
        try:
            if (type_name := values.choice("type", item.type, _TYPES)) == RELATION:
                self._stage_link(item)
            else:
                self._stage_record(KINDS[type_name], item)
        except InvalidInput as error:
            is_year_last = re.match(r"\d\d?[-/.]\d\d?[-/.]\d", str(item.row.get(error.data.get("field", ""))))
            advice = tr(" Or say whether the day or the month comes first (--date-order dmy or mdy).")
            raise at(item.place, f"{error}{advice if is_year_last else ''}") from None

    def _stage_link(self, item: SourceRow) -> None:
        given = values.cleaned(LINK_FIELDS, item.row, self._store.options.zone)
        link = [*values.completed(LINK_FIELDS, given, "", self._now).values()]
        self._store.run(f"INSERT INTO staged_relations VALUES (?, {placeholders(link)})", item.place, *link)

    def _stage_record(self, kind: Kind, item: SourceRow) -> None:
        store = self._store
        filed_on = FILED_ON in item.row and values.day(FILED_ON, item.row[FILED_ON], store.options.zone)
        given = values.cleaned(
            kind.fields, {name: value for name, value in item.row.items() if name != FILED_ON}, store.options.zone
        )
        row = self._completed(kind, given)
        if "id" in given and (existing := store.find(kind, row["id"])):
            if any(existing.row[name] != value for name, value in given.items() if name != "updatedAt"):
                shown = values.quoted(row["id"])
                raise InvalidInput(tr("the id {shown} belongs to a {name} that differs.", shown=shown, name=kind.name))
            self.skipped += 1
            return
        stored = [self._count, item.place, *to_columns(kind, row)]
        try:
            store.run(f"INSERT INTO staged_{kind.table} VALUES ({placeholders(stored)})", *stored)
        except sqlite3.IntegrityError:
            raise values.invalid("id", tr("{shown} is in the file twice", shown=values.quoted(row["id"]))) from None
        day = store.day_of(kind, row, str(filed_on) if filed_on else None)
        entry = (self._count, day, kind.name, row["id"], *index.searched_text(kind, row))
        store.run("INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *entry)
        self._count += 1
        self.added[kind.name] += 1

    def _completed(self, kind: Kind, given: Json) -> Json:
        zone = self._store.options.zone
        # An export may come from a zone whose clocks are up to 26 hours ahead.
        values.check_not_in_future(given, str(self._today + timedelta(2 if "createdAt" in given else 0)))
        day = local_day(given["createdAt"], zone) if "createdAt" in given else str(self._today)
        row = values.completed(kind.fields, given if "id" in given else {**given, "id": new_id(kind)}, day, self._now)
        if "doneAt" in row and row["status"] == "DONE":
            row["doneAt"] = row["doneAt"] or local_day(row["updatedAt"], zone)
        elif row.get("doneAt"):
            raise values.invalid("doneAt", tr("is only for a task that is DONE"))
        return row

    def check(self) -> None:
        self._check_names()
        self._check_references()

    def _check_names(self) -> None:
        for kind in KINDS.values():
            for field in kind.unique:
                stored = {name for (name,) in self._store.run(f"SELECT casefold({field.column}) FROM {kind.table}")}
                staged = set()
                for place, name in self._store.run(f"SELECT place, {field.column} FROM staged_{kind.table}").fetchall():
                    if (folded := name.casefold()) in stored:
                        fault = tr("{shown} belongs to another {name}", shown=values.quoted(name), name=kind.name)
                    elif folded in staged:
                        fault = tr("{shown} is in the file twice", shown=values.quoted(name))
                    else:
                        staged.add(folded)
                        continue
                    raise at(place, values.invalid(field.name, fault))

    def _check_references(self) -> None:
        """A row may refer to one further down the file, or to one that is stored."""
        pointers = [
            (kind.table, field.name, field.column, "1", KINDS[field.target])
            for kind in KINDS.values()
            for field in kind.references
        ] + [
            ("relations", f"{end}Id", f"{end}_id", f"{end}_type = '{target.name}'", target)
            for end in ("from", "to")
            for target in KINDS.values()
        ]
        for table, name, column, condition, target in pointers:
            missing = " AND ".join(
                f"NOT EXISTS (SELECT 1 FROM {prefix}{target.table} WHERE id = s.{column})" for prefix in ("", "staged_")
            )
            dangling = f"SELECT place, {column} FROM staged_{table} s WHERE {condition} AND {column} NOT NULL"
            for place, written in self._store.run(f"{dangling} AND {missing} LIMIT 1").fetchall():
                shown = values.quoted(written)
                raise at(
                    place, values.invalid(name, tr("{shown} is the id of no {name}", shown=shown, name=target.name))
                )

    def write(self, name: str, progress: Progress) -> int | None:
        store = self._store
        with store.writing():
            # One spare key gives even an import of nothing but links a range of its own.
            first_key = store.reserve_keys(self._count + 1)
            store.run("INSERT INTO imports VALUES (?, ?, 0)", first_key, first_key + self._count)
        try:
            self._write_index(first_key, progress)
            with store.writing():
                self._check_reservation(first_key)
                self._copy_rows(first_key)
                added_links = self._copy_links()
                store.run("DELETE FROM imports WHERE first_key = ?", first_key)
                if not self.added:
                    return None
                return history.remember_import(store, name, first_key, first_key + self._count, added_links)
        except BaseException:
            # If the disk is at fault, a later import or purge does this.
            with contextlib.suppress(PillionError):
                upkeep.sweep_imports(store)
            raise

    def _check_reservation(self, first_key: int) -> None:
        if not self._store.value("SELECT NOT abandoned FROM imports WHERE first_key = ?", first_key):
            raise _overtaken()

    def _write_index(self, first_key: int, progress: Progress) -> None:
        done, others_turn_ends = 0, 0.0
        while done < self._count:
            batch = self._tokenized_batch(done, first_key)
            time.sleep(max(0, others_turn_ends - time.monotonic()))
            with self._store.writing():
                self._check_reservation(first_key)
                index.add(self._store.connection, batch)
            others_turn_ends = time.monotonic() + upkeep.TURN_FOR_OTHERS_SECONDS
            progress((done := done + len(batch)) / self._count)
        time.sleep(max(0, others_turn_ends - time.monotonic()) if done > BATCH_ROWS else 0)

    def _tokenized_batch(self, start: int, first_key: int) -> list[tuple[int, index.Tokens]]:
        batch, characters = [], 0
        staged = self._store.run("SELECT number, title, tags, body, labels FROM staged WHERE number >= ?", start)
        with contextlib.closing(staged):
            for number, *text in staged:
                batch.append((first_key + number, index.tokenize(index.Text(*text))))
                if len(batch) == BATCH_ROWS or (characters := characters + sum(map(len, text))) > BATCH_CHARACTERS:
                    break
        return batch

    def _copy_rows(self, first_key: int) -> None:
        run = self._store.run
        try:
            self.check()
            for kind in KINDS.values():
                columns = ", ".join(kind.columns)
                copied = f"SELECT number + ?, {columns} FROM staged_{kind.table}"
                run(f"INSERT INTO {kind.table} (key, {columns}) {copied}", first_key)
        except (sqlite3.IntegrityError, InvalidInput):
            raise _overtaken() from None
        run("INSERT INTO entries SELECT number + ?, day, type, id FROM staged", first_key)
        index.await_vectors(self._store.connection, first_key, first_key + self._count)

    def _copy_links(self) -> list[Json]:
        store = self._store
        last = store.value("SELECT ifnull(max(rowid), 0) FROM relations")
        store.run(f"INSERT OR IGNORE INTO relations SELECT {links.COLUMNS} FROM staged_relations")
        added = list(links.select(store, "rowid > ?", last))
        self.added += Counter({RELATION: len(added)})
        self.skipped += store.value("SELECT count(*) FROM staged_relations") - len(added)
        return added


def _overtaken() -> Conflict:
    return Conflict(tr("Nothing was imported: another process changed the records meanwhile. Try again."))
