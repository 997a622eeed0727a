"""Slash commands."""

import asyncio

from pillion.app.session import Session
from pillion.core.text import one_line
from pillion.skills.slash import Command, shortcut_title
from pillion_protocol.base import Empty
from pillion_protocol.skills import (
    SlashCommand,
    SlashCommandList,
)


def _slash_command(command: Command) -> SlashCommand:
    return SlashCommand(
        name=command.name,
        description=one_line(shortcut_title(command.shortcut) or command.skill.description, 200),
        source="command" if command.is_file else "skill",
        hint=command.skill.hint or None,
    )


def _slash_commands(session: Session) -> list[SlashCommand]:
    state = session.skills.state(session.tools.names())
    owners = (rivals[0] for rivals in session.skills.claims(state).values())
    return [
        _slash_command(each)
        for each in owners
        if not (each.skill.problems if each.is_file else state.obstacle(each.skill))
    ]


async def list_slash_commands(session: Session, params: Empty) -> SlashCommandList:
    """What may follow a `/` at the start of a message."""
    await session.tools.update()
    found = await asyncio.to_thread(_slash_commands, session)
    commands: dict[str, SlashCommand] = {}
    for each in (*found, *await session.mcp_servers.slash_commands()):
        commands.setdefault(each.name, each)
    return SlashCommandList(commands=list(commands.values()))
