"""Which skills can be used."""

import fnmatch
from collections.abc import Collection, Iterator, Mapping

from pillion.core.catalogue import name_some
from pillion.skills.finder import Shelf
from pillion.skills.skill import Skill
from pillion_protocol.receipt import Reason
from pillion_protocol.skills import Shortcut

SWITCHES = "skill switch"


class State:
    """The skills, their switches and the tools at one moment."""

    def __init__(self, shelf: Shelf, switches: Mapping[str, bool], tool_names: Collection[str]) -> None:
        self.skills, self.shadowed = shelf.skills, shelf.shadowed
        self._switches = switches
        self._tools = tool_names

    def tools_for(self, required: str) -> list[str]:
        if required in self._tools:
            return [required]
        return sorted(fnmatch.filter(self._tools, required)) if "*" in required else []

    def is_on(self, skill: Skill) -> bool:
        return bool(self._switches.get(skill.switch, skill.on_by_default))

    def is_switched_off(self, skill_id: str) -> bool:
        """Also for a skill that a host has left out."""
        skill = self.skills.get(skill_id)
        return not (self.is_on(skill) if skill else self._switches.get(skill_id, True))

    def scopes(self) -> set[str]:
        return {scope for skill in self.skills.values() for scope in skill.scopes}

    def missing_tools(self, skill: Skill) -> list[str]:
        return [required for required in skill.required_tools if not self.tools_for(required)]

    def obstacle(self, skill: Skill) -> tuple[Reason, str | None] | None:
        """Why the skill cannot be used at all."""
        if not self.is_on(skill):
            return "switchedOff", None
        if skill.problems:
            return "unreadable", "; ".join(skill.problems)
        if skill.required_tools and (missing := self.missing_tools(skill)):
            return "missingTools", name_some(missing)
        return None

    def commands(self) -> Iterator[tuple[Skill, Shortcut]]:
        """Every slash command. Of two with one name the first counts, so a workspace's never takes the user's."""
        for of_workspace in (False, True):
            skills = [skill for skill in self.skills.values() if bool(skill.location.root) == of_workspace]
            own = {skill: {shortcut.command for shortcut in skill.shortcuts} for skill in skills}
            yield from ((skill, Shortcut(command=skill.id)) for skill in skills if skill.id not in own[skill])
            yield from ((skill, shortcut) for skill in skills for shortcut in skill.shortcuts)
