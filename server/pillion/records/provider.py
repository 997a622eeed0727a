"""The records as a source of tools. Nothing here touches the database until a tool is called."""

import json
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.tool import Review, Tool
from pillion.core.turn import Turn
from pillion.records import privacy
from pillion.records.catalogue import DECLARATIONS, Declaration
from pillion.records.settings import read_options
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult

if TYPE_CHECKING:
    from pillion.records.workers import Workers

SKILL_FOLDER = Path(__file__).parent / "personal-records"
_CREATED, _CONSENT_ASKED = "records created", "records consent asked"


class RecordTools:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._tools = {
            declared: Tool(
                declared.name,
                declared.description,
                declared.schema,
                run=partial(self._run, declared),
                review=partial(self._review, declared),
                changes_things=declared.access != "read",
                checks_arguments=True,
            )
            for declared in DECLARATIONS
        }

    def tools(self) -> Sequence[Tool]:
        try:
            config = self._home.settings().values
        except PillionError:
            config = {}
        return [tool for declared, tool in self._tools.items() if declared.is_on(config)]

    async def before_sending(self, turn: Turn) -> None:
        await privacy.obtain_consent_for_history(self._home, turn)

    @cached_property
    def _workers(self) -> "Workers":
        from pillion.records.workers import Workers

        return Workers()

    async def _review(self, declared: Declaration, arguments: Json, turn: Turn) -> Review:
        needs_consent = declared.access != "create" and privacy.lacks_consent(self._home, turn)
        reasons = [privacy.consent_question(turn) if needs_consent else None, privacy.reason_to_ask(turn)]
        diff = await self._dry_run(declared, arguments) if declared.access == "change" else None
        if arguments.get("permanent"):
            reasons.append(tr("A permanent delete cannot be undone."))
        reason = " ".join(filter(None, reasons))
        if needs_consent:
            turn.scratch[_CONSENT_ASKED] = True
            return Review("alwaysAsk", diff, reason)
        if reason and _call_key(declared, arguments) not in _created_in(turn):
            return Review("askUnlessAllowed", diff, reason)
        return Review("ask" if declared.access == "change" else "free", diff)

    async def _dry_run(self, declared: Declaration, arguments: Json) -> str | None:
        from pillion.records.actions import dry_run

        try:
            options = read_options(self._home)
            return await self._workers.run(options, lambda store: dry_run(store, declared, arguments), writes=True)
        except PillionError:
            # The error may quote records, so the model hears of it only from the approved call.
            return None

    async def _run(self, declared: Declaration, arguments: Json, turn: Turn | None) -> ToolResult:
        if turn is None:
            return await self._perform(declared, arguments)
        created = _created_in(turn)
        if declared.access == "create":
            if earlier := created.get(key := _call_key(declared, arguments)):
                return ToolResult(
                    text=f"This call was made already, and saved once.\n{earlier.text}", data=earlier.data
                )
            created[key] = await self._perform(declared, arguments)
            return created[key]
        # Having been asked, the call runs only if the user agreed.
        if turn.scratch.pop(_CONSENT_ASKED, False):
            privacy.remember_consent(self._home, turn)
        turn.memory.read_records = True
        result = await self._perform(declared, arguments)
        if declared.action in ("delete", "unlink"):
            # What was removed may rightly be created again.
            created.clear()
        return result

    async def _perform(self, declared: Declaration, arguments: Json) -> ToolResult:
        from pillion.records.actions import perform

        options, writes = read_options(self._home), declared.access != "read"
        outcome = await self._workers.run(options, lambda store: perform(store, declared, arguments), writes=writes)
        return ToolResult(text=outcome.text, data=outcome.data)

    async def close(self) -> None:
        if "_workers" in self.__dict__:
            await self._workers.close()


def _created_in(turn: Turn) -> dict[str, ToolResult]:
    return cast(dict[str, ToolResult], turn.scratch.setdefault(_CREATED, {}))


def _call_key(declared: Declaration, arguments: Json) -> str:
    return json.dumps([declared.name, arguments], sort_keys=True)
