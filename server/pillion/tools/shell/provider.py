"""The definitions of the command tools. What runs them is loaded by the first call."""

import asyncio
import importlib
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pillion.core.home import Home
from pillion.core.tool import Outcome, Plan, Tool, reader
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.schemas import object_schema
from pillion.tools.shell.patterns import NAME
from pillion_protocol.base import Json

if TYPE_CHECKING:
    from pillion.tools.shell.commands import Commands

DEFAULT_SECONDS, MAX_SECONDS = 120, 3600
_TEXT, _SWITCH = {"type": "string"}, {"type": "boolean"}
_HOW = (
    "Run a PowerShell command in the workspace, with no terminal."
    if sys.platform == "win32"
    else "Run a bash command in the workspace, with no terminal. A sandbox bars the network, writes to .git "
    "and files elsewhere; unsandboxed asks the user."
)


class ShellTools:
    def __init__(self, home: Home, workspace: Workspace, skill_folders: Callable[[], Sequence[Path]]) -> None:
        self._home = home
        self._workspace = workspace
        self._skill_folders = skill_folders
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
                prepare=reader(self._check),
                action="read",
                needs_workspace=True,
            ),
        )

    def tools(self) -> Sequence[Tool]:
        return self._tools

    @cached_property
    def _commands(self) -> "Commands":
        from pillion.tools.shell.commands import Commands

        return Commands(self._home, self._workspace, self._skill_folders, DEFAULT_SECONDS)

    async def _loaded(self) -> "Commands":
        if "_commands" not in vars(self):
            await asyncio.to_thread(importlib.import_module, "pillion.tools.shell.commands")
        return self._commands

    async def _prepare(self, arguments: Json, turn: Turn | None) -> Plan:
        return await asyncio.to_thread((await self._loaded()).plan, arguments, turn)

    async def _check(self, arguments: Json, turn: Turn | None) -> Outcome:
        return await (await self._loaded()).check(arguments, turn)

    async def close(self) -> None:
        if "_commands" in vars(self):
            await self._commands.close()
