"""The rule files of a workspace, as the rest of the program sees them."""

import os
from collections.abc import Sequence
from pathlib import Path

from pillion.core.catalogue import Item, budget, look_up
from pillion.core.errors import InvalidInput, NotFound, TooLarge
from pillion.core.files import ensure_private_file
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion.core.tool import Tool, runs_freely
from pillion.core.turn import Contribution, Turn
from pillion.core.workspace import Workspace, path_of
from pillion.rules.loader import Loaded, Loader
from pillion.rules.personal import revision_of
from pillion.rules.rule import Rule
from pillion.rules.selection import RULES_SHARE, Selection, folders_of, meanings, named_rules, paths_in_roots
from pillion.rules.settings import RulesTable
from pillion_protocol.base import Json
from pillion_protocol.rules import Rules
from pillion_protocol.tools import ToolResult

_SWITCHES = "project rule switch"
_LOADABLE = "loadable rules"
_SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "query": {"type": "string"}}}


class ProjectRules:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace
        self.loader = Loader(home, workspace)
        self._tool = Tool(
            "load_rule",
            "Load a project rule by name, or search the rules by query.",
            _SCHEMA,
            self._load_rule,
            runs_freely,
            is_useful=lambda turn: bool(turn.scratch.get(_LOADABLE)),
        )

    async def contribute(self, turn: Turn) -> Contribution:
        files = paths_in_roots(turn.files, self._workspace)
        named = [path for written in turn.manual_rules for path in meanings(written, self._workspace)]
        loaded = await self.load_around([*turn.files, *named]) if named else await self._load_for(files)
        turn.scratch[_LOADABLE] = False
        if not loaded.rules and not turn.manual_rules:
            return Contribution()
        selection = Selection(turn, loaded, files, self.switched_off())
        result = selection.contribution(self.most_bytes())
        turn.scratch[_LOADABLE] = bool(selection.loadable)
        return result

    async def _load_for(self, files: dict[Path, list[str]]) -> Loaded:
        return await self.loader.load({root: folders_of(names) for root, names in files.items()})

    async def load_around(self, files: list[Path]) -> Loaded:
        """The rules of the roots, and of the folders that hold these files."""
        return await self._load_for(paths_in_roots(files, self._workspace))

    def most_bytes(self) -> int:
        return self._home.settings().table(RulesTable, "rules").project_bytes

    def switched_off(self) -> set[str]:
        switches = self._home.preferences.all(_SWITCHES)
        return {os.fsdecode(bytes.fromhex(key)) for key, enabled in switches.items() if not enabled}

    async def toggle(self, written: str, enabled: bool | None) -> Rules:
        """The switch is kept in home, so that the repository stays as it is."""
        loaded = await self.load_around(meanings(written, self._workspace))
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

    async def _load_rule(self, arguments: Json, turn: Turn | None) -> ToolResult:
        off, name = self.switched_off(), arguments.get("name") or ""
        loadable = [
            rule
            for rule in (await self.loader.load({})).rules
            if rule.mode == "requested" and not rule.is_empty and rule.location.real not in off
        ]
        if found := name and named_rules(name, loadable, self._workspace):
            return self._activate(found, turn)
        offered = [(Item(rule.location.name, rule.description), rule.location.root) for rule in loadable]
        return look_up(offered, name, arguments.get("query"), turn)

    def _activate(self, rules: list[Rule], turn: Turn | None) -> ToolResult:
        if turn is None:
            # The user's own call has no system message to put the rule in.
            return ToolResult(text="\n\n".join(rule.text for rule in rules))
        if sum(rule.size for rule in rules) > budget(turn, self.most_bytes(), RULES_SHARE):
            raise TooLarge("That rule is too long for the budget of project rules.")
        paths = [encodable(rule.location.path) for rule in rules]
        turn.memory.loaded_rules = list(dict.fromkeys([*turn.memory.loaded_rules, *paths]))
        return ToolResult(text="Loaded. The rule is now in the system message.")
