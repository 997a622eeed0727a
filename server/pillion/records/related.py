"""The records that are near a question, though they lack some of its words."""

import json
import math
import statistics
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, Protocol

from pillion.core.search_terms import Term
from pillion.records import questions
from pillion.records.queries import Where
from pillion.records.search import Hit, matching
from pillion.records.store import RecordStore

_CANDIDATES = 200
# Against a cosine, which lies between about 0 and 1 as the share of the question's words does.
_WORDS_WEIGHT, _TIME_WEIGHT = 0.7, 0.15
# How much of the words' score is their BM25, which prefers short records and titles, rather than their presence.
_BM25_SHARE = 0.1


class Nearness(NamedTuple):
    nearest: list[int]
    # The cosines of those records among the keys that have a vector.
    of: Callable[[Collection[int]], dict[int, float]]


class Meaning(Protocol):
    def nearness(self, store: RecordStore, question: str, where: Where, count: int) -> Nearness | None:
        """None unless the records are indexed by meaning."""


def related(
    store: RecordStore,
    question: str,
    terms: Sequence[Term],
    where: Where,
    limit: int,
    besides: Collection[int],
    meaning: Meaning | None,
) -> list[Hit]:
    if limit <= 0 or not terms:
        return []
    count = _CANDIDATES + len(besides)
    nearness = meaning and meaning.nearness(store, question, where, count)
    nearest, times = nearness.nearest if nearness else [], questions.named_time(question)
    scores = _by_words(store, telling := questions.telling(terms), where, times, count, nearest)
    if not scores:
        scores = _by_words(store, questions.fragments(telling), where, times, count, ())
    if nearness:
        cosines = nearness.of(keys := {*scores, *nearest})
        # A record that still waits for its vector is neither favoured nor lost.
        usual = statistics.median(cosines.values() or [0])
        scores = {key: cosines.get(key, usual) + _WORDS_WEIGHT * scores.get(key, 0) for key in keys}
    days = dict(
        store.run("SELECT key, day FROM entries WHERE key IN (SELECT value FROM json_each(?))", _listed(scores))
    )
    for key, day in days.items():
        scores[key] += _TIME_WEIGHT * sum(fnmatchcase(day, pattern) for pattern in times)
    best = sorted(days.keys() - besides, key=lambda key: (scores[key], days[key], key), reverse=True)[:limit]
    return [Hit(record, scores[key]) for key in best if (record := store.by_key(key))]


def _listed(keys: Collection[int]) -> str:
    return json.dumps(list(keys))


def _by_words(
    store: RecordStore, terms: Sequence[Term], where: Where, times: Sequence[str], count: int, others: Collection[int]
) -> dict[int, float]:
    """The share of the question that each candidate holds, with rare words counting most.

    FTS5's BM25 alone would not do: it has no scale, and it ignores a word that half of the records have.
    """
    total = store.value("SELECT count(*) FROM entries")
    holders = {term: store.value("SELECT count(*) FROM pieces WHERE pieces MATCH ?", term.pieces) for term in terms}
    weights = {term: math.log(1 + (max(total - held, 0) + 0.5) / (held + 0.5)) for term, held in holders.items()}
    if not (present := [term for term in terms if holders[term]]):
        return {}
    # Ranking every holder of an everyday word is slow. Where there are rarer words, its newest holders fill the list.
    rare = [term for term in present if holders[term] <= max(count, total // 10)] or present
    ranks = _ranks(store, rare, where, times, count)
    if len(ranks) < count and rare != present:
        newest = f"SELECT e.key, 0 {matching('pieces', where)} ORDER BY pieces.rowid DESC LIMIT ?"
        ranks = dict(store.run(newest, " OR ".join(term.pieces for term in present), *where.values, count)) | ranks
    best = max(ranks.values(), default=0) or 1
    scores = {key: _BM25_SHARE * rank / best for key, rank in ranks.items()}
    among = "SELECT rowid FROM pieces WHERE pieces MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
    candidates, whole = _listed({*ranks, *others}), sum(weights.values())
    for term in present:
        for (key,) in store.run(among, term.pieces, candidates).fetchall():
            scores[key] = scores.get(key, 0) + (1 - _BM25_SHARE) * weights[term] / whole
    return scores


def _ranks(
    store: RecordStore, terms: Sequence[Term], where: Where, times: Sequence[str], count: int
) -> dict[int, float]:
    ranked = (
        f"SELECT e.key, -bm25(pieces, ?, ?, ?) AS score {matching('pieces', where)} "
        "ORDER BY score * (1 + (e.day GLOB ?)) DESC, e.day DESC LIMIT ?"
    )
    expression = " OR ".join(term.pieces for term in terms)
    return dict(store.run(ranked, *store.options.weights, expression, *where.values, times[0] if times else "", count))
