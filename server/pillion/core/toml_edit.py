"""Changes one value in a TOML text and leaves every other line as it is.

tomlkit writes the values. It does not place them: it gives a comment to the table above it, and puts a new key in the
wrong table where dotted keys are about.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

Keys = tuple[str, ...]
_TOKEN = re.compile(
    r'''"""(?:[^\\]|\\.)*?"{3,5}|"(?:[^"\\]|\\.)*"|'{3}.*?'{3,5}|'[^']*'|#[^\r\n]*|[\[\]{}=\n]|[^\s"'#\[\]{}=]+''',
    re.DOTALL,
)


class _Statement(NamedTuple):
    """A table's header or a `key = value`, with the whole lines that it takes."""

    table: Keys
    keys: Keys
    start: int
    stop: int
    # None for a header.
    value: slice | None


def with_value(text: str, keys: Keys, value: Any) -> str:
    """`text` is valid TOML. None removes a value or a table, and `{}` makes a table unless it is there."""
    statements = list(_statements(text))
    for each in statements:
        if each.value and keys[: len(each.keys)] == each.keys and (value is not None or keys != each.keys):
            written = _changed(text[each.value], keys[len(each.keys) :], value)
            return text[: each.value.start] + written + text[each.value.stop :]
    inside = [each for each in statements if each.keys[: len(keys)] == keys]
    if value is None:
        return _without(text, inside)
    return text if inside and value == {} else _added(text, statements, keys, value)


def _statements(text: str) -> Iterator[_Statement]:
    table: Keys = ()
    start = depth = 0
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(f"{text}\n"):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] != "\n" or depth:
            tokens += [] if token[0].startswith("#") else [token]
            continue
        if tokens and tokens[0][0] == "[":
            table = _keys(text[start : token.end()])
            yield _Statement(table, table, start, token.end(), None)
        elif tokens:
            equals = next(place for place, each in enumerate(tokens) if each[0] == "=")
            keys = table + _keys(f"{text[start : tokens[equals].end()]}0")
            yield _Statement(table, keys, start, token.end(), slice(tokens[equals + 1].start(), tokens[-1].end()))
        start, tokens = token.end(), []


def _keys(line: str) -> Keys:
    keys: list[str] = []
    nested: Any = tomllib.loads(line)
    while nested and isinstance(nested, dict):
        key, nested = nested.popitem()
        keys.append(key)
    return tuple(keys)


def _spelt(value: Any) -> str:
    import tomlkit

    if isinstance(value, dict):
        pairs = ", ".join(f"{_dotted((key,))} = {_spelt(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spelt, value))}]"
    # tomlkit spells this one as TOML 1.1 does, which tomllib cannot read.
    return re.sub(r"\\(.)", lambda m: r"\u001b" if m[1] == "e" else m[0], tomlkit.item(value).as_string())


def _dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch("[A-Za-z0-9_-]+", key) else _spelt(key) for key in keys)


def _changed(written: str, keys: Keys, value: Any) -> str:
    """`keys` lead into an inline table, if there are any."""
    before, after = (tomllib.loads(f"value = {written}") for _ in range(2))
    *tables, last = ("value", *keys)
    table = after
    for name in tables:
        table = table.get(name, {}) if value is None else table.setdefault(name, {})
    if value is None:
        table.pop(last, None)
    elif value != {} or last not in table:
        table[last] = value
    # By their spelling, since 1 and true are equal.
    return written if _spelt(after) == _spelt(before) else _spelt(after["value"])


def _without(text: str, statements: list[_Statement]) -> str:
    """A comment on a line of its own stays, since it may be about what follows."""
    kept, place = [], 0
    for each in statements:
        before = text[place : each.start]
        kept.append(before if each.value else re.sub(r"(?:^|(?<=\n))\r?\n\Z", "", before))
        place = each.stop
    return "".join([*kept, text[place:]])


def _added(text: str, statements: list[_Statement], keys: Keys, value: Any) -> str:
    end = "\r\n" if "\r\n" in text else "\n"
    text += end if text and not text.endswith("\n") else ""
    table, gap = keys[:-1], end if text else ""
    if value == {}:
        return f"{text}{gap}[{_dotted(keys)}]{end}"
    # The table's own header, or a line that names it by a dotted key.
    beside = [each for each in statements if len(each.table) <= len(table) and each.keys[: len(table)] == table]
    if beside:
        last = beside[-1]
        place = text.index("\n", last.value.stop if last.value else last.start) + 1
        return f"{text[:place]}{_dotted(keys[len(last.table) :])} = {_spelt(value)}{end}{text[place:]}"
    line = f"{_dotted(keys[-1:])} = {_spelt(value)}{end}"
    return f"{text}{gap}[{_dotted(table)}]{end}{line}" if table else f"{line}{gap}{text}"
