"""Keyword search across all types, in one BM25 order."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pillion.core.language import tr
from pillion.core.search_terms import Term, query_terms
from pillion.records import values
from pillion.records.kinds import KINDS, Kind
from pillion.records.queries import Where
from pillion.records.store import Record, RecordStore, placeholders

MAX_QUERY_LENGTH, MAX_TERMS = 2000, 100


class Hit(NamedTuple):
    record: Record
    score: float


class _Ranked(NamedTuple):
    key: int
    type: str
    id: str
    score: float


def terms_of(store: RecordStore, text: str) -> list[Term]:
    terms = query_terms(values.text("text", text, MAX_QUERY_LENGTH), partial(_is_indexed_word, store))
    if len(terms) > MAX_TERMS:
        raise values.invalid("text", tr("has more than {max_terms} keywords", max_terms=MAX_TERMS))
    return terms


def as_beginning(term: Term) -> Term:
    """For a word that is still being typed."""
    return term._replace(words=f"{term.words}*", pieces=f"{term.pieces.removesuffix('*')}*")


def search(
    store: RecordStore, terms: Sequence[Term], *, match: str, where: Where, limit: int, kind: Kind | None = None
) -> tuple[list[Hit], int]:
    """Whole words as written come first, then parts of words and other forms. With `kind`, `where` may name `r`.

    Gives the number of all matches too.
    """
    if not terms:
        return [], 0
    operator = " AND " if match == "all" else " OR "
    words, pieces = operator.join(term.words for term in terms), operator.join(term.pieces for term in terms)
    ranked = _rank(store, "words", words, where, limit, kind)
    if len(ranked) < limit:
        keys = [found.key for found in ranked]
        others = where.also(f"e.key NOT IN ({placeholders(keys)})", *keys)
        ranked += _scaled_below(_rank(store, "pieces", pieces, others, limit - len(keys), kind), ranked)
    hits = [Hit(store.get(KINDS[found.type], found.id), found.score) for found in ranked]
    if len(hits) < limit:
        return hits, len(hits)
    # The pieces hold all that the words do, except a beginning that is longer than its word's stem.
    searched = {"pieces": pieces} | ({"words": words} if words.endswith("*") else {})
    matches = " UNION ".join(f"SELECT e.key {matching(table, where, kind)}" for table in searched)
    bound = [value for expression in searched.values() for value in (expression, *where.values)]
    return hits, store.value(f"SELECT count(*) FROM ({matches})", *bound)


def matching(table: str, where: Where, kind: Kind | None = None) -> str:
    """FROM and WHERE, to be given the expression and then `where.values`."""
    # CROSS JOIN fixes the order: the other way round, SQLite would run the match once for each entry.
    own_table = f"CROSS JOIN {kind.table} r ON r.key = e.key" if kind else ""
    return (
        f"FROM {table} CROSS JOIN entries e ON e.key = {table}.rowid {own_table} WHERE {table} MATCH ? AND {where.sql}"
    )


def _is_indexed_word(store: RecordStore, word: str) -> bool:
    return bool(store.value("SELECT 1 FROM words WHERE words MATCH ? LIMIT 1", f'"{word}"'))


def _rank(
    store: RecordStore, table: str, expression: str, where: Where, limit: int, kind: Kind | None
) -> list[_Ranked]:
    found = store.run(
        f"SELECT e.key, e.type, e.id, -bm25({table}, ?, ?, ?) AS score {matching(table, where, kind)} "
        "ORDER BY score DESC, e.day DESC, e.type, e.id LIMIT ?",
        *(*store.options.weights, expression, *where.values, limit),
    )
    return [_Ranked(*columns) for columns in found]


def _scaled_below(wider: Sequence[_Ranked], exact: Sequence[_Ranked]) -> list[_Ranked]:
    """The two indexes score on their own scales, and the scores of one result must fall from first to last."""
    if not (wider and exact and wider[0].score):
        return list(wider)
    factor = min(1, exact[-1].score / wider[0].score) / 2
    return [found._replace(score=found.score * factor) for found in wider]
