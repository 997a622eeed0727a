"""Which of a workspace's rules a turn gets, and why it does not get the others."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pillion.core.catalogue import Item, budget, fit, name_some, some_notices
from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion.core.turn import Contribution, Notice, Snapshot, TurnContext
from pillion.core.workspace import Workspace, path_of
from pillion.rules.formats import PRIVATE
from pillion.rules.loader import Loaded
from pillion.rules.rule import Rule
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason, ReceiptEntry

LOADER = "load_rule"
CATALOGUE_BYTES = 5000
MAX_PATH_LENGTH = 4096
# The rules take at most this share of a small context, and the list of requested ones a further share.
RULES_SHARE, CATALOGUE_SHARE = 0.25, 0.04
# The heading and the fence around each rule.
_FRAME_BYTES = 20
_IDLE: dict[str, Reason] = {"glob": "globMismatch", "requested": "notRequested", "manual": "notRequested"}


def paths_in_roots(files: Collection[str], workspace: Workspace) -> dict[Path, list[str]]:
    """For each root, those of a footprint's files that are below it, as paths from it."""
    found = {}
    for root in workspace.roots if files else ():
        start = os.path.join(encodable(str(root)), "")
        if names := [file[len(start) :].replace(os.sep, "/") for file in files if file.startswith(start)]:
            found[root] = names
    return found


def folders_of(names: Iterable[str]) -> set[str]:
    return {name[:end] for name in names for end, mark in enumerate(name) if mark == "/"}


def meanings(written: str, workspace: Workspace) -> list[Path]:
    """The files that a client may mean by a URI, an absolute path, or a path from a root."""
    if "\0" in written or len(written) > 3 * MAX_PATH_LENGTH:
        return []
    if path := path_of(written):
        return [path]
    names = [(root, name) for root in workspace.roots for name in (written, written.removeprefix(f"{root.name}/"))]
    return [Path(os.path.normpath(root / name)) for root, name in names]


def named_rules(written: str, rules: Iterable[Rule], workspace: Workspace) -> list[Rule]:
    """By path or, failing that, by the file's name with or without its ending."""
    rules, reals = list(rules), {os.path.realpath(path) for path in meanings(written, workspace)}
    return [
        rule for rule in rules if rule.location.real in reals or written in (rule.location.name, rule.location.path)
    ] or [
        rule for rule in rules if written in ((name := rule.location.name.rpartition("/")[2]), name.partition(".")[0])
    ]


@dataclass
class _Candidate:
    rule: Rule
    reason: Reason
    detail: str | None
    # Lower is kept longer when the budget is short.
    rank: tuple[int, ...]


class Selection:
    """Made anew for each request."""

    def __init__(
        self,
        context: TurnContext,
        snapshot: Snapshot,
        loaded: Loaded,
        files: Mapping[Path, list[str]],
        off: Collection[str],
    ) -> None:
        self._context = context
        self._snapshot = snapshot
        self._notices: list[Notice] = []
        self._loaded = loaded
        self._files = files
        self._off = off
        self._folders = {root: folders_of(names) for root, names in files.items()}
        self._replaced = self._replaced_files()
        self._named = self._manual_rules()
        self._requested = set(snapshot.footprint.loaded_rules)
        self._entries: dict[str, ReceiptEntry] = {}
        self._loadable: list[Rule] = []

    def _replaced_files(self) -> set[str]:
        return {
            os.path.join(os.path.dirname(rule.location.path), replaced)
            for rule in self._loaded.rules
            if (replaced := rule.location.format.replaces) and not rule.is_empty and rule.location.real not in self._off
        }

    def _manual_rules(self) -> set[Rule]:
        named, missing = set(), []
        for written in dict.fromkeys(self._context.manual_rules):
            named.update(found := named_rules(written, self._loaded.rules, self._context.workspace))
            if not found:
                missing.append(one_line(written, 300))
            elif all(rule.location.real in self._off for rule in found):
                name = found[0].location.name
                self._notices.append(Notice("ruleSwitchedOff", tr("The rule {name} is switched off.", name=name)))
        if missing:
            names = name_some(missing)
            self._notices.append(Notice("ruleNotFound", tr("There is no rule at {names}.", names=names)))
        return named

    def contribution(self, most_bytes: int) -> Contribution:
        candidates = self._candidates()
        kept = self._within(budget(self._snapshot.profile, most_bytes, RULES_SHARE), candidates)
        catalogue, listed = self._catalogue()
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
        root_of = self._context.workspace.root_of_real
        linked = (root_of(Path(location.real)) for location in locations if location.real != location.path)
        return {*(location.root for location in locations), *filter(None, linked)}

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
                if not self._is_barred(imported):
                    by = tr("Imported by {name}.", name=rule.location.name)
                    candidates.append(_Candidate(imported, reason, by, rank))
                    self._entries[imported.location.path] = imported.entry("duplicate")
        self._notices += some_notices("ruleProblem", list(warnings.values()))
        return candidates

    def _is_dismissed(self, rule: Rule) -> Reason | None:
        if rule.location.real in self._off:
            return "switchedOff"
        return "overridden" if rule.location.real in self._replaced or rule.location.path in self._replaced else None

    def _is_barred(self, rule: Rule) -> bool:
        """Gives its entry to a rule that cannot be sent in any turn."""
        reason = self._is_dismissed(rule) or ("unreadable" if rule.failure else "empty" if rule.is_empty else None)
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
            return "glob" if location.folder in self._folders.get(location.root, ()) else None, None
        if rule.mode == "glob" and (match := rule.globs.first_match(self._files.get(location.root, ()))):
            return "glob", encodable(match)
        return None, None

    def _within(self, room: int, candidates: list[_Candidate]) -> set[int]:
        """Takes whole rules by rank while they fit, and each text once."""
        kept, allowed = set(), room
        senders: dict[str, Rule] = {}
        dropped: dict[str, None] = {}
        for candidate in sorted(candidates, key=lambda candidate: candidate.rank):
            rule = candidate.rule
            path, size = rule.location.path, rule.size + len(rule.location.name) + _FRAME_BYTES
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

    def _catalogue(self) -> tuple[list[Section], list[Rule]]:
        """The list of requested rules, and those that it shows."""
        if not self._loadable or LOADER not in self._snapshot.tool_names:
            return [], []
        items = tuple(Item(rule.location.name, rule.description) for rule in self._loadable)
        text, shown = fit(items, budget(self._snapshot.profile, CATALOGUE_BYTES, CATALOGUE_SHARE), LOADER)
        return [Section(kind="project", title="Rules that you can load", text=text)], self._loadable[:shown]


def _rank(rule: Rule, reason: Reason) -> tuple[int, ...]:
    """The user's own, then those asked for, then the nearest: a deeper folder's, the root's own file, a glob's."""
    location = rule.location
    return (
        location.format is not PRIVATE,
        reason != "manual",
        reason != "requested",
        -location.folder.count("/") - bool(location.folder),
        not location.format.per_folder,
        reason != "glob",
    )
