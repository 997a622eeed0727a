"""The skills of a session, as the rest of the program sees them. Its methods ask the disk."""

import fnmatch
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from pillion.core.confinement import follow
from pillion.core.footprint import Footprint
from pillion.core.home import Home
from pillion.core.tool import Tool
from pillion.core.turn import Expansion, Turn
from pillion.core.workspace import Workspace
from pillion.skills.finder import Finder, Shelf
from pillion.skills.loading import SkillLoader
from pillion.skills.skill import Skill
from pillion.skills.state import SWITCHES, State


class Skills:
    def __init__(
        self, home: Home, workspace: Workspace, built_in: Sequence[Path], patterns: Sequence[str] | None
    ) -> None:
        """`built_in` are folders that each hold a SKILL.md. With `patterns`, only the skills that they name exist."""
        self._home = home
        self._finder = Finder(home, workspace, built_in)
        self._patterns = patterns
        self._loader = SkillLoader(self._loadable, partial(follow, workspace=workspace, home=home))

    def shelf(self) -> Shelf:
        shelf = self._finder.shelf()
        if self._patterns is None:
            return shelf
        named = {name for pattern in self._patterns for name in fnmatch.filter(shelf.skills, pattern)}
        return Shelf({name: skill for name, skill in shelf.skills.items() if name in named})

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

    def expand(self, text: str, tool_names: Collection[str]) -> Expansion | None:
        """None unless the text starts with a skill's slash command."""
        word, *rest = text.split(maxsplit=1)
        state, typed = self.state(tool_names), "".join(rest)
        found = [(skill, shortcut) for skill, shortcut in state.commands() if f"/{shortcut.command}" == word]
        if not found:
            return None
        skill, shortcut = next((each for each in found if state.is_on(each[0])), found[0])
        if state.obstacle(skill):
            # The stage says why.
            return Expansion(None, skill.id)
        if "$ARGUMENTS" in shortcut.prompt:
            text = shortcut.prompt.replace("$ARGUMENTS", typed)
        else:
            text = "\n\n".join(filter(None, [shortcut.prompt, typed]))
        return Expansion(
            text=text.strip() or f"Apply the skill {skill.id}.",
            skill=skill.id,
            named_tools=tuple(filter(state.tools_for, re.findall("[A-Za-z0-9_-]+", shortcut.prompt))),
            footprint=Footprint(loaded_skills=(skill.id,)) | Footprint.of_roots([skill.location.root]),
        )
