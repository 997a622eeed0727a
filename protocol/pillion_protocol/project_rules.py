"""Rule files of a workspace, and templates for the personal rules."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model, Params
from pillion_protocol.receipt import RuleMode

RuleStatus = Literal[
    "inForce",
    "switchedOff",
    "personalRulesOff",
    "importerOff",
    "overridden",
    "duplicate",
    "overBudget",
    "tooLong",
    "unreadable",
    "empty",
]


class ListRulesParams(Params):
    model: str | None = Field(None, description="The model whose budget counts. Absent means the default.")


class RuleInfo(Model):
    kind: Literal["personal", "scope", "project", "user"] = Field(description="`user` is another assistant's file.")
    name: str = Field(description="The scope, the path from the workspace, or the path from `~`.")
    path: str
    mode: RuleMode
    globs: list[str]
    description: str | None = None
    enabled: bool = Field(description="Its switch.")
    status: RuleStatus = Field(description="`inForce` is sent as `mode` says. The others say why it is not.")
    status_detail: str | None = Field(None, description="The same for people, unless it is `inForce`.")
    imported_by: str | None = Field(None, description="The `path` of the rule that imports it.")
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
