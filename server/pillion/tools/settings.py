"""The `[tools]` table of config.toml."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import Field, field_validator

from pillion.core.home import Home
from pillion.core.settings import Table
from pillion.core.tool import Tool
from pillion.tools.shell.patterns import command_patterns, is_allowed
from pillion.tools.source import spellings


class ToolSettings(Table):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    deny_paths: tuple[str, ...] = ()
    # Further folders that a sandboxed command may read.
    sandbox_read: tuple[str, ...] = ()
    max_rounds: int = Field(100, ge=1, le=1000)
    # How much of a request the tools' definitions may take.
    budget_bytes: int = Field(20_000, ge=1000)

    @field_validator("allow", "deny")
    @classmethod
    def _check_commands(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        command_patterns(entries)
        return entries

    def allows(self, name: str, command: str | None = None) -> bool:
        return _matches(name, self.allow) or (command is not None and is_allowed(command, self.allow))

    def denies(self, tool: Tool) -> bool:
        return bool(self.deny) and is_named(tool, self.deny)


def is_named(tool: Tool, patterns: Iterable[str]) -> bool:
    return any(_matches(name, patterns) for name in spellings(tool))


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def tool_settings(home: Home) -> ToolSettings:
    return home.settings().table(ToolSettings, "tools")
