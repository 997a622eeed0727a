"""A result too long for a request becomes a preview, and the model can read on.

The whole text stays in memory only, so that nothing private outlives a deleted record or conversation on disk.
"""

import os
from dataclasses import replace

from pillion.core.errors import InvalidInput, NotFound
from pillion.core.footprint import Footprint
from pillion.core.tool import Outcome, Tool, reader
from pillion.core.turn import Turn
from pillion.tools.schemas import object_schema
from pillion_protocol.base import Json

NAME = "read_tool_result"
MAX_RESULT_LENGTH = 50_000
MAX_KEPT_LENGTH = 32_000_000
_NOTICE_ROOM = 300
# A log has less to say than a file of its size.
_MAX_ENDS_LENGTH = 20_000


def room_for_result(turn: Turn | None) -> int:
    """In characters, less the room for a notice. One result may take about a quarter of a known context."""
    tokens = turn.profile.context_tokens if turn else None
    return max(1000, min(MAX_RESULT_LENGTH, tokens * 3 // 4 if tokens else MAX_RESULT_LENGTH)) - _NOTICE_ROOM


class LongResults:
    def __init__(self) -> None:
        self._kept: dict[str, str] = {}
        self.tool = Tool(
            NAME,
            "Read on in a tool result that was truncated.",
            object_schema("id", id={"type": "string"}, offset={"type": "integer", "minimum": 0}),
            prepare=reader(self._read),
            action="read",
        )

    def shorten(self, outcome: Outcome, turn: Turn | None) -> Outcome:
        room = min(room_for_result(turn), _MAX_ENDS_LENGTH) if outcome.keeps_tail else room_for_result(turn)
        if len(text := outcome.text) <= room + _NOTICE_ROOM:
            return outcome
        if len(text) > MAX_KEPT_LENGTH:
            text = f"{text[: MAX_KEPT_LENGTH - _NOTICE_ROOM]}\n[The rest of {len(text)} characters was not kept.]"
        self._kept[result_id := os.urandom(6).hex()] = text
        while len(self._kept) > 100 or sum(map(len, self._kept.values())) > MAX_KEPT_LENGTH:
            del self._kept[next(iter(self._kept))]
        footprint = outcome.footprint | Footprint(found_tools=(NAME,))
        shown = _both_ends(text, result_id, room) if outcome.keeps_tail else self._page(result_id, 0, turn)
        return replace(outcome, text=shown, footprint=footprint)

    def _page(self, result_id: str, offset: int, turn: Turn | None) -> str:
        text, end = self._kept[result_id], offset + room_for_result(turn)
        if end >= len(text):
            return text[offset:]
        return (
            f"{text[offset:end]}\n[Truncated: characters {offset} to {end} of {len(text)}. {_read_on(result_id, end)}]"
        )

    async def _read(self, arguments: Json, turn: Turn | None) -> Outcome:
        result_id, offset = arguments["id"], int(arguments.get("offset", 0))
        if result_id not in self._kept:
            raise NotFound("No result with this id is kept any more. Call the tool that gave it again.")
        if offset >= (length := len(self._kept[result_id])):
            raise InvalidInput(f"offset is past the end: the result has {length} characters.")
        return Outcome(self._page(result_id, offset, turn))


def _read_on(result_id: str, offset: int) -> str:
    return f'To read on, call {NAME} with {{"id": "{result_id}", "offset": {offset}}}.'


def _both_ends(text: str, result_id: str, room: int) -> str:
    """The end gets more room, since that is where a build or a test run sums up."""
    head, tail = room // 3, len(text) - room * 2 // 3
    head, tail = text.rfind("\n", head // 2, head) + 1 or head, text.find("\n", tail, tail + room // 6) + 1 or tail
    notice = f"[Truncated: characters {head} to {tail} of {len(text)} are left out. {_read_on(result_id, head)}]"
    return f"{text[:head]}\n{notice}\n{text[tail:]}"
