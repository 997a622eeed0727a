"""What the personal rules and scoped prompts add to a turn."""

from dataclasses import dataclass
from typing import Literal

from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.core.turn import Contribution, Turn
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import GLOBAL
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason, ReceiptEntry


@dataclass
class PersonalContribution(Contribution):
    enabled: bool = True
    rules: str | None = None


def contribute(personal: PersonalRules, turn: Turn) -> PersonalContribution:
    """Also completes `turn.scopes`. A file that is switched off or out of scope is not read."""
    scopes, off = personal.scopes(), personal.switched_off()
    turn.scopes = scopes.active(turn.scopes)
    result = PersonalContribution(enabled=GLOBAL not in off)
    for scope in scopes.names():
        path = scopes.path(scope)
        if scope not in turn.scopes and not path.exists():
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


def _read(personal: PersonalRules, scope: str, entry: ReceiptEntry, turn: Turn) -> str | None:
    """The text to send, if any. Fills in the receipt's entry."""
    rules = personal.get(scope)
    entry.length = rules.length
    if rules.problem:
        entry.reason, entry.detail = "tooLong" if rules.length else "unreadable", rules.problem
        turn.warn("rulesUnreadable", tr(f"{rules.problem} It was left out.", f"{rules.problem}本次未使用该文件。"))
        return None
    if not rules.content.strip():
        entry.reason = "empty"
        return None
    reason: Reason = "always" if scope == GLOBAL else "scope"
    entry.applied, entry.reason, entry.sha256 = True, reason, sha256(rules.content)
    return rules.content
