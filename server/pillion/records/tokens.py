"""Cuts text into tokens for the two indexes.

`words` holds Jieba's words and other words as they are written. `pieces` holds every pair of neighbouring Han
characters, so that any run of them can be found, and FTS5 reduces its English words to their stems.
"""

import re
import unicodedata
from typing import NamedTuple

_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, kana and Hangul do not set their words apart either, but Jieba cannot cut them.
_UNSPACED = "\u0e00-\u0eff\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
_LETTER = rf"[^\W_{_HAN}{_UNSPACED}]"
# The first form is for c++ and f#.
_WORD = rf"[a-z](?:\+\+|#)|{_LETTER}+"
_IN_RECORDS = re.compile(rf"([{_HAN}]+)|([{_UNSPACED}]+)|({_WORD})")
_IN_QUERIES = re.compile(rf"([{_HAN}]+)|([{_UNSPACED}]+)|((?:{_WORD})(?:[-._'’](?:{_WORD}))*)")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufe00-\ufe0f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HAS_STROKED = re.compile("[øłđıæœ]")
# Jieba keeps the interpreter to itself for as long as a call lasts.
_JIEBA_STEP = 20_000


class Term(NamedTuple):
    """One keyword of a query, with its FTS5 expression for each index."""

    text: str
    words: str
    pieces: str


def fold(text: str) -> str:
    """Case, accents and full-width forms make no difference."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain.translate(_STROKED) if _HAS_STROKED.search(plain) else plain)


def _jieba(run: str, *, with_parts: bool) -> list[str]:
    import rjieba

    cut = rjieba.cut_for_search if with_parts else rjieba.cut
    return [word for start in range(0, len(run), _JIEBA_STEP) for word in cut(run[start : start + _JIEBA_STEP])]


def _pairs(run: str) -> list[str]:
    """Every character starts a token. The last stands alone, which also keeps two runs from joining."""
    return [run[start : start + 2] for start in range(len(run))]


def index_tokens(text: str) -> tuple[str, str]:
    """The text for `words`, and for `pieces`."""
    words: list[str] = []
    pieces: list[str] = []
    for han, unspaced, word in _IN_RECORDS.findall(fold(text)):
        words += _jieba(han, with_parts=True) if han else [unspaced or word]
        pieces += [word] if word else _pairs(han or unspaced)
    return " ".join(words), " ".join(pieces)


def query_terms(text: str) -> list[Term]:
    """Tokens hold no quotation mark and each is quoted, so nothing in a query is FTS5 syntax."""
    terms = []
    for han, unspaced, joined in _IN_QUERIES.findall(fold(text)):
        if joined:
            phrase = f'"{index_tokens(joined)[0]}"'
            terms.append(Term(joined, phrase, phrase))
            continue
        for word in _jieba(han, with_parts=False) if han else [unspaced]:
            pieces = f'"{" ".join(_pairs(word)[:-1])}"' if len(word) > 1 else f'"{word}"*'
            terms.append(Term(word, f'"{word}"', pieces))
    return list(dict.fromkeys(terms))
