"""The skills that a session can use, and what they add to a turn."""

import fnmatch
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from pillion.core.catalogue import budget, fit, name_some, warn_of_each
from pillion.core.confinement import follow
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.tool import Tool
from pillion.core.turn import Contribution, Turn
from pillion.core.workspace import Workspace
from pillion.skills.finder import Finder
from pillion.skills.loading import ANY_TO_LOAD, SKILLS_BYTES, SKILLS_SHARE, SkillLoader, keep_loaded
from pillion.skills.skill import Skill
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason
from pillion_protocol.skills import Shortcut

SWITCHES = "skill switch"
CATALOGUE_BYTES, CATALOGUE_SHARE = 6800, 0.05
_TOOLS_NAMED = "tools named by a shortcut"


class State:
    """The skills, their switches and the tools at one moment."""

    def __init__(self, finder: Finder, home: Home, tool_names: Callable[[], Collection[str]]) -> None:
        shelf = finder.shelf()
        self.skills, self.shadowed = shelf.skills, shelf.shadowed
        self._switches = home.preferences.all(SWITCHES) if self.skills else {}
        self._tool_names = tool_names

    @cached_property
    def _tools(self) -> Collection[str]:
        return self._tool_names()

    def tools_for(self, required: str) -> list[str]:
        if required in self._tools:
            return [required]
        return sorted(fnmatch.filter(self._tools, required)) if "*" in required else []

    def is_on(self, skill: Skill) -> bool:
        return bool(self._switches.get(skill.switch, skill.on_by_default))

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


class Skills:
    def __init__(
        self, home: Home, workspace: Workspace, built_in: Sequence[Path], tool_names: Callable[[], Collection[str]]
    ) -> None:
        """`built_in` are folders that each hold a SKILL.md. `tool_names` calls `tools()` of every provider."""
        self.state = partial(State, Finder(home, workspace, built_in), home, tool_names)
        self._loader = SkillLoader(self._loadable, partial(follow, workspace=workspace, home=home))

    def tools(self) -> Sequence[Tool]:
        return (self._loader.tool,)

    def scopes(self) -> set[str]:
        return {scope for skill in self.state().skills.values() for scope in skill.scopes}

    def _loadable(self, turn: Turn | None) -> list[Skill]:
        state = self.state()
        usable = [skill for skill in state.skills.values() if not state.obstacle(skill)]
        if turn is None:
            return usable
        asked = {*turn.skills, *turn.memory.loaded_skills}
        return [skill for skill in usable if skill.id in asked or (_in_scope(skill, turn) and not skill.hidden)]

    async def expand(self, turn: Turn) -> str | None:
        """If the text starts with a skill's slash command, apply the skill and give the text for the model."""
        word, *rest = turn.text.split(maxsplit=1)
        state, typed = self.state(), "".join(rest)
        found = [(skill, shortcut) for skill, shortcut in state.commands() if f"/{shortcut.command}" == word]
        if not found:
            return None
        skill, shortcut = next((each for each in found if state.is_on(each[0])), found[0])
        turn.skills.append(skill.id)
        if state.obstacle(skill):
            # `contribute` says why.
            return None
        keep_loaded(turn, skill)
        # A tool that the shortcut names must be offered, however few of them fit.
        turn.wanted_tools += filter(state.tools_for, re.findall("[A-Za-z0-9_-]+", shortcut.prompt))
        turn.scratch[_TOOLS_NAMED] = bool(turn.wanted_tools)
        if "$ARGUMENTS" in shortcut.prompt:
            text = shortcut.prompt.replace("$ARGUMENTS", typed)
        else:
            text = "\n\n".join(filter(None, [shortcut.prompt, typed]))
        if skill.location.root:
            turn.quote_workspace(skill.location.root)
        return text.strip() or f"Apply the skill {skill.id}."

    async def contribute(self, turn: Turn) -> Contribution:
        state = self.state()
        entries, warnings = {}, []
        applied: dict[Skill, Reason] = {}
        listed: list[Skill] = []
        for skill in state.skills.values():
            if obstacle := state.obstacle(skill):
                entries[skill] = skill.entry(*obstacle)
                if obstacle[0] == "unreadable" or skill.id in turn.skills:
                    warnings.append(_left_out(skill, *obstacle))
            elif reason := _why_applied(skill, turn):
                applied[skill], entries[skill] = reason, skill.entry("overBudget")
            elif _in_scope(skill, turn):
                entries[skill] = skill.entry("notRequested")
                if not (skill.hidden or skill.always):
                    listed.append(skill)
            else:
                entries[skill] = skill.entry("scopeInactive")
        warn_of_each(turn, "skillLeftOut", warnings)
        if unknown := name_some([one_line(name, 64) for name in turn.skills if name not in state.skills]):
            turn.warn("skillNotFound", tr("There is no skill {unknown}.", unknown=unknown))

        sent = _within_budget(applied, turn)
        entries |= {skill: skill.entry(applied[skill], applied=True) for skill in sent}
        # A weak model that a shortcut has pointed at one tool is only led astray by more.
        if not (turn.model.weak and turn.scratch.get(_TOOLS_NAMED)):
            wanted = (tool for skill in sent for required in skill.required_tools for tool in state.tools_for(required))
            turn.wanted_tools = list(dict.fromkeys([*turn.wanted_tools, *wanted]))
        catalogue, shown = _catalogue(listed, turn)
        for root in {skill.location.root for skill in (*sent, *listed[:shown]) if skill.location.root}:
            turn.quote_workspace(root)
        # A skill that is applied already may have files to read. The built-in ones have none.
        turn.scratch[ANY_TO_LOAD] = bool(listed) or any(skill.location.origin != "builtin" for skill in sent)
        return Contribution(
            [*catalogue, *(Section(kind="skill", title=skill.id, text=skill.prompt) for skill in sent)],
            [*entries.values(), *(skill.entry("overridden") for skill in state.shadowed)],
        )


