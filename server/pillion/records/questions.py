"""What a question is about: its telling words, and the time that it names."""

import re
from collections.abc import Sequence

from pillion.core.search_terms import Term, fold, query_terms
from pillion.records.days import MONTHS

_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also am an and any anything are as at be been before being both but by can could did
        do does doing done during ever for from had has have having he her hers him his how i if in into is it its last
        many me mine much my not of often on or our she should so some something than that the their them then there
        these they this those to us was we were what when where which while who whom whose why will with would you your
        我 我们 你 他 她 它 他们 的 地 得 了 着 过 是 在 有 和 跟 与 把 被 都 也 还 就 吗 呢 吧 啊 这 那 这个 那个 个 次
        什么 时候 时间 哪 哪里 哪儿 哪个 哪些 哪天 谁 几 几次 多少 多久 怎么 怎么样 如何 为什么 是否 是不是 有没有
        上次 上一次 一次 最近 最后 曾经 一下""",
    )
)
_CLITIC = re.compile(r"(?:['’](?:s|d|m|ll|re|ve)|n['’]t)$")
_BEGINNING = 5
_ORDINAL = r"(\d\d?)(?:st|nd|rd|th)?"
_ENGLISH_TIME = re.compile(
    rf"\b(?:(in|during|of) |{_ORDINAL} (?:of )?)?({'|'.join(MONTHS)})\b(?: {_ORDINAL}\b)?(?:,? (\d{{4}})\b)?"
)
_NUMERIC_TIME = re.compile(r"(?<!\d)(?:(\d{4})[-/年] ?|(?=\d\d?月))(\d\d?)(?:[-/月] ?(\d\d?)(?!\d)|月|\b)")
_YEAR = re.compile(r"\b(?:in|during|of) (\d{4})\b|(\d{4})年")


def _plain_terms(text: str) -> list[Term]:
    return query_terms(text, lambda word: False)


def telling(terms: Sequence[Term]) -> list[Term]:
    """Without the words that any question has, unless there is no other."""
    bare = [
        t for term in terms for t in (_plain_terms(_CLITIC.sub("", term.text)) if _CLITIC.search(term.text) else [term])
    ]
    return list(dict.fromkeys(term for term in bare if term.text not in _EMPTY_WORDS)) or bare


def fragments(terms: Sequence[Term]) -> list[Term]:
    """For when no record has any of the words: 看牙 is near 牙医, and `photography` near `photos`."""
    found = []
    for term in terms:
        if term.text.isascii() and term.text.isalpha() and len(term.text) >= _BEGINNING:
            found.append(term._replace(pieces=f'"{term.text[: _BEGINNING - 1]}"*'))
        else:
            found += _plain_terms(" ".join(re.findall(r"[\u3400-\u9fff]", term.text)))
    return telling(found)


def named_time(question: str) -> list[str]:
    """Patterns for a day, from the widest to the narrowest. `?` stands for any digit."""
    text = fold(question)
    for word, day_before, month, day_after, year in _ENGLISH_TIME.findall(text):
        # Alone, `may` and `march` are verbs.
        if word or day_before or day_after or year:
            return _patterns(year, MONTHS[month], day_before or day_after)
    if numeric := _NUMERIC_TIME.search(text):
        return _patterns(numeric[1], int(numeric[2]), numeric[3])
    return [f"{found[1] or found[2]}-??-??"] if (found := _YEAR.search(text)) else []


def _patterns(year: str | None, month: int, day: str | None) -> list[str]:
    start = f"{year or '????'}-{month:02}"
    return [f"{start}-??", *([f"{start}-{day:0>2}"] if day else [])]
