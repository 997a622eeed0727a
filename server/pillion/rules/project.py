"""The rule files of a workspace."""

from collections.abc import Sequence

from pillion.core.home import Home
from pillion.core.tool import Tool
from pillion.core.turn import Contribution, Turn
from pillion.core.workspace import Workspace


class ProjectRules:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace

    async def contribute(self, turn: Turn) -> Contribution:
        return Contribution()

    def tools(self) -> Sequence[Tool]:
        return ()

    def close(self) -> None:
        pass
