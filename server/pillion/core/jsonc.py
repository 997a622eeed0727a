"""JSON as people write it in config files, with comments and trailing commas: read, and changed in place."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pillion.core.files import unreadable
from pillion.core.language import tr
from pillion_protocol.base import Json

_MAX_DEPTH = 100
_TOKEN = re.compile(
    r"//[^\n\r\u2028\u2029]*|/\*.*?(?:\*/|\Z)|"
    r"""("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[][{},]|[^][{},:\s\ufeff/]+)""",
    re.DOTALL,
)
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*)?(?=[\r\n])")
_MARGIN = re.compile(r"[ \t]*")
# From where, to where, and the new text.
_Edit = tuple[int, int, str]


@dataclass
class _Span:
    """Where a value stands in the text. The last two say where its key starts and its comma stands."""

    start: int
    end: int
    members: list[tuple[str, "_Span"]] = field(default_factory=list)
    key_start: int = 0
    comma: int | None = None


def parse_object(text: str, path: Path) -> Json:
    """Raises Unreadable."""
    try:
        document = _decode(text) if any(_tokens(text)) else {}
        json.dumps(document, ensure_ascii=False).encode()
    except ValueError as error:
        raise unreadable(path, tr("it is not valid JSON ({cause})", cause=_fault(error, text))) from None
    if not isinstance(document, dict):
        raise unreadable(path, tr("it must hold one JSON object"))
    if document and (key := _contradicted_key(_outline(text), text)) is not None:
        raise unreadable(path, tr("the key {key} is there twice", key=key[:80]))
    return document


def _decode(text: str) -> Any:
    """Raises ValueError."""
    # Slow to import, and somebody with no such file should not wait for it.
    import pyjson5

    try:
        return pyjson5.decode(text, _MAX_DEPTH)
    except pyjson5.Json5Exception as error:
        raise ValueError(error.message) from None


def has_comments(text: str) -> bool:
    return any(not token[1] for token in _TOKEN.finditer(text))


def _fault(error: Exception, text: str) -> str:
    message = str(error)
    if not (place := re.search(r"near (\d+)", message)):
        return message[:200]
    at = max(int(place[1]) - 1, 0)
    return tr("line {line}, column {column}", line=text.count("\n", 0, at) + 1, column=at - text.rfind("\n", 0, at))


def _tokens(text: str) -> Iterator[re.Match[str]]:
    for token in _TOKEN.finditer(text):
        if token[1]:
            yield token


def _outline(text: str) -> _Span:
    """Of text that is known to be valid. An array's items count as members without a name."""
    tokens = _tokens(text)

    def value(first: re.Match[str]) -> _Span:
        span = _Span(*first.span())
        if first[0] in ("{", "["):
            while (token := next(tokens))[0] not in ("}", "]"):
                if token[0] == ",":
                    span.members[-1][1].comma = token.start()
                elif first[0] == "[":
                    span.members.append(("", value(token)))
                else:
                    [key] = _decode(f"{{{token[0]}:0}}")
                    span.members.append((key, member := value(next(tokens))))
                    member.key_start = token.start()
            span.end = token.end()
        return span

    return value(next(tokens))


def _contradicted_key(span: _Span, text: str) -> str | None:
    """The parser would keep the last value without a word."""
    first: dict[str, Any] = {}
    seen: dict[str, _Span] = {}
    for key, member in span.members:
        if text[span.start] == "{" and (earlier := seen.setdefault(key, member)) is not member:
            if key not in first:
                first[key] = _decode(text[earlier.start : earlier.end])
            if first[key] != _decode(text[member.start : member.end]):
                return key
        if member.members and (inner := _contradicted_key(member, text)) is not None:
            return inner
    return None


def rewritten(text: str, old: Json, new: Json) -> str:
    """`text` reads as `old`, and the result as `new`. All that is the same in both stays as it was typed."""
    if not any(_tokens(text)):
        return f"{text.rstrip()}\n{_dump(new, '')}\n".lstrip("\n")
    parts, done, line_end = [], 0, "\r\n" if "\r\n" in text else "\n"
    for start, end, replacement in sorted(_edits(text, _outline(text), old, new), key=lambda edit: edit[:2]):
        parts += [text[done:start], replacement.replace("\n", line_end)]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _dump(value: object, margin: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2).replace("\n", f"\n{margin}")


def _margin(text: str, at: int) -> str:
    found = _MARGIN.match(text, text.rfind("\n", 0, at) + 1)
    return found[0] if found else ""


def _edits(text: str, span: _Span, old: Any, new: Any) -> Iterator[_Edit]:
    if json.dumps(old) == json.dumps(new):
        return
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield span.start, span.end, _dump(new, _margin(text, span.start))
        return
    for key, member in span.members:
        if key in new:
            yield from _edits(text, member, old[key], new[key])
        else:
            yield from _removal(text, member)
    kept = [member for key, member in span.members if key in new]
    added = {key: value for key, value in new.items() if key not in old}
    if kept and added and kept[-1].comma is None:
        yield kept[-1].end, kept[-1].end, ","
    elif kept and not added and (comma := kept[-1].comma) is not None and span.members[-1][1].comma is None:
        yield comma, comma + 1, ""
    if added:
        yield _addition(text, span, added)


def _removal(text: str, member: _Span) -> Iterator[_Edit]:
    """With its line, if nothing else is on it. A comment beside it stays."""
    start, end = member.key_start, member.end
    if member.comma == end:
        end += 1
    elif member.comma is not None:
        yield member.comma, member.comma + 1, ""
    line_start, rest = text.rfind("\n", 0, start) + 1, _REST_OF_LINE.match(text, end)
    if rest and not rest[0].strip() and not text[line_start:start].strip():
        start, end = line_start, rest.end() + (2 if text.startswith("\r\n", rest.end()) else 1)
    yield start, end, ""


def _addition(text: str, span: _Span, added: Json) -> _Edit:
    """Just before the closing brace, so that each comment stays beside what it is about."""
    brace, outer = span.end - 1, _margin(text, span.start)
    margin = _margin(text, span.members[-1][1].key_start) if span.members else outer
    margin = margin if margin != outer else f"{outer}  "
    lines = ",\n".join(f"{margin}{_dump(key, '')}: {_dump(value, margin)}" for key, value in added.items())
    line_start = text.rfind("\n", 0, brace) + 1
    if text[line_start:brace].strip():
        return brace, brace, f"\n{lines}\n{outer}"
    return line_start, line_start, f"{lines}\n"
