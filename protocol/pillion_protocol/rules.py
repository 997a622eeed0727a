"""The personal rules, scoped prompts and project rules."""

from typing import Annotated

from pydantic import Field, PlainValidator

from pillion_protocol.base import Model, Params


def _any_string(value: object) -> str:
    """Lets lone surrogates through, so that they are refused as `rulesNotText` like other binary data."""
    if not isinstance(value, str):
        raise ValueError("it must be a string")
    return value


class ScopeParams(Params):
    scope: str | None = Field(None, description="Absent or `global` means `personal-rules.md`.")


class SaveRulesParams(ScopeParams):
    content: Annotated[str, PlainValidator(_any_string, json_schema_input_type=str)]
    expected_revision: str | None = Field(None, description="Refuse with `conflict` unless this is still current.")


class ToggleRulesParams(ScopeParams):
    enabled: bool | None = Field(None, description="Absent flips the switch.")
    path: str | None = Field(None, description="One rule file, instead of a scope.")


class RevisionParams(ScopeParams):
    revision: str


class DiffRulesParams(RevisionParams):
    against: str | None = Field(None, description="Another revision. Absent means the current text.")


class Rules(Model):
    scope: str
    content: str
    enabled: bool
    length: int
    max_length: int
    path: str
    last_saved_at: str | None = None
    revision: str
    problem: str | None = Field(None, description="Why the file cannot be sent as it stands.")


class RulesFile(Model):
    path: str
    shown: bool = Field(description="Whether the editor opened it.")


class Scope(Model):
    name: str
    globs: list[str]
    includes: list[str]
    enabled: bool
    built_in: bool
    max_length: int
    problem: str | None = Field(None, description="What is wrong with its table in config.toml.")


class ScopeNameParams(Params):
    name: str


class SaveScopeParams(ScopeNameParams):
    """What is absent stays as it is."""

    globs: list[str] | str | None = Field(None, description="A list, or text such as `*.sql, db/**`.")
    includes: list[str] | None = None
    max_length: int | None = Field(None, description="0 returns to the limit of `[rules]`.")


class ScopeList(Model):
    scopes: list[Scope]


class RuleVersion(Model):
    revision: str
    saved_at: str
    length: int


class RuleHistory(Model):
    versions: list[RuleVersion]


class RulesDiff(Model):
    diff: str = Field(description="A unified diff from `revision` to `against`.")
    content: str = Field(description="The text of `revision`.")
