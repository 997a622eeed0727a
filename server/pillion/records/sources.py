"""Reads what is to be imported: a text file, a dsh-personal database, or one of Pillion's own backups."""

import contextlib
import io
import json
import os
import sqlite3
from collections.abc import Generator, Iterator
from pathlib import Path

import webencodings

from pillion.core.files import not_utf8, read_failed, unreadable
from pillion.core.language import tr
from pillion.records import schema
from pillion.records.file import (
    DSH_APPLICATION_ID,
    DSH_VERSION,
    SQLITE_HEADER,
    Progress,
    check_stamp,
    looking_at,
    read_stamp,
)
from pillion.records.kinds import FILED_ON, KINDS, LINK_FIELDS, RELATION
from pillion.records.text_sources import Hints, SourceRow, read_text_items
from pillion_protocol.base import Json


def read_items(path: Path, hints: Hints, progress: Progress) -> Generator[SourceRow]:
    try:
        with open(path, "rb") as file:
            if not file.peek().startswith(SQLITE_HEADER):
                yield from _from_text(file, hints, progress)
                return
    except OSError as error:
        raise read_failed(path, error) from None
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    yield from _from_database(path, progress)


def _from_text(file: io.BufferedReader, hints: Hints, progress: Progress) -> Iterator[SourceRow]:
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    encoding = webencodings.decode(file.peek()[:3], "utf-8")[1].name
    with io.TextIOWrapper(file, encoding, newline="") as text:
        for number, item in enumerate(read_text_items(text, hints), 1):
            if size and not number % 500:
                progress(file.tell() / size)
            yield item


def _from_database(path: Path, progress: Progress) -> Iterator[SourceRow]:
    tables = [*((kind.name, kind.table, kind.fields) for kind in KINDS.values()), (RELATION, "relations", LINK_FIELDS)]
    with looking_at(path) as connection:
        connection.execute("BEGIN")
        _check_importable(path, connection)
        total = sum(connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for _, table, _ in tables)
        done, is_backup = 0, read_stamp(connection).application_id == schema.APPLICATION_ID
        for type_name, table, fields in tables:
            # As in JSON Lines, a field with a default may be missing, such as the time at which a link was made.
            present = {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}
            names = [name for name, field in fields.items() if field.column in present or field.required]
            columns = ", ".join(fields[name].column for name in names)
            if is_backup and type_name in KINDS and not KINDS[type_name].dated:
                names, columns = [*names, FILED_ON], f"{columns}, (SELECT day FROM entries WHERE key = {table}.key)"
            for number, stored in enumerate(connection.execute(f"SELECT {columns} FROM {table} ORDER BY rowid"), 1):
                row = dict(zip(names, stored, strict=True))
                yield SourceRow(f"{table} {row.get('id', number)}", type_name, _as_exported(type_name, row))
                if not (done := done + 1) % 500:
                    progress(done / total)


def _check_importable(path: Path, connection: sqlite3.Connection) -> None:
    stamp = read_stamp(connection)
    if stamp.application_id == schema.APPLICATION_ID:
        check_stamp(path, stamp)
    elif stamp.application_id != DSH_APPLICATION_ID:
        raise unreadable(path, tr("it is another program's database"))
    elif stamp.version != DSH_VERSION:
        raise unreadable(
            path,
            tr(
                "it has dsh-personal's schema {version}, and only {dsh_version} can be imported",
                version=stamp.version,
                dsh_version=DSH_VERSION,
            ),
        )


def _as_exported(type_name: str, row: Json) -> Json:
    if "tags" in row:
        # Tags that are not JSON stay as they are, and are then refused by name.
        with contextlib.suppress(TypeError, ValueError):
            row["tags"] = json.loads(row["tags"])
    if type_name == "task":
        row |= {name: row.get(name) or None for name in ("sourceType", "sourceId")}
    return row
