"""What people call a type, a field or a choice: its own name in any style, or its label in either language."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import get_args

from pillion.core.language import Language, speaking
from pillion.records import labels
from pillion.records.kinds import FIELDS, FILED_ON, KINDS, Field

TYPE_HEADINGS = ("type", "类型")
_FILED_ON = Field(FILED_ON, "day")
_OTHER_HEADINGS = {
    "dueAt": ("duedate", "deadline", "截止日期", "截止时间"),
    "note": ("notes", "备注"),
    "rating": ("评分",),
    "category": ("类别", "分类"),
    "action": ("动作",),
}


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _in_each_language(labelled: Callable[[], Iterable[tuple[str, str]]]) -> list[tuple[str, str]]:
    """Pairs of a name and one of its labels."""
    pairs: list[tuple[str, str]] = []
    for language in get_args(Language):
        with speaking(language):
            pairs += [(name, plain(label)) for name, label in labelled()]
    return pairs


@cache
def _types() -> dict[str, str]:
    pairs = _in_each_language(lambda: ((name, label) for name, both in labels.of_types().items() for label in both))
    return {label: name for name, label in pairs} | {plain(name): name for name in FIELDS}


def type_spelled(written: str) -> str:
    """`diary` and 日记 are `daily_log`. An unknown name stays, for the caller to refuse."""
    return written if written in FIELDS else _types().get(plain(written), written)


@cache
def _choices(field: Field) -> dict[str, str]:
    pairs = _in_each_language(lambda: labels.of_choices().items())
    return {label: name for name, label in pairs if name in field.choices}


def choice_spelled(field: Field, written: str) -> str:
    return written if written in field.choices else _choices(field).get(plain(written), written)


@cache
def headings(type_name: str) -> dict[str, Field]:
    """By their `plain` spelling. Whatever a type calls its title and its date, they answer to those words too."""
    fields = FIELDS[type_name]
    usual: dict[str, Field] = {}
    if kind := KINDS.get(type_name):
        day = fields[kind.dated] if kind.dated else _FILED_ON
        named = {"title": kind.title, "date": day, **fields, **({} if kind.dated else {FILED_ON: day})}
        pairs = _in_each_language(lambda: labels.of_fields().items())
        pairs += [(name, other) for name, others in _OTHER_HEADINGS.items() for other in others]
        usual = {label: named[name] for name, label in pairs if name in named}
        usual |= {"day": day} | {plain(name): field for name, field in named.items()}
    return usual | {plain(name): field for name, field in fields.items()}
