"""The rule files of a workspace, as the rest of the program sees them."""

from collections.abc import Sequence
from pathlib import Path

from pillion.core.catalogue import CatalogueItem, budget, look_up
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
from pillion.rules.naming import meanings, named_rules
from pillion.rules.personal import revision_of
from pillion.rules.reach import Reach, folders_of, paths_below
from pillion.rules.rule import Rule
from pillion.rules.selection import LOADER, RULES_SHARE, Demand, Selection
from pillion.rules.settings import RulesTable
from pillion.rules.switches import TOPIC, RuleSwitches, switch
from pillion_protocol.base import Json
from pillion_protocol.rules import Rules

_SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "query": {"type": "string"}}}


class ProjectRules:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace
        self.loader = Loader(home, workspace)
        description = "Load a project rule by name, or search the rules by query."
        self._tool = Tool(LOADER, description, _SCHEMA, prepare=blocking_reader(self._load_rule))

    def contribute(self, context: TurnContext, snapshot: Snapshot) -> Contribution:
        reach, switches = Reach(self._workspace), RuleSwitches(snapshot.switched(TOPIC))
        named = [path for written in context.manual_rules for path in meanings(written, self._workspace)]
        loaded = self._load(snapshot.footprint | Footprint.of_files(named, self._workspace), reach, switches)
        if not loaded.rules and not context.manual_rules:
            return Contribution(idle_tools=(LOADER,))
        files = paths_below(snapshot.footprint.files, reach.bases)
        demand = Demand(files, context.manual_rules, snapshot.footprint.loaded_rules)
        most_bytes = snapshot.settings.table(RulesTable, "rules").project_bytes
        selection = Selection(self._workspace, loaded, switches, demand)
        return selection.contribution(snapshot.profile, most_bytes, can_load=LOADER in snapshot.tool_names)

    def _load(self, touched: Footprint, reach: Reach, switches: RuleSwitches | None) -> Loaded:
        """With `switches`, user-level files that are off are left out."""
        folders = {root: folders_of(names) for root, names in paths_below(touched.files, self._workspace.roots).items()}
        with_user_files = switches is None or switches.any_turned_on
        loaded = self.loader.load(folders, reach, with_user_files=with_user_files)
        if switches and with_user_files:
            loaded.rules = [rule for rule in loaded.rules if rule.location.root or switches.is_on(rule)]
        return loaded

    def load_around(self, files: list[Path]) -> Loaded:
        """The rules of the roots and of the folders that hold these files, and all user-level files."""
        return self._load(Footprint.of_files(files, self._workspace), Reach(self._workspace), None)

    def switches(self) -> RuleSwitches:
        return RuleSwitches.of(self._home)

    def most_bytes(self) -> int:
        return self._home.settings().table(RulesTable, "rules").project_bytes

    def toggle(self, written: str, enabled: bool | None) -> Rules:
        loaded = self.load_around(meanings(written, self._workspace))
        found = named_rules(written, loaded.with_imports(), self._workspace)
        shown = one_line(written, 300)
        if not found:
            raise NotFound(tr("There is no rule at {shown}.", shown=shown))
        if len({rule.location.real for rule in found}) > 1:
            raise InvalidInput(tr("Several rules are named {shown}. Give a full path.", shown=shown))
        rule = found[0]
        imported = rule not in loaded.rules
        switch(self._home, rule, enabled, RuleSwitches({}).is_on(rule, imported=imported))
        return Rules(
            scope="project" if rule.location.root else "user",
            content=rule.text,
            enabled=self.switches().is_on(rule, imported=imported),
            length=len(rule.text),
            max_length=self.most_bytes(),
            path=encodable(rule.location.path),
            revision=revision_of(rule.text),
        )

    def private_path(self, uri: str | None) -> Path:
        """For the root that holds `uri`, or the first."""
        roots, inside = self._workspace.roots, uri and path_of(uri)
        root = self._workspace.root_of(inside) if inside else roots[0] if roots and uri is None else None
        if root is None:
            raise NotFound(tr("Private rules need an open workspace folder."))
        return Path(self.loader.private_location(root).path)

    def ensure_private_file(self, uri: str | None) -> Path:
        return ensure_private_file(self.private_path(uri))

    def tools(self) -> Sequence[Tool]:
        return (self._tool,)

    def _load_rule(self, arguments: Json, turn: Turn | None) -> Outcome:
        switches, name = self.switches(), arguments.get("name") or ""
        loadable = [
            rule
            for rule in self._load(NOTHING, Reach(self._workspace), switches).rules
            if rule.mode == "requested" and not rule.is_empty and switches.is_on(rule)
        ]
        if found := name and named_rules(name, loadable, self._workspace):
            return self._activate(found, turn)
        offered = [(CatalogueItem(rule.location.name, rule.description), rule.location.root) for rule in loadable]
        return look_up(offered, name, arguments.get("query"))

    def _activate(self, rules: list[Rule], turn: Turn | None) -> Outcome:
        if turn is None:
            # The user's own call has no conversation to add the rule to.
            return Outcome("\n\n".join(rule.text for rule in rules))
        if sum(rule.size for rule in rules) > budget(turn.profile, self.most_bytes(), RULES_SHARE):
            raise TooLarge("That rule is too long for the budget of project rules.")
        loaded = Footprint(loaded_rules=tuple(encodable(rule.location.path) for rule in rules))
        return Outcome("Loaded. The rule applies from now on.", footprint=loaded)
