"""Rule files of a workspace, and templates for the personal rules."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model, Params
from pillion_protocol.receipt import RuleMode


class RuleInfo(Model):
    kind: Literal["personal", "scope", "project"]
    name: str = Field(description="The scope, or the path inside the workspace.")
    path: str
    mode: RuleMode
    globs: list[str]
    description: str | None = None
    enabled: bool
    problems: list[str]


class RuleList(Model):
    rules: list[RuleInfo]


class RuleProblem(Model):
    path: str
    line: int = Field(description="Counted from 0.")
    severity: Literal["error", "warning"]
    code: str
    message: str


class RuleProblems(Model):
    problems: list[RuleProblem]


class PrivateRulesParams(Params):
    uri: str | None = Field(None, description="A workspace folder, or a file in it. Absent means the first folder.")


class RuleTemplate(Model):
    id: str
    title: str
    content: str
    language: Literal["en", "zh"]


class RuleTemplateList(Model):
    templates: list[RuleTemplate]


class ApplyTemplateParams(Params):
    id: str
    scope: str | None = None
