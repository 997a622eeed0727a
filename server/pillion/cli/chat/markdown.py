"""A reply rendered as Markdown while it streams. Finished blocks are printed once, and only the last is redrawn."""

import asyncio
import re
import sys
import time
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.segment import Segment, Segments
from rich.syntax import Syntax
from rich.table import Table

from pillion.cli.chat.markdown_parser import PARSER
from pillion.cli.chat.screen import Screen
from pillion.cli.terminal import printable

_REDRAW_SECONDS = 0.05
# Redrawing a long block takes at most one part in this many of the time.
_REDRAW_SHARE = 5
# Holds a code block's place. Printable text has no such character.
_CODE_MARK = "\x01"
_STYLE = re.compile(r"\x1b\[[\d;]*m")


class _CodePlace(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Segment(_CODE_MARK)
        yield Segment.line()


class _Table(TableElement):
    """A long word is folded, where rich would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"fence": _CodePlace, "code_block": _CodePlace, "table_open": _Table}

    def __init__(self, text: str) -> None:
        # A link shows its address, so that its words cannot disguise it.
        super().__init__("", hyperlinks=False)
        self.parsed = PARSER.parse(text)
        for token in self.parsed:
            for child in token.children or ():
                # The parser decodes `%1B` in an address.
                child.content = printable(child.content)
                if child.type == "softbreak":
                    child.type = "hardbreak"


def render(text: str, console: Console) -> str:
    """Code gets no margin and no line break, also inside a list, so that it can be copied as it was written."""

    def captured(shown: Markdown | Segments) -> str:
        with console.capture() as capture:
            console.print(shown, crop=False)
        return capture.get()

    markdown, lines = _Markdown(text), []
    blocks = (token for token in markdown.parsed if token.type in ("fence", "code_block"))
    for line in captured(markdown).strip("\n").split("\n"):
        lead, mark, _ = line.partition(_CODE_MARK)
        if not mark or _STYLE.sub("", lead).strip():
            lines.append(lead.rstrip(" "))
        if mark:
            block = next(blocks)
            syntax = Syntax("", block.info.partition(" ")[0] or "text", theme="ansi_dark", tab_size=0)
            code = syntax.highlight(block.content)
            code.rstrip()
            lines.append(captured(Segments(code.render(console))))
    return "\n".join(lines)


class MarkdownStream:
    """Takes text that is printable already."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._console = Console()
        self._unprinted = ""
        self._redraw: asyncio.TimerHandle | None = None
        self._pause = 0.0

    def add(self, text: str) -> None:
        self._unprinted += text
        self._redraw = self._redraw or asyncio.get_running_loop().call_later(self._pause, self._draw)

    def _draw(self) -> None:
        began, lines = time.monotonic(), self._unprinted.split("\n")
        # Half a line does not tell yet which block it belongs to.
        starts = [token.map[0] for token in PARSER.parse("\n".join(lines[:-1])) if token.map and not token.level]
        if starts[1:]:
            self._unprinted = "\n".join(lines[starts[-1] :])
            self._print("\n".join(lines[: starts[-1]]), "\n\n")
        self._screen.show_live("reply", render(self._unprinted, self._console))
        self._redraw, self._pause = None, max(_REDRAW_SECONDS, (time.monotonic() - began) * _REDRAW_SHARE)

    def _print(self, text: str, end: str) -> None:
        self._screen.show_live("reply", "")
        self._screen.write(render(text, self._console) + end, sys.stdout)

    def close(self) -> None:
        if self._redraw:
            self._redraw.cancel()
        self._print(self._unprinted, "\n")
