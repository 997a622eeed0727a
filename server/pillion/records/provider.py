"""The records as a source of tools."""

from collections.abc import Sequence
from pathlib import Path

from pillion.core.home import Home
from pillion.core.tool import Tool

SKILL_FOLDER = Path(__file__).parent / "personal-records"


class RecordTools:
    def __init__(self, home: Home) -> None:
        self._home = home

    def tools(self) -> Sequence[Tool]:
        return ()

    async def close(self) -> None:
        pass
