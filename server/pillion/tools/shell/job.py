"""One command from its start to its end, and what the model is told of it."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from pillion.core.threads import finish_in_thread
from pillion.core.tool import Outcome
from pillion.tools.programs import Program, located
from pillion.tools.running import Process
from pillion.tools.shell.advice import Adviser
from pillion.tools.shell.output import KeptOutput, LiveOutput, for_model
from pillion.tools.shell.toolchains import FOLDER_VARIABLES

_WINDOWS = sys.platform == "win32"
_PASSED_ON = (
    *FOLDER_VARIABLES,
    "GOPATH",
    "LC_CTYPE",
    "LD_LIBRARY_PATH",
    "PYENV_VERSION",
    "PYTHONPATH",
    "RUSTUP_TOOLCHAIN",
)
# What it takes to reach the network and the person's services, for a command that they let out of the sandbox.
_PASSED_ON_OUTSIDE = (
    *("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "all_proxy", "http_proxy", "https_proxy", "no_proxy"),
    *("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "DOCKER_HOST", "SSH_AUTH_SOCK", "WAYLAND_DISPLAY"),
    *(
        "NODE_EXTRA_CA_CERTS",
        "REQUESTS_CA_BUNDLE",
        "SSL_CERT_DIR",
        "SSL_CERT_FILE",
        "XDG_CONFIG_HOME",
        "XDG_RUNTIME_DIR",
    ),
)
# Nobody is there to turn a page, edit a message or type a password.
_UNATTENDED = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",
}
# The echo fails if Pillion died while the sandbox was being set up, which bubblewrap would miss. The streams are
# merged only after it, so that what the sandbox and the supervisor say stays apart.
_LAUNCH = 'echo >&2 && exec "$@" 2>&1'
_POWERSHELL_START = "[Console]::OutputEncoding = [Text.Encoding]::UTF8"
_POWERSHELL_END = "if (!$?) { exit [Math]::Max(1, $LASTEXITCODE) }"


def shell_program(command: str, cwd: Path, *, sandboxed: bool) -> Program:
    """Asks the disk."""
    names = _PASSED_ON if sandboxed else (*_PASSED_ON, *_PASSED_ON_OUTSIDE)
    env = {name: os.environ[name] for name in names if name in os.environ} | _UNATTENDED
    if _WINDOWS:
        script = f"{_POWERSHELL_START}\n{command}\n{_POWERSHELL_END}"
        return located(
            ["powershell", "-NoProfile", "-NonInteractive", "-Command", script], env | {"PYTHONUTF8": "1"}, cwd
        )
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    return located(["/bin/sh", "-c", _LAUNCH, "sh", shell, "-c", command], env, cwd)


class Job:
    def __init__(self, program: Program, show: Callable[[str], None] | None, adviser: Adviser) -> None:
        self._adviser = adviser
        self._is_first_report = True
        self._kept = KeptOutput()
        self._live = LiveOutput(show) if show else None
        self._process = Process(program, self._take)
        self._status: int | None = None
        self._stopped = False
        self._timed_out_after: float | None = None
        self._notes: list[str] = []

    def _take(self, data: bytes) -> None:
        self._kept.add(data)
        if self._live:
            self._live.add(data)

    async def start(self, seconds: float | None, tidy: Callable[[], Awaitable[list[str]]]) -> None:
        """`tidy` runs when it has ended in any way, and gives notes for the model."""
        await self._process.start(merge_stderr=_WINDOWS)
        self._watching = asyncio.create_task(self._watch(seconds, tidy))

    async def _watch(self, seconds: float | None, tidy: Callable[[], Awaitable[list[str]]]) -> None:
        try:
            async with asyncio.timeout(seconds):
                self._status = await self._process.wait()
        except TimeoutError:
            self._timed_out_after = seconds
        finally:
            await self._process.close()
        if self._status and not self._stopped:
            await self._process.stderr.finish()
            if trouble := self._process.stderr.last_words():
                self._notes.append(f"[The sandbox or the shell did not start: {trouble}]")
        self._notes += await tidy()

    @property
    def is_running(self) -> bool:
        return not self._watching.done()

    async def wait(self, seconds: float | None = None) -> None:
        await asyncio.wait([self._watching], timeout=seconds)

    async def stop(self) -> None:
        self._stopped |= self._status is None and self.is_running
        self._process.stop()
        with contextlib.suppress(Exception):
            await asyncio.shield(self._watching)

    def stop_showing(self) -> None:
        if self._live:
            self._live.close()

    async def report(self, job_id: str | None = None) -> Outcome:
        """The output since the last report, and how the command stands."""
        running, status = self.is_running, None if self._stopped else self._status
        if not running:
            self._watching.result()
        data = self._kept.take(whole_lines=running)
        output = (await finish_in_thread(for_model, data)).rstrip() if data else ""
        fields: dict[str, object] = {"exitCode": None if running else status, "sandboxed": bool(self._adviser.view)}
        if job_id:
            fields |= {"id": job_id, "running": running}
        if running:
            fate = f'[Still running. Read or stop it with check_command, id "{job_id}".]'
        elif self._timed_out_after:
            fate = f"[It timed out after {self._timed_out_after:g} s and was stopped.]"
            fields["timedOut"] = True
        else:
            fate = "[It was stopped.]" if self._stopped else f"[Exit code {status}]"
        is_error = not running and bool(status or self._timed_out_after)
        advice = self._adviser.while_running() if running and self._is_first_report else []
        self._is_first_report = False
        if not running and not self._stopped:
            advice = await asyncio.to_thread(self._adviser.after, output, failed=bool(status))
        return Outcome(
            "\n".join(filter(None, [output, *self._notes, *advice, fate])), fields, is_error, keeps_tail=True
        )
