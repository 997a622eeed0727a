"""The `[rules]` and `[scopes.<name>]` tables of config.toml."""

from typing import Annotated

from pydantic import Field

from pillion.core.settings import Table

MAX_LENGTH = 250_000
Length = Annotated[int, Field(gt=0, le=MAX_LENGTH)]


class RulesTable(Table):
    max_length: Length = 4000
    path: str = "personal-rules.md"
    project_bytes: Annotated[int, Field(gt=0, le=4 * 1024 * 1024)] = 65_536


class ScopeTable(Table):
    """What is left out keeps the built-in value."""

    globs: list[str] | None = None
    includes: list[str] | None = None
    max_length: Length | None = None
