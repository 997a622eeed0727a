"""Where a single turn is shown and asked about. Finished text is printed once, and a live area below it is redrawn."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

from pillion.cli.terminal import printable, progress_bar
from pillion.core.client import ReportProgress

if TYPE_CHECKING:
    from rich.live import Live


def styled(text: str, code: str) -> str:
    """Printable, and in a style of the terminal's own where notes go to one that shows styles."""
    is_plain = not sys.stderr.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return (
        printable(text) if is_plain else "\n".join(f"\x1b[{code}m{each}\x1b[0m" for each in printable(text).split("\n"))
    )


def dim(text: str) -> str:
    return styled(text, "2")


class Screen:
    """Takes text that is printable already."""

    takes_commands = False

    def __init__(self, *, may_ask: bool = True) -> None:
        self._may_ask = may_ask
        self._live_parts: dict[str, str] = {}
        self._live: Live | None = None
        self._held: list[tuple[str, TextIO]] | None = None

    def write(self, text: str, stream: TextIO) -> None:
        if self._held is not None:
            self._held.append((text, stream))
        elif self._live and stream.isatty():
            from rich.segment import Segment, Segments

            self._live.console.print(Segments([Segment(text)]), crop=False)
        else:
            print(text, end="", file=stream, flush=True)

    def note(self, text: str) -> None:
        self.write(f"{text}\n", sys.stderr)

    def show_live(self, part: str, text: str) -> None:
        """Empty text removes the part."""
        if text != self._live_parts.get(part, ""):
            self._live_parts[part] = text
            if not text:
                del self._live_parts[part]
            self._redraw()

    def _live_lines(self, height: int) -> list[str]:
        # What has scrolled off the screen could not be drawn over.
        return [line.expandtabs() for part in self._live_parts.values() for line in part.split("\n")][-max(height, 1) :]

    def _redraw(self) -> None:
        if self._live_parts and self._held is None and sys.stdout.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.text import Text

            self._live = self._live or Live(
                console=Console(), auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start()
            shown = "\n".join(self._live_lines(self._live.console.height - 2))
            self._live.update(Text.from_ansi(shown, no_wrap=True, overflow="crop"), refresh=True)
        elif self._live:
            self._live.update("")
            self._live.stop()
            self._live = None

    def progress(self, title: str) -> contextlib.AbstractContextManager[ReportProgress]:
        return progress_bar(title)

    def can_ask(self) -> bool:
        with contextlib.suppress(OSError), _terminal():
            return self._may_ask
        return False

    async def ask(self, label: str, default: str = "", about: str = "") -> str:
        """Raises EOFError for Ctrl-D. Ctrl-C stops the turn."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input import create_input
        from prompt_toolkit.output import create_output

        with self._holding_output(), _terminal() as (keyboard, screen):
            print(about, end="\n" if about else "", file=screen, flush=True)
            asking = PromptSession[str](input=create_input(keyboard), output=create_output(screen))
            with contextlib.suppress(KeyboardInterrupt):
                return await asking.prompt_async(label, default=default, handle_sigint=False)
        signal.raise_signal(signal.SIGINT)
        raise asyncio.CancelledError

    @contextlib.contextmanager
    def _holding_output(self) -> Iterator[None]:
        """Another call's output would run through the question."""
        held = self._held = []
        self._redraw()
        try:
            yield
        finally:
            self._held = None
            for text, stream in held:
                self.write(text, stream)


@contextlib.contextmanager
def _terminal() -> Iterator[tuple[TextIO, TextIO]]:
    """The keyboard and the screen, wherever the standard streams lead. Raises OSError if there are none."""
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        yield sys.stdin, sys.stderr
        return
    names = ("CONIN$", "CONOUT$") if sys.platform == "win32" else ("/dev/tty", "/dev/tty")
    with open(names[0], encoding="utf-8") as keyboard, open(names[1], "w", encoding="utf-8") as screen:
        # A job in the background would be stopped for reading. A service on Windows has a console that nobody sees.
        if sys.platform == "win32":
            is_watched = sys.stderr.isatty()
        else:
            is_watched = os.tcgetpgrp(keyboard.fileno()) == os.getpgrp()
        if not is_watched:
            raise OSError("Nobody is at this terminal.")
        # macOS can wait for a terminal only under its own name, and not as /dev/tty.
        if sys.platform == "darwin" and (shown := next((n for n in (0, 2, 1) if os.isatty(n)), None)) is not None:
            with open(os.ttyname(shown), encoding="utf-8") as named:
                yield named, screen
        else:
            yield keyboard, screen
