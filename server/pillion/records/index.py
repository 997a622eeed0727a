"""Writes the two stored search indexes. The caller's transaction covers them."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from pillion.records.kinds import Kind
from pillion.records.tokens import index_tokens
from pillion_protocol.base import Json

TABLES = ("words", "pieces")


class Tokens(NamedTuple):
    """Title, tags and body for each index."""

    words: tuple[str, ...]
    pieces: tuple[str, ...]


def searched_text(kind: Kind, row: Json) -> tuple[str, str, str]:
    columns: dict[str | None, list[str]] = {"title": [], "tags": [], "body": []}
    for field in kind.searched:
        columns[field.search] += row[field.name] if field.shape == "tags" else [row[field.name]]
    return "\n".join(columns["title"]), "\n".join(columns["tags"]), "\n".join(columns["body"])


def tokenize(columns: Sequence[str]) -> Tokens:
    return Tokens(*zip(*map(index_tokens, columns), strict=True))


def add(connection: sqlite3.Connection, keyed: Sequence[tuple[int, Tokens]]) -> None:
    for place, table in enumerate(TABLES):
        rows = [(key, *tokens[place]) for key, tokens in keyed]
        connection.executemany(f"INSERT INTO {table} (rowid, title, tags, body) VALUES (?, ?, ?, ?)", rows)


def remove(connection: sqlite3.Connection, first_key: int, last_key: int) -> None:
    for table in TABLES:
        connection.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", (first_key, last_key))


def rewrite(connection: sqlite3.Connection, table: str) -> None:
    """FTS5 only marks a row as removed. Its words leave the file when the index is merged."""
    connection.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
