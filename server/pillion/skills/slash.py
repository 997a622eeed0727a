"""Slash commands: whose each name is, and the message that it stands for."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pillion.core.footprint import Footprint
from pillion.core.guard import redact
from pillion.core.language import language
from pillion.core.turn import Expansion
from pillion.skills.arguments import filled, takes_arguments
from pillion.skills.origin import origin_of
from pillion.skills.skill import Skill
from pillion.skills.state import State
from pillion_protocol.skills import Shortcut

_RANKS = {"home": 0, "builtin": 0, "user": 1, "imported": 2, "workspace": 3}


class Command(NamedTuple):
    skill: Skill
    shortcut: Shortcut
    # A command's file stands in for a skill.
    is_file: bool = False

    @property
    def name(self) -> str:
        return self.shortcut.command


def _rank(skill: Skill) -> tuple[int, str]:
    origin = origin_of(skill.folder) if skill.location.origin == "home" else None
    return (_RANKS["imported"], origin.since) if origin else (_RANKS[skill.location.origin], "")


def _all_commands(state: State, files: Sequence[Skill]) -> Iterator[Command]:
    for skill in state.skills.values():
        if all(shortcut.command != skill.id for shortcut in skill.shortcuts):
            yield Command(skill, Shortcut(command=skill.id))
    yield from (Command(skill, shortcut) for skill in state.skills.values() for shortcut in skill.shortcuts)
    yield from (Command(file, Shortcut(command=file.id), is_file=True) for file in files)


def claims(state: State, files: Sequence[Skill]) -> dict[str, list[Command]]:
    """By name, all who want it. The first has it, so neither an import nor a workspace takes one of the user's."""
    by_name: dict[str, list[Command]] = {}
    for command in _all_commands(state, files):
        by_name.setdefault(command.name, []).append(command)
    for rivals in by_name.values():
        if len(rivals) > 1:
            rivals.sort(key=lambda each: (not (each.is_file or state.is_on(each.skill)), _rank(each.skill)))
    return by_name


def expansion(command: Command, typed: str, state: State) -> Expansion:
    skill, shortcut = command.skill, command.shortcut
    quoted = Footprint.of_roots([skill.location.root])
    if command.is_file:
        prompt = redact(skill.prompt)
        return Expansion(filled(prompt, typed, inputs=True), None, _named_tools(prompt, state), quoted)
    if state.obstacle(skill):
        # The stage says why.
        return Expansion(None, skill.id)
    text, named = filled(shortcut.prompt, typed).strip(), _named_tools(shortcut.prompt, state)
    if takes_arguments(skill.prompt):
        # Filled in, its text holds for this message alone, so it goes there and not among the standing instructions.
        own = filled(skill.text(state.runs_commands), typed)
        return Expansion("\n\n".join([own, text] if shortcut.prompt else [own]), skill.id, named, quoted)
    loaded = Footprint(loaded_skills=(skill.id,))
    return Expansion(text or f"Apply the skill {skill.id}.", skill.id, named, loaded | quoted)


def _named_tools(prompt: str, state: State) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(state.tools_for, re.findall("[A-Za-z0-9_-]+", prompt))))


def shortcut_title(shortcut: Shortcut) -> str:
    return (language() == "zh" and shortcut.title_zh) or shortcut.title
