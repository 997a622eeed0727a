"""Skills and slash commands."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.skills import (
    ImportSkillsParams,
    SaveSkillParams,
    SkillDetail,
    SkillId,
    SkillList,
    SlashCommandList,
    ToggleSkillParams,
)


async def list_skills(session: Session, params: Empty) -> SkillList:
    """The built-in skills, the user's and the workspace's."""
    raise NotImplementedError


async def get_skill(session: Session, params: SkillId) -> SkillDetail:
    """One skill with its prompt."""
    raise NotImplementedError


async def save_skill(session: Session, params: SaveSkillParams) -> SkillList:
    """Create or change a skill in home."""
    raise NotImplementedError


async def toggle_skill(session: Session, params: ToggleSkillParams) -> SkillList:
    """Switch a skill on or off."""
    raise NotImplementedError


async def import_skills(session: Session, params: ImportSkillsParams) -> SkillList:
    """Copy skills into home. A git URL is pinned to its commit."""
    raise NotImplementedError


async def update_skill(session: Session, params: SkillId) -> SkillList:
    """Import a skill again from its source."""
    raise NotImplementedError


async def remove_skill(session: Session, params: SkillId) -> SkillList:
    """Remove a skill from home."""
    raise NotImplementedError


async def list_slash_commands(session: Session, params: Empty) -> SlashCommandList:
    """What may follow a `/` at the start of a message."""
    raise NotImplementedError
