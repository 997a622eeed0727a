"""A list of things that the model may load, rules or skills: fitted to a budget, and searchable when it is cut."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.turn import Turn

# A name and its description.
Item = tuple[str, str]
_DESCRIPTION_LENGTHS = (1024, 400, 200, 100, 70)
_MAX_RESULTS = 12
_MAX_WARNINGS = 20
_MAX_NAMED = 100
# A word, or each pair of neighbours in a script that has no spaces.
_TERM = re.compile(r"(?=([\u3040-\u9fff]{2}))|([^\W_\u3040-\u9fff]+)")


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def budget(turn: Turn, most: int, share_of_context: float) -> int:
    """In bytes, of which a token is taken to hold three."""
    window = turn.model.context_tokens
    return min(most, int(window * 3 * share_of_context)) if window else most


def _line(item: Item, length: int) -> str:
    return f"- {one_line(item[0], 300)}: {one_line(item[1], length)}"


@lru_cache(maxsize=8)
def fit(items: tuple[Item, ...], room: int, tool: str) -> tuple[str, int]:
    """The list, and how many of the items it shows. Descriptions are shortened before any item is left out."""
    heading = f"When one of these fits the task, call {tool} with its name before you answer."
    rest = "{} more are not listed. To find them, call " + tool + " with a query."
    for length in _DESCRIPTION_LENGTHS:
        lines, left = [heading], room - len(heading) - len(rest) - 8
        for item in items:
            line = _line(item, length)
            if (left := left - size_of(line) - 1) < 0:
                break
            lines.append(line)
        else:
            return "\n".join(lines), len(items)
    shown = len(lines) - 1
    return "\n".join([*lines, rest.format(len(items) - shown)]), shown


def search(items: Sequence[Item], query: str) -> list[int]:
    """The places of the best matches. A rare term counts for more, and so does one in the name."""
    terms = {pair or word for pair, word in _TERM.findall(query[:500].casefold())} or {query.strip().casefold()}
    texts = [(name.casefold(), f"{name} {description}".casefold()) for name, description in items]
    scores: dict[int, float] = {}
    for term in terms:
        whole = re.compile(rf"(?<![^\W_]){re.escape(term)}(?![^\W_])")
        holders = [place for place, (_, text) in enumerate(texts) if term in text]
        for place in holders:
            weight = 1 + (term in texts[place][0]) + bool(whole.search(texts[place][1]))
            scores[place] = scores.get(place, 0) + weight * math.log(1 + len(items) / len(holders))
    return sorted(scores, key=lambda place: (-scores[place], place))[:_MAX_RESULTS]


def describe(found: Sequence[Item]) -> str:
    return "\n".join(_line(item, 300) for item in found) or "Nothing matches."


def warn_of_each(turn: Turn, kind: str, messages: Sequence[str]) -> None:
    """One warning for each broken file, short of a flood."""
    for message in messages[:_MAX_WARNINGS]:
        turn.warn(kind, message)
    if (more := len(messages) - _MAX_WARNINGS) > 0:
        turn.warn(kind, tr(f"{more} more files have problems.", f"另有 {more} 个文件存在问题。"))


def name_some(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (tr(f" and {more} more", f" 及另外 {more} 个") if more > 0 else "")
