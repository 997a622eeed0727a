"""A list of things that the model may load, rules or skills: fitted to a budget, and searchable when it is cut."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pillion.core.language import tr
from pillion.core.ranking import rank
from pillion.core.text import one_line, size_of
from pillion.core.turn import Turn
from pillion_protocol.tools import ToolResult

_DESCRIPTION_LENGTHS = (1024, 400, 200, 100, 70)
_MAX_RESULTS = 12
_MAX_WARNINGS = 20
_MAX_NAMED = 100


class Item(NamedTuple):
    name: str
    description: str


def budget(turn: Turn, most: int, share_of_context: float) -> int:
    """In bytes, of which a token is taken to hold three."""
    window = turn.model.context_tokens
    return min(most, int(window * 3 * share_of_context)) if window else most


def _line(item: Item, length: int) -> str:
    return f"- {one_line(item.name, 300)}: {one_line(item.description, length)}"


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


def look_up(offered: Sequence[tuple[Item, Path | None]], name: str, query: str | None, turn: Turn | None) -> ToolResult:
    """The answer to a query, or to a name that cannot be loaded. Each item comes with the root whose text it is."""

    roots = dict(offered)
    found = rank(query or name, list(roots))[:_MAX_RESULTS]
    for item in found:
        if turn and (root := roots[item]):
            turn.quote_workspace(root)
    listing = "\n".join(_line(item, 300) for item in found) or "Nothing matches. Try other words."
    if name and not query:
        return ToolResult(is_error=True, text=f"Nothing of that name can be loaded. The nearest:\n{listing}")
    return ToolResult(text=listing)


def warn_of_each(turn: Turn, kind: str, messages: Sequence[str]) -> None:
    """One warning for each broken file, short of a flood."""
    for message in messages[:_MAX_WARNINGS]:
        turn.warn(kind, message)
    if (more := len(messages) - _MAX_WARNINGS) > 0:
        turn.warn(kind, tr("{more} more files have problems.", more=more))


def name_some(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (tr(" and {more} more", more=more) if more > 0 else "")
