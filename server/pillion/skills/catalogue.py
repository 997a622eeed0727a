"""The skills that a session can use."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pillion.core.home import Home
from pillion.core.tool import Tool
from pillion.core.turn import Contribution, Turn
from pillion.core.workspace import Workspace


class Skills:
    def __init__(
        self, home: Home, workspace: Workspace, built_in: Sequence[Path], tool_names: Callable[[], Collection[str]]
    ) -> None:
        """`built_in` are folders that each hold a SKILL.md. `tool_names` calls `tools()` of every provider."""

    async def contribute(self, turn: Turn) -> Contribution:
        return Contribution()

    async def expand(self, turn: Turn) -> str | None:
        """If the text starts with a skill's slash command, apply the skill and give the text for the model."""
        return None

    def tools(self) -> Sequence[Tool]:
        return ()
