"""The interactive chat: takes each typed line to a command, a new turn or the turn that is running."""

import asyncio
import contextlib
import signal
import sys
from collections import deque
from collections.abc import Awaitable, Coroutine

from pillion.cli.chat.conversation import Chat
from pillion.cli.chat.display import Display
from pillion.cli.chat.draft import Draft
from pillion.cli.chat.mentions import (
    LineCompleter,
    mentioned_files,
    split_command,
    unmatched_mentions,
    why_not_attached,
)
from pillion.cli.chat.prompt import Prompt
from pillion.cli.chat.questions import Questions
from pillion.cli.chat.recall import Recall
from pillion.cli.chat.screen import dim, styled
from pillion.cli.chat.slash_commands import SlashCommands
from pillion.cli.terminal import warn
from pillion.core.errors import InvalidInput, PillionError
from pillion.core.language import tr
from pillion.core.text import one_line, suggestion
from pillion_client import SidecarError
from pillion_protocol.chat import SteerTurnParams
from pillion_protocol.conversations import Conversation

_CANCELLED = -32800
_RECALL_SECONDS = 0.3


class PromptLoop:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._sidecar = chat.sidecar
        self._recall = Recall(chat)
        self._prompt = Prompt(self, self._recall, LineCompleter(chat.sidecar, lambda: self._commands.purposes()))
        self._display = Display(chat, self._prompt)
        self._display.on_steered = self._note_steered
        self._commands: SlashCommands = SlashCommands(chat, self._prompt, self._forget, self._send)
        self._draft = Draft(chat.folder, self._unsent)
        Questions(chat.sidecar, self._prompt, self._display.end_reply)
        # Text on its way: to start a turn, into the running one, and waiting for its end.
        self._sending = ""
        self._steering: list[str] = []
        self._queued = deque[str]()
        self._has_news = asyncio.Event()
        self._is_leaving = False
        self._job: asyncio.Task[None] | None = None
        self._background: set[asyncio.Task[None]] = {self._recall.reading}

    async def run(self, earlier: Conversation | None) -> None:
        await self._greet(earlier)
        with self._draft.kept() as draft:
            signalled = asyncio.Event()
            ends = [asyncio.create_task(each) for each in (self._prompt.run(draft), self._work(), signalled.wait())]
            if sys.platform != "win32":
                for number in (signal.SIGHUP, signal.SIGTERM):
                    asyncio.get_running_loop().add_signal_handler(number, signalled.set)
            self._in_background(self._draft.keep_saving())
            self._in_background(self._commands.read_offered())
            self._in_background(self._sidecar.warm_up(self._chat.preview()))
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            self._draft.save_at_exit()
            tasks = [*ends, *self._background]
            for task in tasks:
                task.cancel()
            for outcome in await asyncio.gather(*tasks, return_exceptions=True):
                # A terminal that has closed can be neither read nor written.
                if isinstance(outcome, Exception) and not isinstance(outcome, EOFError | OSError):
                    raise outcome

    async def _greet(self, earlier: Conversation | None) -> None:
        if earlier:
            self._commands.show_resumed(earlier)
        warn(tr("/help lists the commands. Ctrl-C stops a reply, and Ctrl-D leaves."))
        try:
            if not self._chat.choices.model and not (await self._sidecar.get_settings()).configured:
                warn(tr("No model is chosen yet. Run `pillion setup` to choose one, or pick one with /model."))
        except SidecarError as error:
            warn(f"! {error}")
        await asyncio.wait([self._recall.reading], timeout=_RECALL_SECONDS)

    def _in_background(self, work: Awaitable[object]) -> None:
        """For work whose failure the next turn reports, or makes up for."""

        async def quietly() -> None:
            with contextlib.suppress(SidecarError):
                await work

        task = asyncio.create_task(quietly())
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def _forget(self, conversation_id: str) -> None:
        self._recall.forget(conversation_id)
        self._prompt.reload_history()

    def _unsent(self) -> str:
        sending = "" if self._display.is_stored else self._sending
        return "\n".join(filter(None, [sending, *self._waiting_messages(), self._prompt.typed]))

    def _waiting_messages(self) -> list[str]:
        lines = [*self._steering, *self._queued]
        return [line for line in lines if (split_command(line) or [""])[0] not in self._commands.own]

    def label(self) -> str:
        mode = self._chat.choices.mode
        return (f"{mode} " if mode in ("plan", "auto") else "") + "› "

    def take(self, line: str) -> None:
        self._recall.add(line)
        # Steering carries no file and expands no command.
        is_plain = not (split_command(line) or mentioned_files(line, self._chat.folder))
        if self._display.is_running and is_plain and not self._queued:
            self._steering.append(line)
            self._in_background(self._sidecar.steer_turn(SteerTurnParams(conversation_id=self._chat.id, text=line)))
        else:
            self._queued.append(line)
            self._has_news.set()
        self._show_state()

    def interrupt(self) -> None:
        if self._display.is_running:
            self._in_background(self._sidecar.cancel_turn(self._chat.key))
        elif self._job:
            self._job.cancel()
        elif (cleared := self._prompt.clear()).strip():
            self._recall.add(cleared)

    def leave(self) -> None:
        """After the running turn, unless it is said twice."""
        if self._is_leaving and self._job:
            self.interrupt()
        self._is_leaving = True
        self._has_news.set()
        self._show_state()

    def _show_state(self) -> None:
        lines = []
        if self._job:
            lines += [f"↳ {one_line(line, 70)}" for line in (*self._steering, *self._queued)]
            lines.append(tr("(leaving after this; Ctrl-C stops it)") if self._is_leaving else tr("(working)"))
        self._prompt.show_status(dim("\n".join(lines)) if lines else "")

    def _echo(self, line: str) -> None:
        self._display.note(styled(f"\n{self.label()}{line}", "1"))

    def _note_steered(self, text: str) -> None:
        self._echo(text)
        self._in_background(self._note_unattached(text))
        # The sidecar joins the lines that came between two requests.
        for line in list(self._steering):
            if f"{text}\n\n".startswith(f"{line}\n\n"):
                text = text[len(line) + 2 :]
                self._steering.remove(line)
        self._show_state()

    async def _note_unattached(self, text: str) -> None:
        for name in unmatched_mentions(text, self._chat.folder):
            self._display.note(f"! {await why_not_attached(name, self._sidecar)}")

    async def _work(self) -> None:
        while self._queued or not self._is_leaving:
            if not self._queued:
                await self._has_news.wait()
                self._has_news.clear()
            elif (line := self._queued.popleft()).strip() in ("/quit", "/exit"):
                return
            else:
                await self._run_job(self._handle(line))

    async def _run_job(self, work: Coroutine[None, None, None]) -> None:
        job = self._job = asyncio.create_task(work)
        self._show_state()
        try:
            await asyncio.wait([job])
        finally:
            job.cancel()
        self._job = None
        self._show_state()
        try:
            job.result()
        except (asyncio.CancelledError, EOFError):
            warn(tr("(stopped)"))
        except (SidecarError, PillionError) as error:
            warn(tr("(stopped)") if isinstance(error, SidecarError) and error.code == _CANCELLED else f"! {error}")

    async def _handle(self, line: str) -> None:
        self._echo(line)
        name, rest = split_command(line) or ("", "")
        if name in self._commands.own:
            return await self._commands.run(name, rest)
        if name and name not in self._commands.offered:
            await self._commands.read_offered()
            if name not in self._commands.offered:
                message = tr(
                    "{name} is no command{hint}, so nothing was sent. Up recalls it, and a space before it sends it.",
                    name=name,
                    hint=suggestion(name, self._commands.purposes()),
                )
                raise InvalidInput(message)
        return await self._send(line.strip())

    async def _send(self, text: str, replace_from: str | None = None) -> None:
        self._sending = text
        try:
            await self._note_unattached(text)
            await self._display.turn(text, mentioned_files(text, self._chat.folder), replace_from)
        except (SidecarError, PillionError):
            # What was to follow this turn may make no sense without it, so the person decides again.
            unsent = ["" if self._display.is_stored else text, *self._waiting_messages()]
            self._prompt.put_back("\n".join(filter(None, unsent)))
            self._queued.clear()
            self._steering = []
            raise
        finally:
            # These came too late for the turn.
            self._queued.extendleft(reversed(self._steering))
            self._sending, self._steering = "", []
