"""LSP positions: lines end at CR, LF or CRLF, and columns count UTF-16 code units."""

import itertools
import re

_LINE_END = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"


def offset_at(text: str, line: int, character: int) -> int:
    """A position past the end of its line, or of the text, means that end."""
    start = 0
    if line:
        previous_end = next(itertools.islice(_LINE_END.finditer(text), min(line, len(text) + 1) - 1, None), None)
        if previous_end is None:
            return len(text)
        start = previous_end.end()
    end = _LINE_END.search(text, start, start + min(character, len(text)))
    units = text[start : end.start() if end else start + character].encode("utf-16-le", "surrogatepass")[
        : 2 * character
    ]
    return start + len(units.decode("utf-16-le", "surrogatepass"))


def end_of(text: str) -> tuple[int, int]:
    """The line and column just past the last character."""
    lines = _LINE_END.split(text)
    return len(lines) - 1, len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2


class LineBuffer:
    """A text that takes many edits in a row. Each costs its own lines, and not the whole text."""

    def __init__(self, text: str) -> None:
        # The last has no line end, and may be empty.
        self._lines = _split(text)

    def replace(self, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        start, end = sorted((start, end))
        # The line before comes along, since its CR may meet a new LF.
        first, last = max(min(start[0], len(self._lines)) - 1, 0), end[0] + 1
        part = "".join(self._lines[first:last])
        begin, stop = (offset_at(part, line - first, character) for line, character in (start, end))
        lines = _split(part[:begin] + text + part[stop:])
        self._lines[first:last] = lines if last >= len(self._lines) else lines[:-1]

    def text(self) -> str:
        return "".join(self._lines)


def _split(text: str) -> list[str]:
    # `splitlines` is several times quicker, but also cuts at a form feed and the like.
    lines = _LINE.findall(text) if any(mark in text for mark in _OTHER_BREAKS) else text.splitlines(keepends=True)
    return lines if lines and lines[-1][-1] not in "\r\n" else [*lines, ""]
