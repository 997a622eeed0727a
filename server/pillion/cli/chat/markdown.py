"""A reply rendered as Markdown while it streams. Finished blocks are printed once, and only the last is redrawn."""

import asyncio
import time
from collections.abc import Iterator

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.segment import Segment, Segments
from rich.syntax import Syntax
from rich.table import Table

# rich would drop HTML, and with it the `<String>` of `List<String>`.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
_REDRAW_SECONDS = 0.05
# Redrawing a long block takes at most one part in this many of the time.
_REDRAW_SHARE = 5


class _Code(CodeBlock):
    """In the terminal's own colours, and with no margin to be copied along."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)


class _Table(TableElement):
    """A long word is folded, where rich would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"fence": _Code, "code_block": _Code, "table_open": _Table}

    def __init__(self, text: str) -> None:
        # A link shows its address, so that its words cannot disguise it.
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in self.parsed:
            for child in token.children or ():
                if child.type == "softbreak":
                    child.type = "hardbreak"


class MarkdownStream:
    """Takes text that is printable already."""

    def __init__(self) -> None:
        self._console = Console()
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._unprinted = ""
        self._redraw: asyncio.TimerHandle | None = None
        self._pause = 0.0
        self._live.start()

    def add(self, text: str) -> None:
        self._unprinted += text
        self._redraw = self._redraw or asyncio.get_running_loop().call_later(self._pause, self._draw)

    def _draw(self) -> None:
        began, console = time.monotonic(), self._console
        lines = self._unprinted.split("\n")
        # Half a line does not tell yet which block it belongs to.
        starts = [token.map[0] for token in _PARSER.parse("\n".join(lines[:-1])) if token.map and not token.level]
        if starts[1:]:
            self._unprinted = "\n".join(lines[starts[-1] :])
            self._live.update("")
            console.print(_Markdown("\n".join(lines[: starts[-1]])), "")
        # What has scrolled off the screen could not be drawn over.
        shown = console.render_lines(_Markdown(self._unprinted), pad=False)[-max(console.height - 2, 1) :]
        self._live.update(Segments(part for line in shown for part in (*line, Segment.line())), refresh=True)
        self._redraw, self._pause = None, max(_REDRAW_SECONDS, (time.monotonic() - began) * _REDRAW_SHARE)

    def close(self) -> None:
        if self._redraw:
            self._redraw.cancel()
        self._live.update("")
        self._live.stop()
        self._console.print(_Markdown(self._unprinted))
