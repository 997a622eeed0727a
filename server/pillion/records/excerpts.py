"""The passage of a record that a search matched, with the words that did."""

import contextlib
import itertools
import re
import sqlite3
from collections.abc import Collection, Sequence
from functools import lru_cache

from pillion.core.search_terms import Term, fold, is_unspaced, spaced_pieces
from pillion.core.text import one_line
from pillion.records.index import searched_text
from pillion.records.store import Record
from pillion_protocol.records import Marked

_LENGTH, _LEAD = 200, 24
NO_WORDS = re.compile("(?!)")
_folded = lru_cache(maxsize=8192)(fold)


def matched_words(terms: Sequence[Term], records: Sequence[Record]) -> set[str]:
    """The terms as these records spell them."""
    words = {term.text for term in terms if is_unspaced(term.text)}
    if not (asked := [(piece, term.pieces[-1] == "*") for term in terms for piece in spaced_pieces(term.text)]):
        return words
    spelt = {piece for record in records for piece in spaced_pieces(f"{record.title} {body_of(record)}")}
    beginnings = tuple(piece for piece, is_beginning in asked if is_beginning)
    # Only FTS5 knows its stems. Its own `highlight` takes seconds on a long text with many matches.
    with contextlib.closing(sqlite3.connect(":memory:")) as stems:
        stems.execute("""CREATE VIRTUAL TABLE spelt USING fts5(word, tokenize = "porter ascii tokenchars '+#'")""")
        stems.executemany("INSERT INTO spelt VALUES (?)", zip(spelt))
        expression = " OR ".join(f'"{piece}"{"*" * is_beginning}' for piece, is_beginning in asked)
        words.update(word for (word,) in stems.execute("SELECT word FROM spelt(?)", (expression,)))
    return words | {word for word in spelt if word.startswith(beginnings)}


def pattern_of(words: Collection[str]) -> re.Pattern[str]:
    def bounded(word: str) -> str:
        same = r"\d" if word.isdigit() else "[a-z]"
        return word if is_unspaced(word) else f"(?<!{same}){re.escape(word)}(?!{same})"

    return re.compile("|".join(map(bounded, sorted(words, key=len, reverse=True)))) if words else NO_WORDS


def _spans(text: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    if text.isascii():
        return [found.span() for found in pattern.finditer(text.lower())]
    # Folding changes lengths, so each folded character is traced back to its place.
    letters = list(map(_folded, text))
    places = [*itertools.chain.from_iterable([place] * len(letter) for place, letter in enumerate(letters)), len(text)]
    spans = (found.span() for found in pattern.finditer("".join(letters)))
    return [(places[start], max(places[end], places[end - 1] + 1)) for start, end in spans]


def marked(text: str, pattern: re.Pattern[str]) -> list[Marked]:
    """The text on one line. A long one is cut to the stretch with the most different matches."""
    if pattern is NO_WORDS:
        return [Marked(text=one_line(text, _LENGTH))] if text else []
    spans = _spans(text := " ".join(text.split()), pattern)

    def variety(first: int) -> int:
        near = itertools.takewhile(lambda span: span[1] <= spans[first][0] + _LENGTH, spans[first : first + 20])
        return len({text[start:end].lower() for start, end in near})

    begin = max(0, spans[max(range(min(len(spans), 1000)), key=variety)][0] - _LEAD) if spans else 0
    if begin:
        begin = text.find(" ", begin, begin + _LEAD) + 1 or begin
    stop, place = begin + _LENGTH, begin
    parts = [("…" if begin else "", False)]
    for start, end in spans:
        if place <= start < stop:
            parts += [(text[place:start], False), (text[start:end], True)]
            place = end
    parts.append((text[place:stop] + ("…" if max(place, stop) < len(text) else ""), False))
    return [Marked(text=part, matched=is_match or None) for part, is_match in parts if part]


def body_of(record: Record) -> str:
    """All of its searched text that is not shown by itself."""
    text = searched_text(record.kind, record.row)
    return " · ".join(filter(str.strip, [text.title.removeprefix(record.title), text.body]))
