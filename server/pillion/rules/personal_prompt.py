"""What the personal rules and scoped prompts add to a turn."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pillion.core.catalogue import name_some
from pillion.core.language import tr
from pillion.core.text import one_line, sha256
from pillion.core.turn import Contribution, Turn
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import GLOBAL
from pillion.rules.selection import paths_in_roots
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason, ReceiptEntry

# A key of `turn.scratch`.
RULES_ARE_ON = "personal rules are on"


@dataclass
class PersonalContribution(Contribution):
    enabled: bool = True
    rules: str | None = None


def contribute(personal: PersonalRules, turn: Turn, skill_scopes: Callable[[], set[str]]) -> PersonalContribution:
    """Also completes `turn.scopes`. A file that is switched off or out of scope is not read."""
    scopes, off = personal.scopes(), personal.switched_off()
    names = scopes.names()
    turn.scopes = scopes.active([*turn.scopes, *(scopes.implied(_paths(turn)) if turn.files else ())])
    result = PersonalContribution(enabled=GLOBAL not in off)
    turn.scratch[RULES_ARE_ON] = result.enabled
    if result.enabled:
        _warn_of_scopes(turn, names, scopes.faults(), skill_scopes)
    for scope in names:
        path = scopes.path(scope)
        if scope not in turn.scopes and not os.path.lexists(path):
            continue
        kind: Literal["personal", "scope"] = "personal" if scope == GLOBAL else "scope"
        entry = ReceiptEntry(kind=kind, name=scope, path=str(path), applied=False, reason="switchedOff")
        result.receipt.append(entry)
        if not result.enabled or scope in off:
            continue
        if scope not in turn.scopes:
            entry.reason = "scopeInactive"
        elif text := _read(personal, scope, entry, turn):
            if scope == GLOBAL:
                result.rules = text
            else:
                result.sections.append(Section(kind="scope", title=scope, text=text))
    return result


def _paths(turn: Turn) -> list[str]:
    """From their roots. A file outside the workspace, such as a heap dump, counts by its name."""
    inside = paths_in_roots(turn.files, turn.workspace).values()
    return [*(name for names in inside for name in names), *(file.name for file in turn.files)]


def _warn_of_scopes(turn: Turn, names: list[str], faults: dict[str, str], skill_scopes: Callable[[], set[str]]) -> None:
    for fault in faults.values():
        _left_out(turn, fault)
    if (promptless := turn.scopes.difference(names)) and (unknown := sorted(promptless - skill_scopes())):
        named, known = name_some([one_line(scope, 64) for scope in unknown]), name_some(names)
        message = tr("The scope {named} has no prompt. There are {known}.", named=named, known=known)
        turn.warn("unknownScope", message)


def _left_out(turn: Turn, problem: str) -> None:
    turn.warn("rulesUnreadable", tr("{problem} It was left out.", problem=problem))


def _read(personal: PersonalRules, scope: str, entry: ReceiptEntry, turn: Turn) -> str | None:
    """The text to send, if any. Fills in the receipt's entry."""
    rules = personal.get(scope)
    entry.length = rules.length
    if rules.problem:
        entry.reason, entry.detail = "tooLong" if rules.length > rules.max_length else "unreadable", rules.problem
        _left_out(turn, rules.problem)
        return None
    if not rules.content.strip():
        entry.reason = "empty"
        return None
    reason: Reason = "always" if scope == GLOBAL else "scope"
    entry.applied, entry.reason, entry.sha256 = True, reason, sha256(rules.content)
    return rules.content
