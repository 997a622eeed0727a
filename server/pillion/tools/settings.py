"""The `[tools]` table of config.toml."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import Field

from pillion.core.home import Home
from pillion.core.settings import Table
from pillion.core.tool import Tool
from pillion.tools.source import spellings


class ToolSettings(Table):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    max_rounds: int = Field(25, ge=1, le=1000)
    # How much of a request the tools' definitions may take.
    budget_bytes: int = Field(20_000, ge=1000)

    def allows(self, name: str) -> bool:
        return _matches(name, self.allow)

    def denies(self, tool: Tool) -> bool:
        return bool(self.deny) and is_named(tool, self.deny)


def is_named(tool: Tool, patterns: Iterable[str]) -> bool:
    return any(_matches(name, patterns) for name in spellings(tool))


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def tool_settings(home: Home) -> ToolSettings:
    return home.settings().table(ToolSettings, "tools")
