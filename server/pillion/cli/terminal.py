"""What the subcommands share: a session in this process, and plain, safe output."""

import asyncio
import contextlib
import json
import re
import sys
import threading
import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from pillion.app.application import App
from pillion.app.session import Session
from pillion.core.client import Client, ReportProgress
from pillion.core.home import find_home
from pillion.core.language import system_locale
from pillion_protocol.base import Model

T = TypeVar("T")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A terminal obeys the first of these, and some readers of JSON lines end a line at the others.
_LEFT_BY_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
YES = ("y", "yes", "ok", "是", "是的", "好", "好的", "可以", "允许", "同意")


class TerminalClient(Client):
    def show_warning(self, message: str) -> None:
        warn(message)

    async def confirm_download(self, question: str) -> bool:
        return True

    @contextlib.asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[ReportProgress]:
        with progress_bar(title) as report:
            yield report

    async def show(self, uri: str) -> bool:
        import webbrowser

        warn(uri)
        if is_page := not uri.startswith("file:"):
            # Some browsers return only when they close, and the page may be one that this process serves.
            threading.Thread(target=webbrowser.open, args=(uri,), daemon=True).start()
        return is_page


def in_session(work: Callable[[Session], Awaitable[T]]) -> T:
    """Run with the current folder as the workspace. Call the handlers in `pillion.commands` from `work`."""

    async def main() -> T:
        app = App(find_home())
        try:
            return await work(Session(app, TerminalClient(), [Path.cwd()], system_locale()))
        finally:
            await app.close()

    return asyncio.run(main())


def printable(text: str) -> str:
    """Text from a model, a record or a workspace must not steer the terminal."""
    return _CONTROLS.sub(lambda control: "" if control[0] == "\r" else "\ufffd", text)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[ReportProgress]:
    """On stderr, from the first report on. Where that is no terminal, only the finished bar is written."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bar = Progress(*columns, TextColumn("{task.fields[note]}", markup=False), console=Console(stderr=True))
    task = bar.add_task(printable(title), total=1, note="")

    def report(share: float, note: str) -> None:
        bar.update(task, completed=share, note=printable(note))
        if not bar.live.is_started:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def print_json(value: object, indent: int | None = 2) -> None:
    text = json.dumps(value.to_wire() if isinstance(value, Model) else value, ensure_ascii=False, indent=indent)
    print(_LEFT_BY_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text), flush=True)


def typed_word(text: str) -> str:
    """As an English keyboard would have typed it: an input method makes full-width letters."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def is_yes(answer: str) -> bool:
    return typed_word(answer).rstrip(".!。") in YES


def count(text: str) -> int:
    """The type of an option that takes a number from 1 up."""
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, in Chinese too. rich would double the time of a quick command."""
    lines = [
        [" ".join(printable("" if cell is None else str(cell)).split()) for cell in row] for row in (headings, *rows)
    ]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        print(f"\x1b[1m{text}\x1b[0m" if number == 0 and sys.stdout.isatty() and sys.platform != "win32" else text)
