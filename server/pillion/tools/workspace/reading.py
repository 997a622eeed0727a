"""`read_file`."""

import asyncio
from functools import partial

from pillion.core.client import Client
from pillion.core.errors import InvalidInput
from pillion.core.guard import secret_spans
from pillion.core.language import tr
from pillion.core.text import lines_with_ends, with_lf
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import Turn
from pillion.tools.workspace.paths import Paths, WorkspacePath
from pillion.tools.workspace.texts import current_text
from pillion_protocol.base import Json


def secret_reason(label: str) -> str:
    return tr("{label} may hold secrets.", label=label)


class Reading:
    def __init__(self, paths: Paths, client: Client) -> None:
        self._paths = paths
        self._client = client

    async def prepare(self, arguments: Json, turn: Turn | None) -> Plan:
        place = await asyncio.to_thread(self._paths.locate, arguments["path"])
        if place.is_secret:
            execute = partial(self._read_agreed, place, arguments)
            return Plan(execute, "nothing", "askUnlessAllowed", secret_reason(place.label))
        # The text that was judged is the text that is sent.
        outcome, secret_line = await self._read(place, arguments)

        async def give() -> Outcome:
            return outcome

        if secret_line is None:
            return Plan(give)
        reason = tr("Line {line} of {label} looks like a key or a password.", line=secret_line, label=place.label)
        return Plan(give, "nothing", "askUnlessAllowed", reason)

    async def _read_agreed(self, place: WorkspacePath, arguments: Json) -> Outcome:
        return (await self._read(place, arguments))[0]

    async def _read(self, place: WorkspacePath, arguments: Json) -> tuple[Outcome, int | None]:
        if (text := (await current_text(self._client, place.path)).text) is None:
            raise await asyncio.to_thread(self._paths.missing, place)
        return await asyncio.to_thread(_excerpt, place, text, arguments)


def _excerpt(place: WorkspacePath, text: str, arguments: Json) -> tuple[Outcome, int | None]:
    """The wanted lines, and the first of them that holds a secret."""
    text = with_lf(text)
    start, end = 0, len(text)
    if arguments.keys() & {"start_line", "end_line"}:
        lines = lines_with_ends(text)
        first, last = int(arguments.get("start_line", 1)), int(arguments.get("end_line", len(lines)))
        if first > max(len(lines), 1):
            raise InvalidInput(f"start_line is past the end: {place.label} has {len(lines)} lines.")
        if last < first and lines:
            raise InvalidInput("end_line is before start_line.")
        start, end = (sum(map(len, lines[:count])) for count in (first - 1, last))
    # The whole text is judged, since the middle of a private key looks like nothing.
    secret = next((max(begin, start) for begin, stop in secret_spans(text) if begin < end and stop > start), None)
    outcome = Outcome(text[start:end] or "(The file is empty.)", files=[place.path])
    return outcome, None if secret is None else text.count("\n", 0, secret) + 1
