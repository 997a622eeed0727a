"""The tool by which the model proposes a line for the personal rules."""

from collections.abc import Sequence
from pathlib import Path

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.text import unified_diff
from pillion.core.tool import Review, Tool
from pillion.core.turn import Turn
from pillion.rules.personal import PersonalRules
from pillion.rules.personal_prompt import RULES_ARE_ON
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult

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
            "remember",
            "Propose a line for the user's personal rules, when they ask you to keep a preference for all chats.",
            _SCHEMA,
            self._run,
            self._review,
            is_useful=lambda turn: bool(turn.scratch.get(RULES_ARE_ON)) and not turn.model.weak,
            changes_things=True,
        )

    def tools(self) -> Sequence[Tool]:
        return (self._tool,)

    async def _review(self, arguments: Json, turn: Turn) -> Review:
        current, content = self._personal.with_addition(_item(arguments))
        name = Path(current.path).name
        reason = tr("This changes your personal rules.")
        return Review("alwaysAsk", unified_diff(current.content, content, name, name), reason)

    async def _run(self, arguments: Json, turn: Turn | None) -> ToolResult:
        self._personal.append(_item(arguments))
        return ToolResult(text="The line is in the personal rules.")
