"""LSP positions: lines end at CR, LF or CRLF, and columns count UTF-16 code units."""

import itertools
import re

_LINE_END = re.compile(r"\r\n?|\n")


def offset_at(text: str, line: int, character: int) -> int:
    """A position past the end of its line, or of the text, means that end."""
    start = 0
    if line:
        previous_end = next(itertools.islice(_LINE_END.finditer(text), min(line, len(text) + 1) - 1, None), None)
        if previous_end is None:
            return len(text)
        start = previous_end.end()
    end = _LINE_END.search(text, start)
    units = text[start : end.start() if end else None].encode("utf-16-le", "surrogatepass")[: 2 * character]
    return start + len(units.decode("utf-16-le", "surrogatepass"))


def end_of(text: str) -> tuple[int, int]:
    """The line and column just past the last character."""
    lines = _LINE_END.split(text)
    return len(lines) - 1, len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2
