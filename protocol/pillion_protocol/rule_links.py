"""The personal rules in other assistants, and theirs in Pillion."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model, Params
from pillion_protocol.rules import Rules

LinkState = Literal["unlinked", "current", "stale", "tooLong", "masked"]


class LinkParams(Params):
    names: list[str] = Field(min_length=1, description="Such as `claude` or `codex`. `listRuleLinks` has them all.")


class RuleLink(Model):
    name: str
    title: str
    path: str = Field(description="The file that holds the rules, or would.")
    installed: bool = Field(description="Whether the assistant's config folder exists.")
    linked: bool
    state: LinkState
    problem: str | None = Field(None, description="Why the link is not current, for people.")
    kept_edit: str | None = Field(None, description="The revision that keeps the last hand edit of Pillion's block.")


class RuleLinkList(Model):
    links: list[RuleLink] = Field(description="The assistants that are linked.")
    available: list[RuleLink] = Field(description="The others.")


class ImportRulesParams(Params):
    path: str | None = Field(None, description="One file, as an absolute path or a URI. Absent means all assistants.")
    raise_limit: bool = Field(False, description="Raise `max_length` if the rules would not fit.")


class RuleSource(Model):
    path: str
    assistant: str | None = Field(None, description="The name of the assistant that reads it.")
    length: int = Field(description="Characters that are new to the personal rules.")
    problem: str | None = Field(None, description="Why it is left out, or a part of it.")


class ImportedRules(Model):
    sources: list[RuleSource]
    rules: Rules


class RulesOffer(Model):
    question: str | None = Field(None, description="What to ask the person. Absent when there is nothing to offer.")
    names: list[str] = Field(description="The assistants that a yes links.")
    sources: list[RuleSource]


class AnswerOfferParams(Params):
    accept: bool
