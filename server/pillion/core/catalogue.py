"""A list of things that the model may load, rules or skills: fitted to a budget, and searchable when it is cut."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pillion.core.footprint import Footprint
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.ranking import rank
from pillion.core.text import one_line, size_of
from pillion.core.tool import Outcome
from pillion.core.turn import Notice

_DESCRIPTION_LENGTHS = (1024, 400, 200, 100, 70)
_MAX_RESULTS = 12
_MAX_WARNINGS = 20
_MAX_NAMED = 100


class CatalogueItem(NamedTuple):
    name: str
    description: str


def budget(profile: ModelProfile, most: int, share_of_context: float) -> int:
    """In bytes, of which a token is taken to hold three."""
    window = profile.context_tokens
    return min(most, int(window * 3 * share_of_context)) if window else most


def _line(item: CatalogueItem, length: int) -> str:
    return f"- {one_line(item.name, 300)}: {one_line(item.description, length)}"


@lru_cache(maxsize=8)
def fit(items: tuple[CatalogueItem, ...], room: int, tool: str) -> tuple[str, int]:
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


def look_up(offered: Sequence[tuple[CatalogueItem, Path | None]], name: str, query: str | None) -> Outcome:
    """The answer to a query, or to a name that cannot be loaded. Each item comes with the root whose text it is."""
    roots = dict(offered)
    found = rank(query or name, list(roots))[:_MAX_RESULTS]
    text = "\n".join(_line(item, 300) for item in found) or "Nothing matches. Try other words."
    if is_miss := bool(name and not query):
        text = f"Nothing of that name can be loaded. The nearest:\n{text}"
    return Outcome(text, is_error=is_miss, footprint=Footprint.of_roots(roots[item] for item in found))


def some_notices(kind: str, messages: Sequence[str]) -> list[Notice]:
    """One for each broken file, short of a flood."""
    notices = [Notice(kind, message) for message in messages[:_MAX_WARNINGS]]
    if (more := len(messages) - _MAX_WARNINGS) > 0:
        notices.append(Notice(kind, tr("{more} more files have problems.", more=more)))
    return notices


def name_some(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (tr(" and {more} more", more=more) if more > 0 else "")
