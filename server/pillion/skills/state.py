"""Which skills can be used."""

import fnmatch
from collections.abc import Collection, Mapping

from pillion.core.catalogue import name_some
from pillion.skills.finder import Shelf
from pillion.skills.skill import Skill
from pillion_protocol.receipt import Reason

SWITCHES = "skill switch"


class State:
    """The skills, their switches and the tools at one moment."""

    def __init__(self, shelf: Shelf, switches: Mapping[str, bool], tool_names: Collection[str]) -> None:
        self.skills, self.shadowed = shelf.skills, shelf.shadowed
        self._switches = switches
        self._tools = tool_names
        self.runs_commands = "run_command" in tool_names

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
