"""What `listRules` says of each rule, and whether it is in force."""

from collections.abc import Iterator

from pillion.core.language import tr
from pillion.core.text import encodable
from pillion.core.workspace import Workspace
from pillion.rules.loader import Loaded
from pillion.rules.rule import Rule
from pillion.rules.scopes import GLOBAL
from pillion.rules.selection import Demand, Selection, cost_of
from pillion.rules.switches import RuleSwitches
from pillion_protocol.project_rules import RuleInfo, RuleStatus
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.rules import Rules

Standing = tuple[RuleStatus, str | None]
_IN_FORCE: Standing = ("inForce", None)


def describe_personal(rules: Rules, globs: list[str], *, personal_on: bool) -> RuleInfo:
    status, detail = _personal_standing(rules, personal_on)
    return RuleInfo(
        kind="personal" if rules.scope == GLOBAL else "scope",
        name=rules.scope,
        path=rules.path,
        mode="always" if rules.scope == GLOBAL else "glob" if globs else "manual",
        globs=globs,
        enabled=rules.enabled,
        status=status,
        status_detail=detail,
        problems=[],
    )


def _personal_standing(rules: Rules, personal_on: bool) -> Standing:
    if not rules.enabled:
        return "switchedOff", tr("It is switched off.")
    if not personal_on:
        return "personalRulesOff", tr("The personal rules are off, and the scopes with them.")
    if rules.problem:
        return "tooLong" if rules.length > rules.max_length else "unreadable", rules.problem
    return _IN_FORCE if rules.content.strip() else ("empty", tr("It is empty."))


def describe_files(
    workspace: Workspace, loaded: Loaded, switches: RuleSwitches, room: int
) -> Iterator[tuple[Rule, RuleInfo]]:
    """By the selection of a turn that has no files, with `room` bytes for rules."""
    entries = Selection(workspace, loaded, switches, Demand()).entries(room)
    standings = {rule: _standing(rule, entries.get(rule.location.path), room) for rule in loaded.rules}
    importers: dict[str, Rule] = {}
    for importer in sorted(loaded.imports, key=lambda rule: standings[rule] != _IN_FORCE):
        for rule in loaded.imports[importer]:
            importers.setdefault(rule.location.path, importer)
    for rule in loaded.with_imports():
        if rule in standings:
            # A user-level file that holds nothing but a link's block is not the person's.
            if rule.location.root or rule.failure or not rule.is_empty:
                yield rule, _info(rule, None, switches.is_on(rule), standings[rule])
            continue
        importer, enabled = importers[rule.location.path], switches.is_on(rule, imported=True)
        standing = _standing(rule, entries.get(rule.location.path), room)
        if not enabled:
            standing = "switchedOff", tr("It is switched off.")
        elif rule.location.path not in entries and standings[importer][0] in ("switchedOff", "overridden"):
            standing = "importerOff", tr("{name}, which imports it, is not sent.", name=importer.location.name)
            enabled = rule.location.root is not None
        yield rule, _info(rule, importer, enabled, standing)


def _standing(rule: Rule, entry: ReceiptEntry | None, room: int) -> Standing:
    reason = entry.reason if entry else None
    if reason == "switchedOff":
        return "switchedOff", tr("It is switched off.")
    if reason == "overridden":
        return "overridden", tr("AGENTS.override.md replaces it.")
    if rule.failure:
        return "unreadable", str(rule.failure)
    if rule.is_empty:
        return "empty", tr("It is empty.")
    if entry and reason == "duplicate":
        return "duplicate", entry.detail
    if reason == "overBudget" or cost_of(rule) > room:
        return "overBudget", tr("It does not fit in the {room:,} bytes for rule files.", room=room)
    return _IN_FORCE


def _info(rule: Rule, importer: Rule | None, enabled: bool, standing: Standing) -> RuleInfo:
    """An imported file goes wherever its importer goes."""
    scoped = importer or rule
    imported = importer and tr("Imported by {name}.", name=importer.location.name)
    return RuleInfo(
        kind="project" if rule.location.root else "user",
        name=rule.location.name,
        path=encodable(rule.location.path),
        mode=scoped.mode,
        globs=[encodable(f"{scoped.location.folder}/**")] if scoped.location.folder else scoped.globs.written,
        description=rule.description or imported,
        enabled=enabled,
        status=standing[0],
        status_detail=standing[1] and encodable(standing[1]),
        imported_by=encodable(importer.location.path) if importer else None,
        problems=[],
    )
