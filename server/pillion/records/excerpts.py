"""The passage of a record that a search matched, with the words that did."""

import itertools
import json
import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from pillion.core.search_terms import Term, fold, is_unspaced
from pillion.core.text import one_line
from pillion.records.index import searched_text
from pillion.records.store import Record, Store
from pillion_protocol.records import Marked

_LENGTH, _LEAD = 200, 24
_OPEN, _CLOSE = "\x02", "\x03"
NO_WORDS = re.compile("(?!)")
_folded = lru_cache(maxsize=8192)(fold)


def matched_words(store: Store, terms: Sequence[Term], keys: Collection[int]) -> set[str]:
    """The terms as these records spell them. Only FTS5 knows which words have the same stem."""
    words = {term.text for term in terms if is_unspaced(term.text)}
    if not (spaced := [term for term in terms if term.text not in words]):
        return words
    for table in ("words", "pieces"):
        marked = " || ".join(f"highlight({table}, {column}, '{_OPEN}', '{_CLOSE}')" for column in range(3))
        found = store.run(
            f"SELECT {marked} FROM {table} WHERE {table} MATCH ? AND +rowid IN (SELECT value FROM json_each(?))",
            *(" OR ".join(getattr(term, table) for term in spaced), json.dumps(list(keys))),
        )
        for (text,) in found:
            words.update(" ".join(re.findall(f"{_OPEN}(.*?){_CLOSE}", text)).split())
    return words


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
