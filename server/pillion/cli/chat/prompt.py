"""The interactive screen: a prompt that is always there to type in, with all output above it."""

import asyncio
import contextlib
import io
import sys
import time
from collections.abc import Callable, Iterator
from typing import Protocol, TextIO

from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.utils import is_dumb_terminal

from pillion.cli.chat.mentions import is_completable
from pillion.cli.chat.screen import Screen, dim
from pillion.cli.terminal import printable
from pillion.core.client import ReportProgress
from pillion.core.text import encodable

# A question waits for a pause this long, or the rest of a sentence would become its answer.
_TYPING_PAUSE_SECONDS = 1.0
_REDRAW_SECONDS = 0.03
_ROWS_FOR_TYPING = 8


class Listener(Protocol):
    def label(self) -> str: ...
    def take(self, line: str) -> None: ...
    def interrupt(self) -> None: ...
    def leave(self) -> None: ...


class _Redirected(io.StringIO):
    """Stands in for stdout or stderr, so that `print` works while the prompt shows."""

    def __init__(self, terminal: TextIO, write: Callable[[str], None]) -> None:
        super().__init__()
        self._terminal = terminal
        self._write = write

    def write(self, text: str) -> int:
        (self._write if self._terminal.isatty() else self._terminal.write)(text)
        return len(text)

    def flush(self) -> None:
        self._terminal.flush()

    def isatty(self) -> bool:
        return self._terminal.isatty()


class Prompt(Screen):
    takes_commands = True

    def __init__(self, listener: Listener, history: History, completer: Completer) -> None:
        super().__init__()
        self._listener = listener
        self._unprinted = self._status = ""
        self._question: tuple[str, asyncio.Future[str]] | None = None
        self._set_aside = Document()
        self._typed_at = 0.0
        self._editing: asyncio.Task[None] | None = None
        self._output = create_output(always_prefer_tty=True)
        self._session = PromptSession[str](
            self._message,
            history=history,
            completer=completer,
            complete_while_typing=Condition(lambda: not self._question and is_completable(self._buffer.document)),
            reserve_space_for_menu=6,
            key_bindings=self._key_bindings(),
            tempfile_suffix=".md",
            enable_suspend=True,
            erase_when_done=True,
        )
        self._buffer: Buffer = self._session.default_buffer
        self._buffer.accept_handler = self._accept
        self._buffer.on_text_insert += self._note_typing
        self._app = self._session.app
        self._app.min_redraw_interval = _REDRAW_SECONDS
        self._app.before_render += lambda _: self._print_above()

    async def run(self, draft: str) -> None:
        """Until it is cancelled, or raises EOFError because the terminal has gone."""
        try:
            with (
                contextlib.redirect_stdout(_Redirected(sys.stdout, self._add_output)),
                contextlib.redirect_stderr(_Redirected(sys.stderr, self._add_output)),
            ):
                await self._session.prompt_async(default=draft)
        finally:
            self._print_above()

    @property
    def typed(self) -> str:
        """What is in the prompt, or waits behind a question."""
        return self._set_aside.text if self._question else self._buffer.text

    def put_back(self, text: str) -> None:
        document = Document("\n".join(filter(None, [text, self.typed])))
        if self._question:
            self._set_aside = document
        else:
            self._buffer.document = document

    def _add_output(self, text: str) -> None:
        self._unprinted += text
        if self._app.is_running:
            self._app.invalidate()
        else:
            self._print_above()

    def _print_above(self) -> None:
        lines, end, self._unprinted = self._unprinted.rpartition("\n")
        if end:
            if self._app.is_running:
                self._app.renderer.erase()
            self._output.write_raw(lines + end)
            self._output.flush()

    def _redraw(self) -> None:
        self._app.invalidate()

    def _message(self) -> ANSI:
        label = self._question[0] if self._question else self._listener.label()
        live = self._live_lines(self._output.get_size().rows - _ROWS_FOR_TYPING)
        return ANSI("\n".join([*live, *([self._status] if self._status and not self._question else []), label]))

    def show_status(self, text: str) -> None:
        """It stands between the live area and the prompt."""
        self._status = text
        self._redraw()

    @contextlib.contextmanager
    def progress(self, title: str) -> Iterator[ReportProgress]:
        try:
            yield lambda share, note: self.show_live(title, dim(f"{title} {share:.0%} {note}"))
        finally:
            self.show_live(title, "")

    def can_ask(self) -> bool:
        return True

    async def ask(self, label: str, default: str = "", about: str = "") -> str:
        await self._pause_in_typing()
        # A dumb terminal never redraws its prompt.
        if shown := "\n".join(filter(None, [about, label * is_dumb_terminal()])):
            self.note(shown)
        answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._set_aside, self._question = self._buffer.document, (label, answer)
        self._buffer.reset(Document(default))
        self._redraw()
        try:
            return await answer
        finally:
            self._end_question()

    def _end_question(self) -> None:
        # Half an answer, or keys that came right after a whole one.
        more = self._buffer.text
        self._question = None
        self._buffer.reset(Document(self._set_aside.text + more) if more else self._set_aside)
        self._redraw()

    def _note_typing(self, buffer: Buffer) -> None:
        self._typed_at = time.monotonic()

    async def _pause_in_typing(self) -> None:
        while True:
            if self._editing and not self._editing.done():
                await asyncio.wait([self._editing])
            elif self._buffer.text and (rest := self._typed_at + _TYPING_PAUSE_SECONDS - time.monotonic()) > 0:
                await asyncio.sleep(rest)
            else:
                return

    def _accept(self, buffer: Buffer) -> bool:
        """Returns whether the text stays in the prompt."""
        # A byte that is not UTF-8 arrives as a lone surrogate, which can be neither stored nor sent.
        text = encodable(buffer.text)
        if self._question and not self._question[1].done():
            self.note(printable(self._question[0] + text))
            self._question[1].set_result(text)
        elif text.strip():
            self._listener.take(text)
        return False

    def _key_bindings(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("c-c", eager=True)
        @keys.add("<sigint>", eager=True)
        def _interrupt(event: KeyPressEvent) -> None:
            self._listener.interrupt()

        @keys.add("c-d", eager=True, filter=Condition(lambda: not self._buffer.text))
        def _leave(event: KeyPressEvent) -> None:
            if self._question and not self._question[1].done():
                self._question[1].set_exception(EOFError())
            else:
                self._listener.leave()

        @keys.add("escape", "enter")
        def _new_line(event: KeyPressEvent) -> None:
            self._buffer.newline(copy_margin=False)

        @keys.add("c-x", "c-e", filter=Condition(lambda: not self._question))
        def _edit(event: KeyPressEvent) -> None:
            self._editing = self._buffer.open_in_editor()

        return keys

    def reload_history(self) -> None:
        self._buffer.reset(self._buffer.document)
        self._redraw()

    def clear(self) -> str:
        """Returns what was typed."""
        text = self._buffer.text
        self._buffer.reset()
        return text
