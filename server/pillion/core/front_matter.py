"""The `---` header of a rule or a skill, as people write it.

Most such headers are not valid YAML: `globs: *.py` is an alias there, and `description: Use when: deploying` an error.
So each entry is read by itself, and one that YAML refuses is taken as typed. Every scalar stays text. PyYAML is
imported only for escapes, block scalars and nested flow collections.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pillion.core.language import tr
from pillion.core.lists import split_list
from pillion.core.text import is_text

MAX_HEADER_LENGTH = 32_768
_MAX_DEPTH = 8
_OPENING = re.compile(r"(?:[^\S\n]*+\n|\ufeff)*+([^\S\n]*+)-{3,}[^\S\n]*\n")
_CLOSING = r"^[^\S\n]{0,%d}(?:-{3,}|\.\.\.)[^\S\n]*$"
_NAME = r"""(["']?)([\w$][\w ./()-]{0,80}?)\1\s*"""
_KEY = re.compile(_NAME + "[:：]")
_NESTED_KEY = re.compile(_NAME + r":(?=\s|$)")
_ITEM = re.compile(r"""-(?=[\s*"']|$)""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SIMPLY_QUOTED = re.compile(r"""(?:"([^"\\]*)"|'((?:[^']|'')*+)')(?:\s+#.*)?""")
_BLOCK_SCALAR = re.compile(r"[|>][-+\d]{0,2}(?:\s+#.*)?")
_SWITCH_WORDS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def plain_key(key: str) -> str:
    """`alwaysApply`, `always_apply` and `Always-Apply` are one key."""
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


class _Folded(str):
    """Plain text of several lines. YAML joins them, but they may be a list that lacks its dashes."""

    lines: str


@dataclass(frozen=True)
class HeaderEntry:
    key: str
    # Text, or a list or dict of the same.
    value: Any
    line: int
    written: str


@dataclass
class FrontMatter:
    body: str
    # By `plain_key`.
    entries: dict[str, HeaderEntry] = field(default_factory=dict)
    # Each is a line, counted from 0, and a cause.
    faults: list[tuple[int, str]] = field(default_factory=list)
    present: bool = False

    def get(self, key: str) -> Any:
        entry = self.entries.get(plain_key(key))
        return entry.value if entry else None

    def line_of(self, key: str) -> int:
        entry = self.entries.get(plain_key(key))
        return entry.line if entry else 0

    def below(self, key: str) -> dict[str, HeaderEntry]:
        """The entries of a table that is written on the lines under `key`."""
        entry = self.entries.get(plain_key(key))
        if entry is None or not isinstance(entry.value, dict):
            return {}
        first, *rest = entry.written.split("\n")
        return _entries(_dedent(rest), entry.line + 1, [], 1) if "{" not in first else {}

    def text(self, key: str) -> str:
        """Prose that happens to look like a list or a table is still prose."""
        entry = self.entries.get(plain_key(key))
        if entry is None or isinstance(entry.value, str):
            return entry.value.strip() if entry else ""
        return " ".join(_KEY.sub("", entry.written, count=1).split())


def parse(text: str) -> FrontMatter:
    """Takes text with LF line ends, and never raises."""
    if not (opening := _OPENING.match(text)):
        return FrontMatter(text)
    start, first_line = opening.end(), opening[0].count("\n")
    closing = re.compile(_CLOSING % len(opening[1]), re.MULTILINE).search(text, start)
    if closing is None and not _KEY.match(text[start:].lstrip()):
        # Markdown's own rule across the page.
        return FrontMatter(text)
    if closing is None or closing.start() - start > MAX_HEADER_LENGTH:
        cause = tr("no closing --- comes within {max_header_length:,} characters", max_header_length=MAX_HEADER_LENGTH)
        return FrontMatter(text, faults=[(first_line - 1, cause)], present=True)
    header = FrontMatter(text[closing.end() :].lstrip("\n"), present=True)
    lines = _dedent(text[start : closing.start()].split("\n")[:-1])
    header.entries = _entries(lines, first_line, header.faults, 0)
    return header


def _is_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _dedent(lines: list[str]) -> list[str]:
    margin = min((len(line) - len(line.lstrip()) for line in lines if not _is_blank(line)), default=0)
    return [line[margin:] if line[:margin].isspace() else line for line in lines]


def _groups(lines: list[str], opener: re.Pattern[str]) -> list[tuple[int, list[str]]]:
    """Each line that `opener` matches, by its place, with the lines that belong to it."""
    groups: list[tuple[int, list[str]]] = []
    for place, line in enumerate(lines):
        belongs = _is_blank(line) or line[0].isspace() or line[0] in "]}\"'" or _ITEM.match(line)
        if groups and belongs and not opener.match(line):
            groups[-1][1].append(line)
        elif not _is_blank(line):
            groups.append((place, [line]))
    return groups


def _entries(lines: list[str], start: int, faults: list[tuple[int, str]], depth: int) -> dict[str, HeaderEntry]:
    entries: dict[str, HeaderEntry] = {}
    contradicted = set()
    for place, group in _groups(lines, _KEY):
        line = start + place
        if not (found := _KEY.match(group[0])):
            faults.append((line, tr("line {line} is not `key: value`", line=line + 1)))
            continue
        key, value = found[2], _value(group[0][found.end() :].strip(), group[1:], line, faults, depth)
        if entries.setdefault(plain_key(key), HeaderEntry(key, value, line, "\n".join(group))).value != value:
            contradicted.add(plain_key(key))
            faults.append((line, tr("{key} is given twice", key=key)))
    return {key: entry for key, entry in entries.items() if key not in contradicted}


def _value(first: str, rest: list[str], line: int, faults: list[tuple[int, str]], depth: int) -> Any:
    if not _is_blank(first):
        return _scalar(first, rest)
    return _block(_dedent(rest), line + 1, faults, depth + 1)


def _block(lines: list[str], start: int, faults: list[tuple[int, str]], depth: int) -> Any:
    place = next((place for place, line in enumerate(lines) if not _is_blank(line)), None)
    if place is None:
        return ""
    if depth < _MAX_DEPTH and _NESTED_KEY.match(lines[place]):
        return {entry.key: entry.value for entry in _entries(lines, start, faults, depth).values()}
    if depth < _MAX_DEPTH and _ITEM.match(lines[place].lstrip()):
        items = []
        for at, group in _groups([*lines[:place], lines[place].lstrip(), *lines[place + 1 :]], _ITEM):
            inner = [" " + group[0][1:] if _ITEM.match(group[0]) else group[0], *group[1:]]
            items.append(_block(_dedent(inner), start + at, faults, depth + 1))
        return items
    return _scalar(lines[place].strip(), lines[place + 1 :])


def _scalar(first: str, rest: list[str]) -> Any:
    more = [text.strip() for text in rest if not _is_blank(text)]
    if not more and (quoted := _SIMPLY_QUOTED.fullmatch(first)):
        return quoted[1] if quoted[1] is not None else quoted[2].replace("''", "'")
    is_flow = first[0] in "[{" and any(mark in text for text in (first, *more) for mark in "\"':")
    if is_flow or first[0] in "\"'" or _BLOCK_SCALAR.fullmatch(first):
        value = _strictly("\n".join([first, *(f" {text}" for text in rest)]))
        if value is not None and _is_sound(value, 0):
            return value
    if not more and first in ("~", "null"):
        return ""
    lines = "\n".join(_COMMENT.sub("", text).strip() for text in (first, *more))
    if not more:
        return lines
    folded = _Folded(lines.replace("\n", " "))
    folded.lines = lines
    return folded


def _strictly(written: str) -> Any:
    """None for what is neither JSON nor YAML."""
    try:
        return json.loads(written, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        import yaml

    try:
        # An alias would let a few lines stand for a vast value.
        if not any(isinstance(token, yaml.AliasToken) for token in yaml.scan(f"k: {written}\n")):
            return yaml.load(f"k: {written}\n", yaml.BaseLoader)["k"]
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        pass
    return None


def _is_sound(value: Any, depth: int) -> bool:
    """An escape can spell a NUL or half of a character, which could be neither stored nor sent."""
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _MAX_DEPTH and all(_is_sound(part, depth + 1) for part in parts)
    return is_text(str(value))


def as_switch(value: Any) -> bool | None:
    """None for an absent or empty value. Raises ValueError for one that is neither yes nor no."""
    if value in (None, ""):
        return None
    if (switch := _SWITCH_WORDS.get(str(value).strip().lower())) is None:
        raise ValueError(tr("it must be true or false"))
    return switch


def as_list(value: Any) -> list[str]:
    """The items of a list, or of text split on commas outside braces. Raises ValueError for anything else."""
    if value is None:
        return []
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [part for item in value for part in as_list(item)]
    if not isinstance(value, str):
        raise ValueError(tr("it must be text or a list of text"))
    return split_list(value.lines if isinstance(value, _Folded) else value)
