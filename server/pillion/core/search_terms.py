"""Cuts text into words for searching, and into tokens for the two indexes of the records.

`words` holds Jieba's words and other words as they are written. `pieces` holds every pair of neighbouring Han
characters, so that any run of them can be found. It parts letters from digits, and FTS5 reduces its English words to
their stems.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, kana and Hangul do not set their words apart either, but Jieba cannot cut them.
_UNSPACED = "\u0e00-\u0eff\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
_HAN_RUN = re.compile(f"[{_HAN}]+")
_RUN = re.compile(f"([{_HAN}]+)|([{_UNSPACED}]+)")
# The first form is for c++ and f#.
_WORD = re.compile(r"[a-z](?:\+\+|#)|[^\W_]+")
_DIGITS = re.compile("([0-9]+)")
_JOINED_WORDS = re.compile(f"(?:{_WORD.pattern})(?:[-._'’](?:{_WORD.pattern}))*")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufe00-\ufe0f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HAS_STROKED = re.compile("[øłđıæœ]")
# Jieba keeps the interpreter to itself for as long as a call lasts.
_JIEBA_STEP = 20_000
_LONGEST_KNOWN_RUN = 10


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


def is_unspaced(word: str) -> bool:
    return bool(_RUN.fullmatch(word))


def _words_of(han: str, unspaced: str, *, with_parts: bool) -> list[str]:
    if not han:
        return [unspaced] if unspaced else []
    import rjieba

    cut = rjieba.cut_for_search if with_parts else rjieba.cut
    return [word for start in range(0, len(han), _JIEBA_STEP) for word in cut(han[start : start + _JIEBA_STEP])]


def _pairs(run: str) -> list[str]:
    """Every character starts a token. The last stands alone, which also keeps two runs from joining."""
    return [run[start : start + 2] for start in range(len(run))]


def _digits_apart(words: list[str]) -> list[str]:
    """People write both iPhone15 and iPhone 15."""
    return " ".join(_DIGITS.split(" ".join(words))).split()


def _stretches(text: str) -> Iterator[tuple[str, str, str]]:
    """In order: some text with spaces between its words, then a Han run or another unspaced one, or neither."""
    parts = [part or "" for part in _RUN.split(fold(text))] + ["", ""]
    return zip(parts[::3], parts[1::3], parts[2::3], strict=True)


def index_tokens(text: str) -> tuple[str, str]:
    """The text for `words`, and for `pieces`."""
    words: list[str] = []
    pieces: list[str] = []
    for spaced, han, unspaced in _stretches(text):
        plain = _WORD.findall(spaced)
        words += plain + _words_of(han, unspaced, with_parts=True)
        pieces += _digits_apart(plain) + _pairs(han or unspaced)
    return " ".join(words), " ".join(pieces)


def spaced_pieces(text: str) -> list[str]:
    """Those of its pieces that are words between spaces."""
    return _digits_apart(_WORD.findall(_RUN.sub(" ", fold(text))))


def _known_words(han: str, is_indexed_word: Callable[[str], bool]) -> list[str] | None:
    """The run as the fewest words that Jieba has found in the records. Loading Jieba takes far longer than a search."""
    if len(han) == 1:
        return [han]
    if len(han) > _LONGEST_KNOWN_RUN:
        return None
    covers: list[tuple[int, list[str]]] = [(0, [])]
    seen = {0}
    for start, words in covers:
        for end in range(len(han), start + 1, -1):
            # A single character is a word too often to prove anything.
            if end not in seen and end != len(han) - 1 and is_indexed_word(han[start:end]):
                if end == len(han):
                    return [*words, han[start:]]
                seen.add(end)
                covers.append((end, [*words, han[start:end]]))
    return None


def cut_han(word: str) -> list[str]:
    """The word as it is written, parted where Chinese words meet each other or another script."""
    parts = filter(None, _RUN.split(word))
    return [
        piece
        for part in parts
        for piece in (_words_of(part, "", with_parts=False) if part[2:] and _HAN_RUN.fullmatch(part) else [part])
    ]


def _phrase(tokens: list[str]) -> str:
    return f'"{" ".join(tokens)}"'


def query_terms(text: str, is_indexed_word: Callable[[str], bool]) -> list[Term]:
    """Tokens hold no quotation mark and each is quoted, so nothing in a query is FTS5 syntax."""
    terms = []
    for spaced, han, unspaced in _stretches(text):
        for joined in _JOINED_WORDS.findall(spaced):
            plain = _WORD.findall(joined)
            terms.append(Term(joined, _phrase(plain), _phrase(_digits_apart(plain))))
        for word in _known_words(han, is_indexed_word) or _words_of(han, unspaced, with_parts=False):
            pieces = _phrase(_pairs(word)[:-1]) if len(word) > 1 else f'"{word}"*'
            terms.append(Term(word, f'"{word}"', pieces))
    return list(dict.fromkeys(terms))
