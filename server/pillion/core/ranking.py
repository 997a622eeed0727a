"""Which tools, skills or rules a few words are about."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol, TypeVar

_QUERY_LENGTH = 2000
_NAME_WEIGHT = 3
_WORD = re.compile(r"([\u3400-\u9fff]+)|[^\W_\u3400-\u9fff]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=...)(?:ies|ing|ed|es|(?<!s)s|e|y)$")
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about all also am an and any are as at be but by can could did do does for from get give had has have hello
        her here hi him his how i if in into is it its just like mcp me more my no not of on one only or our out please
        s say she should so some t tell than thanks that the their them then there these they this to tool tools up us
        use using want was we were what when where which who why will with would you your""",
    )
)


class Described(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...


T = TypeVar("T", bound=Described)


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    """Rough stems, and pairs of Han characters, which need no dictionary."""
    terms: set[str] = set()
    for found in _WORD.finditer(unicodedata.normalize("NFKC", _CAMEL_HUMP.sub(" ", text)).casefold()):
        if run := found[1]:
            terms.update(run[start : start + 2] for start in range(max(1, len(run) - 1)))
        elif found[0] not in _EMPTY_WORDS:
            terms.add(_ENDING.sub("", found[0]))
    return frozenset(terms)


def rank(
    query: str, items: Sequence[T], *, strict: bool = False, tie: Callable[[T], int] = lambda item: len(item.name)
) -> list[T]:
    """The items that match, best first, then by `tie`. When `strict`, one word of a description is not enough."""
    query = query[:_QUERY_LENGTH]
    asked, spelt_out = _terms.__wrapped__(query), set(re.findall(r"[A-Za-z0-9_-]+", query))
    hits = [(item, asked & _terms(item.name), asked & _terms(item.description[:_QUERY_LENGTH])) for item in items]
    holders = Counter(term for _, named, described in hits for term in named | described)
    scored: list[tuple[bool, float, int, int, T]] = []
    for item, named, described in hits:
        is_spelt_out = item.name in spelt_out or item.name.rpartition("__")[2] == query
        if is_spelt_out or named or len(described) > strict:
            weights = {term: math.log(1 + len(items) / holders[term]) for term in sorted(named | described)}
            score = sum(weight * (_NAME_WEIGHT * (t in named) + (t in described)) for t, weight in weights.items())
            scored.append((not is_spelt_out, -score, tie(item), len(scored), item))
    return [entry[-1] for entry in sorted(scored)]
