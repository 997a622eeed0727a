"""The full-text index of the conversations. A turn never waits for it: triggers queue what is to be indexed."""

import re
import sqlite3
from collections.abc import Sequence

from pillion.core.database import Database
from pillion.core.search_terms import cut_han, fold
from pillion.core.text import one_line

MAX_TERMS = 32
# An entry's rowid is its conversation's, shifted by this, plus its message's. So a search reads no other table.
_SHIFT = 36
MIGRATION = [
    "CREATE VIRTUAL TABLE message_index USING fts5 (tokens, columnsize = 0, tokenize = 'trigram case_sensitive 1')",
    "CREATE TABLE unindexed (message INTEGER PRIMARY KEY)",
    "INSERT INTO unindexed SELECT rowid FROM messages",
    """CREATE TRIGGER queue_new_message AFTER INSERT ON messages BEGIN
        INSERT INTO unindexed VALUES (new.rowid) ON CONFLICT DO NOTHING; END""",
    """CREATE TRIGGER queue_changed_message AFTER UPDATE OF text ON messages WHEN new.text != old.text BEGIN
        INSERT INTO unindexed VALUES (new.rowid) ON CONFLICT DO NOTHING; END""",
]
_BATCH = 200
# Thai, Lao, kana, Han and Hangul do not set their words apart, so each character is a token.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3005-\u3007\u3041-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af]")
_TOKEN = re.compile(r"[^\W_]+")
_TYPED = re.compile(r'["“”「『]([^"“”」』]*)["“”」』]|([^\s"“”,;，。、；：？！]+)')
_PASSAGE_LENGTH, _PASSAGE_LEAD = 160, 30


def _spaced(text: str) -> str:
    apart = fold(text) if text.isascii() else _UNSPACED.sub(r" \g<0> ", fold(text))
    return f" {' '.join(_TOKEN.findall(apart))} "


def _searchable(term: str) -> str:
    """The index knows runs of three characters, so a shorter term must begin a word, and one character be a word."""
    return term if term[2:] else f" {term} "[:3]


class Query:
    """Words, which may be parts of longer ones, and phrases in quotation marks."""

    def __init__(self, typed: str) -> None:
        pieces = [piece for phrase, word in _TYPED.findall(typed) for piece in ([phrase] if phrase else cut_han(word))]
        self._terms = [tokens for piece in pieces if (tokens := _TOKEN.findall(_spaced(piece)))][:MAX_TERMS]
        # Tokens hold no quotation mark, so nothing that was typed is FTS5 syntax.
        self._runs = [_searchable(" ".join(tokens)) for tokens in self._terms]
        self.expressions = [f'"{run}"' for run in self._runs]
        # Such as `=>` or an emoji, which the index leaves out.
        self.symbols = [] if self._terms else typed.replace("\0", " ").split()[:MAX_TERMS]

    def conditions(self) -> tuple[str, Sequence[str]]:
        """SQL on the conversation `c`, and its values."""
        indexed = f" AND +c.rowid IN (SELECT rowid >> {_SHIFT} FROM message_index WHERE message_index MATCH ?)"
        scanned = " AND EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id AND instr(text, ?))"
        return indexed * len(self.expressions) + scanned * len(self.symbols), self.expressions or self.symbols

    def hit(self, database: Database, conversation: int) -> tuple[str, str] | None:
        """The id and a passage of the conversation's newest message with all the terms, or else with the first."""
        for runs in (self._runs, self._runs[:1]) if self._runs else ():
            found = database.rows(
                f"""SELECT id, text FROM messages WHERE rowid = (SELECT rowid - ? FROM message_index
                WHERE rowid BETWEEN ? AND ?{" AND instr(tokens, ?)" * len(runs)} ORDER BY rowid DESC LIMIT 1)""",
                *(conversation << _SHIFT, *_range_of(conversation), *runs),
            )
            if found:
                return found[0][0], self._passage(found[0][1])
        return None

    def _passage(self, text: str) -> str:
        pattern = re.compile(r"[\W_]*".join(self._terms[0]))
        line = next((line for line in text.splitlines() if pattern.search(fold(line))), text)
        # Folding seldom changes a line's length, and never by much.
        start = max((found.start() if (found := pattern.search(fold(line))) else 0) - _PASSAGE_LEAD, 0)
        return ("…" if start else "") + one_line(line[start:], _PASSAGE_LENGTH)


def _range_of(conversation: int) -> tuple[int, int]:
    return conversation << _SHIFT, ((conversation + 1) << _SHIFT) - 1


def index_some(database: Database) -> bool:
    """False when nothing was waiting. A batch is small, so that other writers get their turn."""
    if not database.value("SELECT 1 FROM unindexed"):
        return False
    with database.transaction(durable=False) as connection:
        waiting = connection.execute(
            f"""SELECT u.message, (c.rowid << {_SHIFT}) + u.message, m.text FROM unindexed u
            LEFT JOIN messages m ON m.rowid = u.message LEFT JOIN conversations c ON c.id = m.conversation_id
            LIMIT {_BATCH}"""
        ).fetchall()
        entries = ((entry, _spaced(text)) for _, entry, text in waiting if entry)
        connection.executemany("INSERT OR REPLACE INTO message_index (rowid, tokens) VALUES (?, ?)", entries)
        connection.executemany("DELETE FROM unindexed WHERE message = ?", (row[:1] for row in waiting))
    return True


def erase(connection: sqlite3.Connection, conversation: int) -> None:
    if connection.execute("DELETE FROM message_index WHERE rowid BETWEEN ? AND ?", _range_of(conversation)).rowcount:
        # Until its segments are merged, FTS5 keeps the words of deleted entries.
        connection.execute("INSERT INTO message_index (message_index) VALUES ('optimize')")
