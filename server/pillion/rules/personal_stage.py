"""The first two stages of a request: which scopes it is in, and what the personal rules and those scopes say."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from pillion.core.catalogue import name_some
from pillion.core.language import tr
from pillion.core.text import one_line, sha256
from pillion.core.turn import Contribution, Notice, Snapshot, TurnContext
from pillion.rules import remember
from pillion.rules.personal import SWITCHES, PersonalRules
from pillion.rules.reach import paths_below
from pillion.rules.scopes import GLOBAL, Scopes
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.rules import Rules


@dataclass(frozen=True)
class ActiveScopes:
    """Each with all that it includes."""

    picked: frozenset[str]
    # Also those that the conversation's files imply.
    all: frozenset[str]


@dataclass(frozen=True)
class PersonalContribution(Contribution):
    enabled: bool = True
    rules: str | None = None


def active_scopes(context: TurnContext, snapshot: Snapshot) -> ActiveScopes:
    scopes, files = Scopes(snapshot.settings), snapshot.footprint.files
    picked = frozenset(scopes.active(context.scopes))
    if not files:
        return ActiveScopes(picked, picked)
    # A file outside the workspace, such as a heap dump, counts by its name.
    inside = (name for names in paths_below(files, context.workspace.roots).values() for name in names)
    return ActiveScopes(picked, picked | scopes.active(scopes.implied([*inside, *map(os.path.basename, files)])))


def contribute(
    personal: PersonalRules, snapshot: Snapshot, active: ActiveScopes, skill_scopes: Callable[[], set[str]]
) -> PersonalContribution:
    """A file that is switched off or out of scope is not read."""
    scopes, switches = Scopes(snapshot.settings), snapshot.switched(SWITCHES)
    names, enabled = scopes.names(), switches.get(GLOBAL, True)
    notices = list(_scope_notices(scopes, names, active, skill_scopes)) if enabled else []
    receipt, texts = [], {}
    for scope in names:
        path = scopes.path(scope)
        if scope not in active.all and not os.path.lexists(path):
            continue
        kind: Literal["personal", "scope"] = "personal" if scope == GLOBAL else "scope"
        receipt.append(
            entry := ReceiptEntry(kind=kind, name=scope, path=str(path), applied=False, reason="switchedOff")
        )
        if not (enabled and switches.get(scope, True)):
            continue
        if scope not in active.all:
            entry.reason = "scopeInactive"
            continue
        _account_for(rules := personal.read(scope, scopes, enabled=True), entry)
        if rules.problem:
            notices.append(_left_out(rules.problem))
        elif entry.applied:
            texts[scope] = rules.content
    return PersonalContribution(
        sections=[Section(kind="scope", title=scope, text=text) for scope, text in texts.items() if scope != GLOBAL],
        receipt=receipt,
        notices=notices,
        idle_tools=() if enabled and not snapshot.profile.weak else (remember.NAME,),
        enabled=enabled,
        rules=texts.get(GLOBAL),
    )


def _scope_notices(
    scopes: Scopes, names: list[str], active: ActiveScopes, skill_scopes: Callable[[], set[str]]
) -> Iterator[Notice]:
    yield from map(_left_out, scopes.faults().values())
    if (promptless := active.all.difference(names)) and (unknown := sorted(promptless - skill_scopes())):
        named, known = name_some([one_line(scope, 64) for scope in unknown]), name_some(names)
        yield Notice(
            "unknownScope", tr("The scope {named} has no prompt. There are {known}.", named=named, known=known)
        )


def _left_out(problem: str) -> Notice:
    return Notice("rulesUnreadable", tr("{problem} It was left out.", problem=problem))


def _account_for(rules: Rules, entry: ReceiptEntry) -> None:
    entry.length = rules.length
    if rules.problem:
        entry.reason, entry.detail = "tooLong" if rules.length > rules.max_length else "unreadable", rules.problem
    elif not rules.content.strip():
        entry.reason = "empty"
    else:
        entry.applied, entry.sha256 = True, sha256(rules.content)
        entry.reason = "always" if rules.scope == GLOBAL else "scope"
