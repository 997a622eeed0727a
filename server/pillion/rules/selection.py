"""Which of a workspace's rules a turn gets, and why it does not get the others."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pillion.core.catalogue import CatalogueItem, budget, fit, name_some, some_notices
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.text import encodable, one_line
from pillion.core.turn import Contribution, Notice
from pillion.core.workspace import Workspace
from pillion.rules.formats import PRIVATE
from pillion.rules.loader import Loaded
from pillion.rules.naming import named_rules
from pillion.rules.reach import folders_of
from pillion.rules.rule import Rule
from pillion.rules.switches import RuleSwitches
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason, ReceiptEntry

LOADER = "load_rule"
CATALOGUE_BYTES = 5000
# The rules take at most this share of a small context, and the list of requested ones a further share.
RULES_SHARE, CATALOGUE_SHARE = 0.25, 0.04
# The heading and the fence around each rule.
_FRAME_BYTES = 20
_IDLE: dict[str, Reason] = {"glob": "globMismatch", "requested": "notRequested", "manual": "notRequested"}


@dataclass(frozen=True)
class Demand:
    """What calls for the rules that are not always sent."""

    # For each base, the conversation's files below it.
    files: Mapping[Path, list[str]] = field(default_factory=dict)
    # As the client wrote them, and as the model's `load_rule` stored them.
    named: Sequence[str] = ()
    requested: Collection[str] = ()


@dataclass
class _Candidate:
    rule: Rule
    reason: Reason
    detail: str | None
    # Lower is kept longer when the budget is short.
    rank: tuple[int, ...]


class Selection:
    """Made anew for each request."""

    def __init__(self, workspace: Workspace, loaded: Loaded, switches: RuleSwitches, demand: Demand) -> None:
        self._workspace = workspace
        self._notices: list[Notice] = []
        self._loaded = loaded
        self._files = demand.files
        self._switches = switches
        self._folders = {base: folders_of(names) for base, names in demand.files.items()}
        self._replaced = self._replaced_files()
        self._named = self._manual_rules(demand.named)
        self._requested = set(demand.requested)
        self._entries: dict[str, ReceiptEntry] = {}
        self._loadable: list[Rule] = []

    def _replaced_files(self) -> set[str]:
        return {
            os.path.join(os.path.dirname(rule.location.path), replaced)
            for rule in self._loaded.rules
            if (replaced := rule.location.format.replaces) and not rule.is_empty and self._switches.is_on(rule)
        }

    def _manual_rules(self, names: Sequence[str]) -> set[Rule]:
        named, missing = set(), []
        for written in dict.fromkeys(names):
            named.update(found := named_rules(written, self._loaded.rules, self._workspace))
            if not found:
                missing.append(one_line(written, 300))
            elif not any(map(self._switches.is_on, found)):
                name = found[0].location.name
                self._notices.append(Notice("ruleSwitchedOff", tr("The rule {name} is switched off.", name=name)))
        if missing:
            self._notices.append(Notice("ruleNotFound", tr("There is no rule at {names}.", names=name_some(missing))))
        return named

    def entries(self, room: int) -> dict[str, ReceiptEntry]:
        """By path, what a request with so many bytes for rules would say of each."""
        self._within(room, self._candidates())
        return self._entries

    def contribution(self, profile: ModelProfile, most_bytes: int, *, can_load: bool) -> Contribution:
        candidates = self._candidates()
        kept = self._within(budget(profile, most_bytes, RULES_SHARE), candidates)
        catalogue, listed = self._catalogue(profile) if can_load and self._loadable else ([], [])
        sent = [candidate.rule for candidate in candidates if id(candidate) in kept]
        return Contribution(
            sections=[*catalogue, *(rule.section for rule in sent)],
            receipt=list(self._entries.values()),
            notices=self._notices,
            roots=self._roots_of([*listed, *sent]),
            idle_tools=() if catalogue else (LOADER,),
        )

    def _roots_of(self, rules: list[Rule]) -> set[Path]:
        locations = [rule.location for rule in rules if rule.location.format is not PRIVATE]
        # A link may lead into another root, which the user may trust less.
        root_of = self._workspace.root_of_real
        linked = (root_of(Path(location.real)) for location in locations if location.real != location.path)
        return set(filter(None, [*(location.root for location in locations), *linked]))

    def _candidates(self) -> list[_Candidate]:
        """The rules that apply, in merge order. All others get their entry, and the broken ones a warning."""
        candidates, warnings = [], {}
        for rule in self._loaded.rules:
            if (rule.problems or rule in self._loaded.import_problems) and not self._is_dismissed(rule):
                errors = [problem.message for problem in self._loaded.problems(rule) if problem.severity == "error"]
                if errors:
                    warnings[rule.location.real] = f"{encodable(rule.location.path)}: {' '.join(errors[:10])}"
            if self._is_barred(rule):
                continue
            # A rule stays in the list once it is loaded, since the list has been sent.
            if rule.mode == "requested":
                self._loadable.append(rule)
            reason, detail = self._why(rule)
            if reason is None:
                self._entries.setdefault(rule.location.path, rule.entry(_IDLE[rule.mode]))
                continue
            rank = _rank(rule, reason)
            candidates.append(_Candidate(rule, reason, detail, rank))
            self._entries[rule.location.path] = rule.entry("duplicate")
            for imported in self._loaded.imports.get(rule, ()):
                if not self._is_barred(imported, imported=True):
                    by = tr("Imported by {name}.", name=rule.location.name)
                    candidates.append(_Candidate(imported, reason, by, rank))
                    self._entries[imported.location.path] = imported.entry("duplicate")
        self._notices += some_notices("ruleProblem", list(warnings.values()))
        return candidates

    def _is_dismissed(self, rule: Rule, *, imported: bool = False) -> Reason | None:
        if not self._switches.is_on(rule, imported=imported):
            return "switchedOff"
        return "overridden" if rule.location.real in self._replaced or rule.location.path in self._replaced else None

    def _is_barred(self, rule: Rule, *, imported: bool = False) -> bool:
        """Gives its entry to a rule that cannot be sent in any turn."""
        reason = self._is_dismissed(rule, imported=imported)
        reason = reason or ("unreadable" if rule.failure else "empty" if rule.is_empty else None)
        if reason:
            self._entries.setdefault(rule.location.path, rule.entry(reason))
        return reason is not None

    def _why(self, rule: Rule) -> tuple[Reason | None, str | None]:
        location = rule.location
        if rule in self._named:
            return "manual", None
        if rule.mode == "always":
            return "always", None
        if rule.mode == "requested":
            return "requested" if encodable(location.path) in self._requested else None, None
        if location.folder:
            return "glob" if location.folder in self._folders.get(location.base, ()) else None, None
        # The globs of a user-level file start at any base.
        for base in ([location.base] if location.root else self._files) if rule.mode == "glob" else ():
            if match := rule.globs.first_match(self._files.get(base, ())):
                return "glob", encodable(match)
        return None, None

    def _within(self, room: int, candidates: list[_Candidate]) -> set[int]:
        """Takes whole rules by rank while they fit, and each text once."""
        kept, allowed = set(), room
        senders: dict[str, Rule] = {}
        dropped: dict[str, None] = {}
        for candidate in sorted(candidates, key=lambda candidate: candidate.rank):
            rule = candidate.rule
            path, size = rule.location.path, cost_of(rule)
            if first := senders.get(rule.fingerprint) or senders.get(rule.location.real):
                if first.location.path != path:
                    same = tr("The same as {name}.", name=first.location.name)
                    self._entries[path] = rule.entry("duplicate", same)
            elif size > room:
                self._entries[path] = rule.entry("overBudget")
                dropped[rule.location.name] = None
            else:
                room -= size
                kept.add(id(candidate))
                senders[rule.fingerprint] = senders[rule.location.real] = rule
                self._entries[path] = rule.entry(candidate.reason, candidate.detail, applied=True)
        if dropped:
            names = name_some(list(dropped))
            message = tr(
                "The project rules exceed their budget of {allowed:,} bytes, so these were left out: {names}.",
                allowed=allowed,
                names=names,
            )
            self._notices.append(Notice("rulesOverBudget", message))
        return kept

    def _catalogue(self, profile: ModelProfile) -> tuple[list[Section], list[Rule]]:
        """The list of requested rules, and those that it shows."""
        items = tuple(CatalogueItem(rule.location.name, rule.description) for rule in self._loadable)
        text, shown = fit(items, budget(profile, CATALOGUE_BYTES, CATALOGUE_SHARE), LOADER)
        return [Section(kind="project", title="Rules that you can load", text=text)], self._loadable[:shown]


def cost_of(rule: Rule) -> int:
    return rule.size + len(rule.location.name) + _FRAME_BYTES


def _rank(rule: Rule, reason: Reason) -> tuple[int, ...]:
    """The user's own, then those asked for, then the nearest: a deeper folder's, the root's own file, a glob's."""
    location = rule.location
    return (
        location.format is not PRIVATE,
        reason != "manual",
        reason != "requested",
        -location.depth,
        not location.format.per_folder,
        reason != "glob",
    )
