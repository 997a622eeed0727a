"""Reads what is to be imported: JSON Lines, a dsh-personal database, or one of Pillion's own backups."""

import contextlib
import io
import json
import os
import sqlite3
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import webencodings

from pillion.core.errors import InvalidInput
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
from pillion.records.kinds import KINDS, LINK_FIELDS, RELATION
from pillion.records.values import check_names
from pillion_protocol.base import Json

# Room for a row whose texts are all at their limit, and escaped.
MAX_LINE_CHARACTERS = 20_000_000


class Item(NamedTuple):
    # Where it stands in its file, for messages: "line 7".
    place: str
    type: object
    row: Json


def at(place: str, cause: object) -> InvalidInput:
    return InvalidInput(tr("Nothing was imported. {place}: {cause}", place=place, cause=cause))


def read_items(path: Path, progress: Progress) -> Generator[Item]:
    try:
        with open(path, "rb") as file:
            if not file.peek().startswith(SQLITE_HEADER):
                yield from _from_lines(file, progress)
                return
    except OSError as error:
        raise read_failed(path, error) from None
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    yield from _from_database(path, progress)


def _from_lines(file: io.BufferedReader, progress: Progress) -> Iterator[Item]:
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    encoding = webencodings.decode(file.peek()[:3], "utf-8")[1].name
    with io.TextIOWrapper(file, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
            if size and not number % 500:
                progress(file.tell() / size)
            if written := line.removeprefix("\ufeff").strip():
                place = tr("Line {number}", number=number)
                try:
                    item = Item(place, *_parse(written, is_cut=len(line) == MAX_LINE_CHARACTERS))
                except InvalidInput as error:
                    raise at(place, error) from None
                yield item


def _parse(line: str, *, is_cut: bool) -> tuple[object, Json]:
    if is_cut:
        raise InvalidInput(tr("it is far too long."))
    shape = tr("Each line must be {shape}.", shape='{"type": …, "row": {…}}')
    try:
        value = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        fault = f" ({error.msg}, {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        raise InvalidInput(tr("it is not JSON{fault}. {shape}", fault=fault, shape=shape)) from None
    if not isinstance(value, dict) or "type" not in value or not isinstance(value.get("row"), dict):
        raise InvalidInput(shape)
    # What get_personal_record gives can be imported as it is.
    check_names(value, ("type", "row", "revision"))
    return value["type"], value["row"]


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    if len(members := dict(pairs)) < len(pairs):
        raise InvalidInput(tr("a field is given twice."))
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _from_database(path: Path, progress: Progress) -> Iterator[Item]:
    tables = [*((kind.name, kind.table, kind.fields) for kind in KINDS.values()), (RELATION, "relations", LINK_FIELDS)]
    with looking_at(path) as connection:
        connection.execute("BEGIN")
        _check_importable(path, connection)
        total = sum(connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for _, table, _ in tables)
        done = 0
        for type_name, table, fields in tables:
            # As in JSON Lines, a field with a default may be missing, such as the time at which a link was made.
            present = {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}
            names = [name for name, field in fields.items() if field.column in present or field.required]
            columns = ", ".join(fields[name].column for name in names)
            for number, stored in enumerate(connection.execute(f"SELECT {columns} FROM {table} ORDER BY rowid"), 1):
                row = dict(zip(names, stored, strict=True))
                yield Item(f"{table} {row.get('id', number)}", type_name, _as_exported(type_name, row))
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
