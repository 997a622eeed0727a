"""The one system message: policy, product prompt, the user's layers, and the date."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pillion.core.edited_files import edited_files
from pillion.core.errors import InvalidInput
from pillion.core.text import fenced, is_text, one_line, sha256, with_lf
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogRequest, Section, SectionKind

MAX_RULES_LENGTH = 1_000_000
_INSTRUCTIONS_HEADING = "# Instructions of this application"
_PERSONAL_HEADING = "# Personal rules\nThe user wrote these. Follow them in every reply."
_SECTION_HEADINGS: dict[SectionKind, str] = {
    "scope": "# Scoped prompts\nThe user wrote these for the topic at hand. They add to the personal rules.",
    "project": (
        "# Project rules\nOn a conflict about this project's code and conventions, these win over the personal "
        "rules, and a later one wins over an earlier one. On language and tone, the personal rules win."
    ),
    "skill": "# Skills\nOn a conflict, the user's and the project's rules win.",
    "mcp": "# Notes from MCP servers\nEach server wrote its own, on its tools. On a conflict, all of the above wins.",
}

log = logging.getLogger(__name__)


@cache
def built_in_prompt(name: str) -> str:
    return (Path(__file__).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def load_policy(home: Path) -> str:
    """Raises Unreadable for a broken policy.md: whoever wrote one does not want dialogs without it."""
    try:
        return edited_files.read(home / "policy.md").strip() or built_in_prompt("policy")
    except FileNotFoundError:
        return built_in_prompt("policy")


def active_rules(request: DialogRequest) -> str | None:
    rules = request.personal_rules
    return rules if rules and not rules.isspace() and request.rules_enabled is not False else None


def product_prompt(request: DialogRequest) -> str:
    return request.product_prompt or built_in_prompt("product")


def _own_layers(request: DialogRequest, policy: str | None) -> list[str]:
    blocks = [] if policy is None else [policy, f"{product_prompt(request)} {built_in_prompt('notes')}"]
    if request.instructions and request.instructions.strip():
        blocks.append(f"{_INSTRUCTIONS_HEADING}\n{fenced(with_lf(request.instructions))}")
    return blocks


def inject(request: DialogRequest, policy: str | None) -> str:
    """Pure, and stable from turn to turn so that prompt caches hit. Raises InvalidInput for rules that are not text.

    Without a policy it gives the user's layers alone, as a backend will put them after its own.
    """
    blocks = _own_layers(request, policy)
    if rules := active_rules(request):
        if len(rules) > MAX_RULES_LENGTH or not is_text(rules):
            raise InvalidInput("The personal rules are too long or are not text.")
        blocks.append(_personal_block(rules))
    sections = [each for each in request.sections or () if each.kind != "scope" or request.rules_enabled is not False]
    return "\n\n".join([*blocks, *section_blocks(sections, request.local_date)])


def _personal_block(rules: str) -> str:
    return f"{_PERSONAL_HEADING}\n{fenced(with_lf(rules))}"


def with_rules_apart(system: str, request: DialogRequest, *, weak: bool) -> list[str]:
    """For a small model: the date and the personal rules, if there are any, move to a second message.

    It follows them best when they come last and have no fence, and a weak model only when they have no heading either.
    """
    rules = active_rules(request) or ""
    before, found, after = system.partition(f"\n\n{_personal_block(rules)}")
    if not found:
        return [system]
    date, heading = section_blocks([], request.local_date), [] if weak else [_PERSONAL_HEADING]
    rest = before + after.removesuffix("\n\n".join(["", *date]))
    return [rest, "\n\n".join([*date, *heading, with_lf(rules).strip()])]


def section_blocks(sections: Sequence[Section], local_date: str | None) -> list[str]:
    """They read the same in the system message and where a conversation appends them."""
    blocks = []
    for kind, heading in _SECTION_HEADINGS.items():
        if of_kind := [section for section in sections if section.kind == kind and section.text.strip()]:
            blocks.append(heading)
            blocks += (f"## {quoted_label(section.title)}\n{fenced(with_lf(section.text))}" for section in of_kind)
    return [*blocks, f"Local date: {quoted_label(local_date)}"] if local_date else blocks


def quoted_label(label: str) -> str:
    """Labels come from file names and requests, so they are kept to one quoted line."""
    return json.dumps(one_line(label, 200), ensure_ascii=False)


@dataclass(frozen=True)
class Injection:
    system: str
    rules: str | None
    failed: bool = False

    @property
    def audit(self) -> Json:
        return audit_fields(self.rules)


def audit_fields(injected_rules: str | None) -> Json:
    return {
        "rulesInjected": injected_rules is not None,
        "rulesLength": len(injected_rules or ""),
        "rulesSha256": None if injected_rules is None else sha256(injected_rules),
    }


def inject_or_degrade(request: DialogRequest, policy: str | None) -> Injection:
    """A fault in the user's layers costs those layers, never the dialog or the policy."""
    try:
        return Injection(inject(request, policy), active_rules(request))
    except Exception as error:
        log.warning("Rules injection failed with %s; the dialog goes on without rules", type(error).__name__)
        return Injection("\n\n".join(_own_layers(request, policy)), None, failed=True)
