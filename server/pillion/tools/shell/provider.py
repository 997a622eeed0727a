"""The definitions of the command tools."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from pillion.core.home import Home
from pillion.core.tool import Plan, Tool, reader
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.schemas import object_schema
from pillion.tools.shell.commands import DEFAULT_SECONDS, Commands
from pillion.tools.shell.patterns import NAME
from pillion_protocol.base import Json

MAX_SECONDS = 3600
_TEXT, _SWITCH = {"type": "string"}, {"type": "boolean"}
_HOW = (
    "Run a PowerShell command in the workspace, with no terminal."
    if sys.platform == "win32"
    else "Run a bash command in the workspace, with no terminal. A sandbox bars the network, writes to .git "
    "and files elsewhere; unsandboxed asks the user."
)


class ShellTools:
    def __init__(self, home: Home, workspace: Workspace, skill_folders: Callable[[], Sequence[Path]]) -> None:
        self._commands = Commands(home, workspace, skill_folders)
        seconds = {"type": "number", "minimum": 0, "maximum": MAX_SECONDS}
        self._tools = (
            Tool(
                NAME,
                f"{_HOW} Stopped after {DEFAULT_SECONDS} s by default. Use background for a server.",
                object_schema(
                    "command",
                    command=_TEXT,
                    cwd=_TEXT,
                    timeout_seconds=seconds,
                    background=_SWITCH,
                    unsandboxed=_SWITCH,
                ),
                prepare=self._prepare,
                action="execute",
                needs_workspace=True,
                changes_things=True,
            ),
            Tool(
                "check_command",
                "Read a background command's new output, or stop it.",
                object_schema("id", id=_TEXT, wait_seconds=seconds, stop=_SWITCH),
                prepare=reader(self._commands.check),
                action="read",
                needs_workspace=True,
            ),
        )

    def tools(self) -> Sequence[Tool]:
        return self._tools

    async def _prepare(self, arguments: Json, turn: Turn | None) -> Plan:
        return await asyncio.to_thread(self._commands.plan, arguments, turn)

    async def close(self) -> None:
        await self._commands.close()
