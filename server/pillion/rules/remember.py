"""The tool by which the model proposes a line for the personal rules."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from pillion.core.diffs import unified_diff
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Outcome, Plan, Tool
from pillion.core.turn import Turn
from pillion.rules.personal import PersonalRules
from pillion_protocol.base import Json

NAME = "remember"
_SCHEMA = {"type": "object", "properties": {"line": {"type": "string", "maxLength": 500}}, "required": ["line"]}


def _item(arguments: Json) -> str:
    line = " ".join(arguments["line"].split()).removeprefix("- ")
    # Invisible characters would hide a part of the line from the person who approves it.
    if not line or not line.replace("\u200d", "").isprintable():
        raise InvalidInput("The line must be visible text.")
    return f"- {line}"


class RememberTool:
    def __init__(self, personal: PersonalRules) -> None:
        self._personal = personal
        self._tool = Tool(
            NAME,
            "Propose a line for the user's personal rules, when they ask you to keep a preference for all chats.",
            _SCHEMA,
            prepare=self._prepare,
            action="edit",
            changes_things=True,
        )

    def tools(self) -> Sequence[Tool]:
        return (self._tool,)

    async def _prepare(self, arguments: Json, turn: Turn | None) -> Plan:
        item = _item(arguments)
        current, content = await asyncio.to_thread(self._personal.with_addition, item)

        async def execute() -> Outcome:
            await finish_in_thread(self._personal.append, item)
            return Outcome("The line is in the personal rules.")

        name, reason = Path(current.path).name, tr("This changes your personal rules.")
        return Plan(
            execute, "other", "everyTime", reason, other_diff=unified_diff(current.content, content, name, name)
        )
