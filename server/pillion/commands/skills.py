"""Skills and slash commands."""

import asyncio
from pathlib import Path

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.errors import InvalidInput, NotFound
from pillion.core.language import language, tr
from pillion.core.text import one_line
from pillion.skills import skill as stored
from pillion.skills.git import without_credentials
from pillion.skills.library import Library, origin_of
from pillion.skills.state import SWITCHES, State
from pillion_protocol.base import Empty
from pillion_protocol.skills import (
    ImportSkillsParams,
    SaveSkillParams,
    Shortcut,
    Skill,
    SkillDetail,
    SkillId,
    SkillList,
    SlashCommand,
    SlashCommandList,
    ToggleSkillParams,
)


def _title(shortcut: Shortcut) -> str:
    return (language() == "zh" and shortcut.title_zh) or shortcut.title


def _describe(skill: stored.Skill, state: State) -> Skill:
    origin = origin_of(Path(skill.location.path).parent) if skill.location.origin == "home" else None
    hidden = [other.location.path for other in state.shadowed if other.id == skill.id and other.prompt != skill.prompt]
    return Skill(
        id=skill.id,
        name=skill.name,
        description=skill.description,
        enabled=state.is_on(skill),
        scopes=skill.scopes,
        required_tools=skill.required_tools,
        missing_tools=state.missing_tools(skill),
        shortcuts=[shortcut.model_copy(update={"title": _title(shortcut)}) for shortcut in skill.shortcuts],
        always=skill.always,
        origin=skill.location.origin,
        path=skill.location.path,
        source=without_credentials(origin.source) if origin else None,
        commit=origin.commit if origin else None,
        problems=[*skill.problems, *(tr("it is used instead of {path}", path=path) for path in hidden)],
    )


def _state(session: Session) -> State:
    return session.skills.state(session.tools.names())


def _listing(session: Session, notes: list[str] | None = None) -> SkillList:
    state = _state(session)
    return SkillList(skills=[_describe(skill, state) for skill in state.skills.values()], notes=notes)


def _find(state: State, skill_id: str) -> stored.Skill:
    if skill_id not in state.skills:
        shown = one_line(skill_id, 80)
        raise NotFound(tr("There is no skill {shown}.", shown=shown))
    return state.skills[skill_id]


def _own(session: Session, skill_id: str) -> str:
    skill = _find(_state(session), skill_id)
    if skill.location.origin != "home" or not skill.location.path.endswith(stored.FILE_NAME):
        raise InvalidInput(tr("The skill {id} is not in your home. You can switch it off.", id=skill.id))
    return skill.id


async def list_skills(session: Session, params: Empty) -> SkillList:
    """The user's skills, the built-in ones and the workspace's."""
    await session.tools.update()
    return await asyncio.to_thread(_listing, session)


@blocking
def get_skill(session: Session, params: SkillId) -> SkillDetail:
    """One skill with its prompt."""
    state = _state(session)
    skill = _find(state, params.id)
    return SkillDetail(**vars(_describe(skill, state)), system_prompt=skill.prompt)


@blocking
def save_skill(session: Session, params: SaveSkillParams) -> SkillList:
    """Create or change a skill in home."""
    existing = _state(session).skills.get(params.id)
    Library(session.home).save(params, existing if existing and existing.location.origin == "builtin" else None)
    if params.enabled is not None:
        session.home.preferences.remove(SWITCHES, params.id)
    return _listing(session)


@blocking
def toggle_skill(session: Session, params: ToggleSkillParams) -> SkillList:
    """Switch a skill on or off. The switch is kept in home, and no file changes."""
    skill = _find(_state(session), params.id)
    session.home.preferences.switch(SWITCHES, skill.switch, params.enabled, skill.on_by_default)
    return _listing(session)


async def import_skills(session: Session, params: ImportSkillsParams) -> SkillList:
    """Copy skills into home. A git URL is pinned to its commit."""
    taken = {skill.id for skill in _state(session).skills.values() if skill.location.origin != "workspace"}
    start = next(iter(session.workspace.roots), None)
    notes = await Library(session.home).import_from(params.source, start, taken=None if params.replace else taken)
    return _listing(session, notes)


async def update_skill(session: Session, params: SkillId) -> SkillList:
    """Import a skill again from its source. The old version goes to `backups/skills` in home."""
    return _listing(session, await Library(session.home).update(_own(session, params.id)))


@blocking
def remove_skill(session: Session, params: SkillId) -> SkillList:
    """Move a skill of home to `backups/skills`."""
    Library(session.home).remove(_own(session, params.id))
    session.home.preferences.remove(SWITCHES, params.id)
    return _listing(session)


async def list_slash_commands(session: Session, params: Empty) -> SlashCommandList:
    """What may follow a `/` at the start of a message."""
    await session.tools.update()
    state = await asyncio.to_thread(_state, session)
    found = [
        SlashCommand(
            name=shortcut.command, description=one_line(_title(shortcut) or skill.description, 200), source="skill"
        )
        for skill, shortcut in state.commands()
        if not state.obstacle(skill)
    ]
    commands: dict[str, SlashCommand] = {}
    for each in (*found, *await session.mcp_servers.slash_commands()):
        commands.setdefault(each.name, each)
    return SlashCommandList(commands=list(commands.values()))
