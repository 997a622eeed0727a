"""The skills of a session, as the rest of the program sees them. Its methods ask the disk."""

import fnmatch
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from pillion.core.files import unreadable
from pillion.core.guard import Guard
from pillion.core.home import Home
from pillion.core.tool import Tool
from pillion.core.turn import Expansion, Turn
from pillion.core.workspace import Workspace
from pillion.skills.finder import Shelf, SkillFinder
from pillion.skills.loading import SkillLoader
from pillion.skills.skill import Skill
from pillion.skills.slash import Command, claims, expansion
from pillion.skills.state import SWITCHES, State


class Skills:
    def __init__(
        self, home: Home, workspace: Workspace, built_in: Sequence[Path], patterns: Sequence[str] | None
    ) -> None:
        """`built_in` are folders that each hold a SKILL.md. With `patterns`, only the skills that they name exist."""
        self._home = home
        self._workspace = workspace
        self._finder = SkillFinder(home, workspace, built_in)
        self._patterns = patterns
        self._loader = SkillLoader(self._loadable, lambda: Guard.of(home, workspace.roots))

    def shelf(self) -> Shelf:
        shelf = self._finder.shelf()
        if self._patterns is None:
            return shelf
        return Shelf({name: skill for name, skill in shelf.skills.items() if self._is_named(name)})

    def _is_named(self, name: str) -> bool:
        return self._patterns is None or any(fnmatch.fnmatch(name, pattern) for pattern in self._patterns)

    def state(self, tool_names: Collection[str]) -> State:
        return State(self.shelf(), self._home.preferences.all(SWITCHES), tool_names)

    def tools(self) -> Sequence[Tool]:
        return (self._loader.tool,)

    def _loadable(self, turn: Turn | None) -> list[Skill]:
        if turn is None:
            state = self.state(())
            return [skill for skill in state.skills.values() if state.is_on(skill) and not skill.problems]
        state = State(self.shelf(), turn.snapshot.switched(SWITCHES), turn.snapshot.tool_names)
        asked = {*turn.context.skills, *turn.snapshot.footprint.loaded_skills}
        return [
            skill
            for skill in state.skills.values()
            if not state.obstacle(skill) and (skill.id in asked or (skill.is_for(turn.scopes) and not skill.hidden))
        ]

    def folders(self) -> list[Path]:
        """For a sandbox to show: the folders of the skills that are on, and have files outside the workspace."""
        state = self.state(())
        usable = (each for each in state.skills.values() if state.is_on(each) and not each.problems)
        folders = (skill.folder for skill in usable if skill.has_files())
        return [folder for folder in folders if not self._workspace.root_of_real(Path(os.path.realpath(folder)))]

    def claims(self, state: State) -> dict[str, list[Command]]:
        return claims(state, [file for file in self._finder.commands() if self._is_named(file.id)])

    def expand(self, text: str, tool_names: Collection[str]) -> Expansion | None:
        """None unless the text starts with the slash command of a skill or of a command's file."""
        word, *rest = text.split(maxsplit=1)
        if not (found := self.claims(state := self.state(tool_names)).get(word[1:])):
            return None
        if found[0].is_file and (file := found[0].skill).problems:
            raise unreadable(file.location.path, "; ".join(file.problems))
        return expansion(found[0], "".join(rest), state)
