"""Plans and runs one session's commands."""

import asyncio
import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pillion.core.errors import Denied, InvalidInput, NotConfigured, NotFound, TooLarge
from pillion.core.footprint import Footprint
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.core.tool import ApprovalNeed, Effect, Outcome, Plan
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.programs import supervised
from pillion.tools.run_later import run_by_others
from pillion.tools.settings import tool_settings
from pillion.tools.shell.advice import Adviser
from pillion.tools.shell.job import Job, shell_program
from pillion.tools.shell.leftovers import Leftovers
from pillion.tools.shell.patterns import is_denied
from pillion.tools.shell.sandbox import Sandbox, find_sandbox
from pillion.tools.workspace.paths import Paths
from pillion_protocol.base import Json

# Linux takes 128 KiB in one argument.
MAX_COMMAND_BYTES = 100_000
MAX_IN_BACKGROUND = 16
# Long enough for a mistyped command to fail, and for a server to name its port.
_FIRST_WORDS_SECONDS = 1
_NESTED_CHECK_SECONDS = 0.005


@dataclass(frozen=True)
class _Request:
    command: str
    cwd: Path
    seconds: float | None
    background: bool
    sandboxed: bool
    read_only: bool


class Commands:
    def __init__(
        self, home: Home, workspace: Workspace, skill_folders: Callable[[], Sequence[Path]], usual_seconds: float
    ) -> None:
        self._usual_seconds = usual_seconds
        self._home = home
        self._workspace = workspace
        self._sandbox = Sandbox(home, skill_folders)
        self._numbers = itertools.count(1)
        # By their ids, each with its conversation.
        self._background: dict[str, tuple[str | None, Job]] = {}
        self._checks: set[asyncio.Task[list[str]]] = set()
        # Of the sandboxed commands that are running.
        self._watched: set[Leftovers] = set()

    def plan(self, arguments: Json, turn: Turn | None) -> Plan:
        """Asks the disk."""
        command, background = arguments["command"], bool(arguments.get("background"))
        if "\0" in command or not command.strip():
            raise InvalidInput("command is empty or holds a NUL character.")
        if len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
            raise TooLarge(f"A command may have {MAX_COMMAND_BYTES:,} bytes. Write a script file and run that.")
        paths = Paths(self._home, self._workspace)
        place = paths.locate(arguments.get("cwd") or ".")
        if not os.path.isdir(cwd := place.path):
            raise paths.missing(place, "folder")
        if denied := turn and is_denied(command, tool_settings(self._home).deny):
            raise Denied("The user's settings deny this command, so it was not run. Do not try it in other words.")
        outside = self._why_outside(arguments)
        reasons = [outside] if outside else []
        if turn and denied is None:
            reasons.append(tr("Pillion cannot tell whether this runs a command that your settings deny."))
        read_only = not outside and turn is not None and turn.context.mode == "plan"
        seconds = arguments.get("timeout_seconds") or (None if background else self._usual_seconds)
        execute = partial(self._run, _Request(command, cwd, seconds, background, not outside, read_only), turn)
        effect: Effect = "nothing" if read_only else "command"
        # With a read-only workspace it can do no more than the tools that read.
        need: ApprovalNeed = "everyTime" if reasons else "never" if read_only else "ask"
        return Plan(execute, effect, need, " ".join(reasons) or None, command=command)

    def _why_outside(self, arguments: Json) -> str | None:
        warning = tr("It runs outside the sandbox, with your files and your network.")
        try:
            find_sandbox(self._workspace.roots)
        except NotConfigured as error:
            return f"{error} {warning}"
        return warning if arguments.get("unsandboxed") else None

    async def _run(self, request: _Request, turn: Turn | None) -> Outcome:
        if request.background and sum(job.is_running for _, job in self._background.values()) >= MAX_IN_BACKGROUND:
            raise TooLarge(f"{MAX_IN_BACKGROUND} commands are running in the background. Stop one first.")
        if not request.sandboxed:
            # It may run git, so nothing of a background command may lie in wait.
            await asyncio.gather(*self._checks, return_exceptions=True)
            for each in list(self._watched):
                await finish_in_thread(self._set_aside, each)
        job, leftovers = await finish_in_thread(self._job_for, request, turn)
        await job.start(request.seconds, partial(self._tidy, leftovers))
        if leftovers:
            self._watched.add(leftovers)
        job_id = None
        try:
            await job.wait(_FIRST_WORDS_SECONDS if request.background else None)
        except asyncio.CancelledError:
            await job.stop()
            raise
        finally:
            job.stop_showing()
        if request.background:
            job_id = str(next(self._numbers))
            self._background[job_id] = (turn.context.conversation_id if turn else None, job)
            ended = [key for key, (_, each) in self._background.items() if not each.is_running]
            for key in ended[:-MAX_IN_BACKGROUND]:
                del self._background[key]
        return self._quoting(await job.report(job_id))

    def _job_for(self, request: _Request, turn: Turn | None) -> tuple[Job, Leftovers | None]:
        program = shell_program(request.command, request.cwd, sandboxed=request.sandboxed)
        view, leftovers = None, None
        if request.sandboxed:
            roots = self._workspace.roots
            program, view = self._sandbox.enclose(program, roots, read_only=request.read_only)
            # Over a server's lifetime, the person's editor is the likelier author of these.
            others = [] if request.background else [path for root in roots for path in run_by_others(root)]
            absent = [*view.absent, *(path for path in others if not os.path.lexists(path))]
            leftovers = Leftovers(view.writable, view.repositories, absent)
        else:
            program = supervised(program)
        show = turn.show_output if turn else None
        return Job(program, show, Adviser(request.command, request.cwd, view)), leftovers

    def _set_aside(self, leftovers: Leftovers) -> list[str]:
        return leftovers.set_aside(self._sandbox.repositories(leftovers.roots))

    async def _tidy(self, leftovers: Leftovers | None) -> list[str]:
        if leftovers is None:
            for each in list(self._watched):
                await finish_in_thread(each.accept, await asyncio.to_thread(self._sandbox.repositories, each.roots))
            return []
        self._watched.discard(leftovers)
        notes = await finish_in_thread(leftovers.set_aside, [root / ".git" for root in leftovers.roots])
        # The result does not wait for a look through a large workspace.
        self._checks.add(check := asyncio.create_task(finish_in_thread(self._set_aside, leftovers)))
        check.add_done_callback(self._checks.discard)
        await asyncio.wait([check], timeout=_NESTED_CHECK_SECONDS)
        return [*notes, *(check.result() if check.done() else ())]

    def _quoting(self, outcome: Outcome) -> Outcome:
        """A command's output may be any text of the workspace."""
        return replace(outcome, footprint=Footprint.of_roots(self._workspace.roots))

    async def check(self, arguments: Json, turn: Turn | None) -> Outcome:
        mine = {
            key: job
            for key, (conversation, job) in self._background.items()
            if turn is None or conversation == turn.context.conversation_id
        }
        if (job := mine.get(job_id := arguments["id"])) is None:
            raise NotFound(f"No background command has this id. There are: {', '.join(mine) or 'none'}.")
        await (job.stop() if arguments.get("stop") else job.wait(arguments.get("wait_seconds", 0)))
        return self._quoting(await job.report(job_id))

    async def close(self) -> None:
        await asyncio.gather(*(job.stop() for _, job in self._background.values()))
        await asyncio.gather(*self._checks, return_exceptions=True)
        await finish_in_thread(self._sandbox.close)