def _in_scope(skill: Skill, turn: Turn) -> bool:
    return not skill.scopes or not turn.scopes.isdisjoint(skill.scopes)


def _why_applied(skill: Skill, turn: Turn) -> Reason | None:
    if skill.id in turn.skills:
        return "manual"
    if skill.id in turn.memory.loaded_skills:
        return "requested"
    return "always" if skill.always and not turn.model.weak and _in_scope(skill, turn) else None


def _within_budget(applied: dict[Skill, Reason], turn: Turn) -> list[Skill]:
    """Whole skills, in their usual order. Those named for this turn are kept first, then the latest loaded."""
    recency = {name: place for place, name in enumerate(turn.memory.loaded_skills, 1)}
    room, dropped = budget(turn, SKILLS_BYTES, SKILLS_SHARE), []
    for skill in sorted(applied, key=lambda skill: (applied[skill] != "manual", -recency.get(skill.id, 0))):
        if skill.size > room:
            dropped.append(skill)
        else:
            room -= skill.size
    if names := name_some([skill.id for skill in dropped]):
        message = tr("These skills do not fit and were left out: {names}.", names=names)
        turn.warn("skillsOverBudget", message)
    return [skill for skill in applied if skill not in dropped]


def _catalogue(listed: list[Skill], turn: Turn) -> tuple[list[Section], int]:
    if not listed:
        return [], 0
    # Skills for the turn's own scopes keep their place when the list is cut.
    listed.sort(key=lambda skill: skill.scopes in ([], ["global"]))
    items = tuple(skill.item for skill in listed)
    text, shown = fit(items, budget(turn, CATALOGUE_BYTES, CATALOGUE_SHARE), "load_skill")
    return [Section(kind="skill", title="Skills that you can load", text=text)], shown


def _left_out(skill: Skill, reason: Reason, detail: str | None) -> str:
    if reason == "switchedOff":
        return tr("The skill {id} is switched off.", id=skill.id)
    if reason == "missingTools":
        return tr("The skill {id} needs these missing tools: {detail}.", id=skill.id, detail=detail)
    return tr("The skill {path} is left out: {detail}.", path=skill.location.path, detail=detail)
