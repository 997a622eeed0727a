"""Skills."""

import asyncio

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.errors import InvalidInput, NotFound
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.skills import skill as stored
from pillion.skills.git import without_credentials
from pillion.skills.importing import Imported, Importer
from pillion.skills.library import Library
from pillion.skills.origin import origin_of
from pillion.skills.slash import shortcut_title
from pillion.skills.state import SWITCHES, State
from pillion_protocol.base import Empty
from pillion_protocol.skills import (
    ImportSkillsParams,
    SaveSkillParams,
    Skill,
    SkillDetail,
    SkillId,
    SkillList,
    ToggleSkillParams,
    UpdateSkillParams,
)


def _clashes(session: Session, state: State) -> dict[stored.Skill, list[str]]:
    """For each skill that is on, a sentence about each of its commands that another has."""
    clashes: dict[stored.Skill, list[str]] = {}
    for name, (first, *others) in session.skills.claims(state).items():
        owner = first.skill.location.path if first.is_file else first.skill.id
        for loser in (each.skill for each in others if each.skill is not first.skill and state.is_on(each.skill)):
            clash = tr("/{name} belongs to {owner}, so it does not start this skill", name=name, owner=owner)
            clashes.setdefault(loser, []).append(clash)
    return clashes


def _describe(skill: stored.Skill, state: State, clashes: list[str]) -> Skill:
    origin = origin_of(skill.folder) if skill.location.origin == "home" else None
    hidden = [other.location.path for other in state.shadowed if other.id == skill.id and other.prompt != skill.prompt]
    return Skill(
        id=skill.id,
        name=skill.name,
        description=skill.description,
        enabled=state.is_on(skill),
        scopes=skill.scopes,
        required_tools=skill.required_tools,
        missing_tools=state.missing_tools(skill),
        shortcuts=[shortcut.model_copy(update={"title": shortcut_title(shortcut)}) for shortcut in skill.shortcuts],
        always=skill.always,
        always_withheld=(origin and origin.always_withheld and skill.asks_for_always) or None,
        origin=skill.location.origin,
        path=skill.location.path,
        source=without_credentials(origin.source) if origin else None,
        commit=origin.commit if origin else None,
        problems=[*skill.problems, *(tr("it is used instead of {path}", path=path) for path in hidden), *clashes],
        revision=skill.revision,
    )


def _state(session: Session) -> State:
    return session.skills.state(session.tools.names())


def _listing(session: Session, notes: list[str] | None = None) -> SkillList:
    state = _state(session)
    clashes = _clashes(session, state)
    skills = [_describe(skill, state, clashes.get(skill, [])) for skill in state.skills.values()]
    return SkillList(skills=skills, notes=notes)


def _importer(session: Session, replace: bool) -> Importer:
    taken = {skill.id for skill in _state(session).skills.values() if skill.location.origin != "workspace"}
    return Importer(session.home, taken, replace=replace)


def _after_import(session: Session, imported: Imported) -> SkillList:
    """Its notes also name each command that an imported skill shares with another."""
    state, notes = _state(session), list(imported.notes)
    for name, (first, *others) in session.skills.claims(state).items():
        rivals = {each.skill.id for each in others if each.skill is not first.skill}
        if rivals and not {first.skill.id, *rivals}.isdisjoint(imported.ids):
            names = ", ".join(sorted(rivals))
            # A command file may have the very name of the skill that it beats.
            owner = first.skill.location.path if first.skill.id in rivals else first.skill.id
            notes.append(tr("/{name} starts {owner}, and not {names}.", name=name, owner=owner, names=names))
    return _listing(session, notes)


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
    clashes = _clashes(session, state).get(skill, [])
    return SkillDetail(**vars(_describe(skill, state, clashes)), system_prompt=skill.prompt)


@blocking
def save_skill(session: Session, params: SaveSkillParams) -> SkillList:
    """Create or change a skill in home. The old text goes to `backups/skills`."""
    existing = _state(session).skills.get(params.id)
    Library(session.home).save(
        params, existing if existing and existing.location.origin in ("builtin", "user") else None
    )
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
    importer = await asyncio.to_thread(_importer, session, params.replace)
    imported = await importer.take(params.source, next(iter(session.workspace.roots), None))
    return await asyncio.to_thread(_after_import, session, imported)


async def update_skill(session: Session, params: UpdateSkillParams) -> SkillList:
    """Import a skill again from its source. The old version goes to `backups/skills` in home."""
    importer = await asyncio.to_thread(_importer, session, params.replace)
    imported = await importer.update(await asyncio.to_thread(_own, session, params.id))
    return await asyncio.to_thread(_after_import, session, imported)


@blocking
def remove_skill(session: Session, params: SkillId) -> SkillList:
    """Move a skill of home to `backups/skills`."""
    Library(session.home).remove(_own(session, params.id))
    session.home.preferences.remove(SWITCHES, params.id)
    return _listing(session)
