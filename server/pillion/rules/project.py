"""The rule files of a workspace, as the rest of the program sees them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pillion.core.catalogue import Item, budget, look_up
from pillion.core.errors import InvalidInput, NotFound, TooLarge
from pillion.core.files import ensure_private_file
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion.core.tool import Outcome, Tool, blocking_reader
from pillion.core.turn import Contribution, Snapshot, Turn, TurnContext
from pillion.core.workspace import Workspace, path_of
from pillion.rules.loader import Loaded, Loader
from pillion.rules.personal import revision_of
from pillion.rules.rule import Rule
from pillion.rules.selection import LOADER, RULES_SHARE, Selection, folders_of, meanings, named_rules, paths_in_roots
from pillion.rules.settings import RulesTable
from pillion_protocol.base import Json
from pillion_protocol.rules import Rules

_SWITCHES = "project rule switch"
_SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "query": {"type": "string"}}}


class ProjectRules:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace
        self.loader = Loader(home, workspace)
        description = "Load a project rule by name, or search the rules by query."
        self._tool = Tool(LOADER, description, _SCHEMA, prepare=blocking_reader(self._load_rule))

    def contribute(self, context: TurnContext, snapshot: Snapshot) -> Contribution:
        files = paths_in_roots(snapshot.footprint.files, self._workspace)
        named = [path for written in context.manual_rules for path in meanings(written, self._workspace)]
        loaded = self.load_around(named, snapshot.footprint) if named else self._load_for(files)
        if not loaded.rules and not context.manual_rules:
            return Contribution(idle_tools=(LOADER,))
        selection = Selection(context, snapshot, loaded, files, _switched_off(snapshot.switched(_SWITCHES)))
        return selection.contribution(snapshot.settings.table(RulesTable, "rules").project_bytes)

    def _load_for(self, files: dict[Path, list[str]]) -> Loaded:
        return self.loader.load({root: folders_of(names) for root, names in files.items()})

    def load_around(self, files: list[Path], touched: Footprint = NOTHING) -> Loaded:
        """The rules of the roots, and of the folders that hold these files."""
        touched |= Footprint.of_files(files, self._workspace)
        return self._load_for(paths_in_roots(touched.files, self._workspace))

    def most_bytes(self) -> int:
        return self._home.settings().table(RulesTable, "rules").project_bytes

    def switched_off(self) -> set[str]:
        return _switched_off(self._home.preferences.all(_SWITCHES))

    def toggle(self, written: str, enabled: bool | None) -> Rules:
        """The switch is kept in home, so that the repository stays as it is."""
        loaded = self.load_around(meanings(written, self._workspace))
        found = named_rules(written, loaded.with_imports(), self._workspace)
        shown = one_line(written, 300)
        if not found:
            raise NotFound(tr("There is no rule at {shown}.", shown=shown))
        if len({rule.location.real for rule in found}) > 1:
            raise InvalidInput(tr("Several rules are named {shown}. Give a full path.", shown=shown))
        rule = found[0]
        # A path need not be valid UTF-8, which the database would refuse.
        self._home.preferences.switch(_SWITCHES, os.fsencode(rule.location.real).hex(), enabled)
        return Rules(
            scope="project",
            content=rule.text,
            enabled=rule.location.real not in self.switched_off(),
            length=len(rule.text),
            max_length=self.most_bytes(),
            path=encodable(rule.location.path),
            revision=revision_of(rule.text),
        )

    def ensure_private_file(self, uri: str | None) -> Path:
        """For the root that holds `uri`, or the first."""
        roots, inside = self._workspace.roots, uri and path_of(uri)
        root = self._workspace.root_of(inside) if inside else roots[0] if roots and uri is None else None
        if root is None:
            raise NotFound(tr("Private rules need an open workspace folder."))
        return ensure_private_file(Path(self.loader.private_location(root).path))

    def tools(self) -> Sequence[Tool]:
        return (self._tool,)

    def _load_rule(self, arguments: Json, turn: Turn | None) -> Outcome:
        off, name = self.switched_off(), arguments.get("name") or ""
        loadable = [
            rule
            for rule in self.loader.load({}).rules
            if rule.mode == "requested" and not rule.is_empty and rule.location.real not in off
        ]
        if found := name and named_rules(name, loadable, self._workspace):
            return self._activate(found, turn)
        offered = [(Item(rule.location.name, rule.description), rule.location.root) for rule in loadable]
        return look_up(offered, name, arguments.get("query"))

    def _activate(self, rules: list[Rule], turn: Turn | None) -> Outcome:
        if turn is None:
            # The user's own call has no conversation to add the rule to.
            return Outcome("\n\n".join(rule.text for rule in rules))
        if sum(rule.size for rule in rules) > budget(turn.profile, self.most_bytes(), RULES_SHARE):
            raise TooLarge("That rule is too long for the budget of project rules.")
        loaded = Footprint(loaded_rules=tuple(encodable(rule.location.path) for rule in rules))
        return Outcome("Loaded. The rule applies from now on.", footprint=loaded)


def _switched_off(switches: Mapping[str, bool]) -> set[str]:
    return {os.fsdecode(bytes.fromhex(key)) for key, enabled in switches.items() if not enabled}
