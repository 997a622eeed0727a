"""Writes the stored search indexes. The caller's transaction covers them."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from pillion.core.search_terms import index_tokens
from pillion.records.kinds import Kind
from pillion_protocol.base import Json

TABLES = ("words", "pieces")
MERGE_STEP_PAGES = 2000


class Tokens(NamedTuple):
    """Title, tags and body for each index."""

    words: tuple[str, ...]
    pieces: tuple[str, ...]


class Text(NamedTuple):
    title: str
    tags: str
    body: str
    labels: str


def searched_text(kind: Kind, row: Json) -> Text:
    columns: dict[str | None, list[str]] = {name: [] for name in Text._fields}
    for field in kind.searched:
        columns[field.search] += row[field.name] if field.shape == "tags" else [row[field.name]]
    return Text(*map("\n".join, columns.values()))


def pieces_of(text: str) -> str:
    return index_tokens(text)[1]


def tokenize(text: Text) -> Tokens:
    """Labels are among the pieces alone, so a record that says `movie` ranks before every record that is one."""
    words, (title, tags, body) = zip(*map(index_tokens, text[:3]), strict=True)
    return Tokens(words, (title, tags, f"{body} {pieces_of(text.labels)}" if text.labels else body))


def add(connection: sqlite3.Connection, keyed: Sequence[tuple[int, Tokens]]) -> None:
    for place, table in enumerate(TABLES):
        rows = [(key, *tokens[place]) for key, tokens in keyed]
        connection.executemany(f"INSERT INTO {table} (rowid, title, tags, body) VALUES (?, ?, ?, ?)", rows)


def remove(connection: sqlite3.Connection, first_key: int, last_key: int) -> None:
    for table in TABLES:
        connection.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", (first_key, last_key))
    for table in ("vectors", "unembedded"):
        connection.execute(f"DELETE FROM {table} WHERE key BETWEEN ? AND ?", (first_key, last_key))


def await_vectors(connection: sqlite3.Connection, first_key: int, last_key: int) -> None:
    """Queue the records for the embedding model, if there is one, so that no write waits for it."""
    connection.execute(
        "INSERT OR IGNORE INTO unembedded SELECT key FROM embedding_model CROSS JOIN entries WHERE key BETWEEN ? AND ?",
        (first_key, last_key),
    )


def merge_step(connection: sqlite3.Connection, table: str, *, is_first: bool) -> bool:
    """FTS5 only marks a row as removed; its words go when the whole index is merged. True while there is more to do."""
    before = connection.total_changes
    # A negative count starts a merge of all segments, and a positive one carries it on.
    pages = -MERGE_STEP_PAGES if is_first else MERGE_STEP_PAGES
    connection.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", (pages,))
    return connection.total_changes - before > 1
