"""The records as a source of tools. Nothing here touches the database until a tool is called."""

import asyncio
import itertools
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pillion.core.client import Client
from pillion.core.errors import PillionError
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.threads import finish_in_thread
from pillion.core.tool import ApprovalNeed, Effect, Outcome, Plan, Tool
from pillion.core.turn import Turn
from pillion.records import privacy
from pillion.records.catalogue import DECLARATIONS, Declaration
from pillion.records.settings import read_options
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult

if TYPE_CHECKING:
    from pillion.records.workers import Workers

SKILL_FOLDER = Path(__file__).parent / "personal-records"
_REMOVERS = {declared.name for declared in DECLARATIONS if declared.action in ("delete", "unlink")}


class RecordTools:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._tools = {
            declared: Tool(
                declared.name,
                declared.description,
                declared.schema,
                prepare=partial(self._prepare, declared),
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

    async def before_sending(self, profile: ModelProfile, client: Client) -> None:
        """For a conversation that has read records."""
        await privacy.obtain_consent_for_history(self._home, profile, client)

    @cached_property
    def _workers(self) -> "Workers":
        from pillion.records.workers import Workers

        return Workers()

    async def _prepare(self, declared: Declaration, arguments: Json, turn: Turn | None) -> Plan:
        effect: Effect = "nothing" if declared.access == "read" else "other"
        if turn is None:
            return Plan(partial(self._perform, declared, arguments), effect)
        if declared.access == "create" and (earlier := _made_before(declared, arguments, turn)):

            async def repeat() -> Outcome:
                return Outcome(f"This call was made already, and saved once.\n{earlier.text}", earlier.data)

            return Plan(repeat)
        needs_consent, reasons = await asyncio.to_thread(self._reasons_to_ask, declared, arguments, turn)

        async def execute() -> Outcome:
            # Having been asked, the call runs only if the user agreed.
            if needs_consent:
                await finish_in_thread(privacy.remember_consent, self._home, turn.profile)
            return await self._perform(declared, arguments)

        is_change = declared.access == "change"
        usual: ApprovalNeed = "ask" if is_change else "never"
        return Plan(
            execute,
            effect,
            "everyTime" if needs_consent else "askUnlessAllowed" if reasons else usual,
            reasons or None,
            other_diff=await self._dry_run(declared, arguments) if is_change else None,
        )

    def _reasons_to_ask(self, declared: Declaration, arguments: Json, turn: Turn) -> tuple[bool, str]:
        """Whether the provider lacks the user's consent, and every reason in words."""
        needs_consent = declared.access != "create" and privacy.lacks_consent(self._home, turn.profile)
        reasons = [
            privacy.consent_question(turn.profile) if needs_consent else None,
            privacy.reason_to_ask(turn),
            tr("A permanent delete cannot be undone.") if arguments.get("permanent") else None,
        ]
        return needs_consent, " ".join(filter(None, reasons))

    async def _dry_run(self, declared: Declaration, arguments: Json) -> str | None:
        from pillion.records.actions import dry_run

        try:
            options = await asyncio.to_thread(read_options, self._home)
            return await self._workers.run(options, lambda store: dry_run(store, declared, arguments), writes=True)
        except PillionError:
            # The error may quote records, so the model hears of it only from the approved call.
            return None

    async def _perform(self, declared: Declaration, arguments: Json) -> Outcome:
        from pillion.records.actions import perform

        options, writes = await asyncio.to_thread(read_options, self._home), declared.access != "read"
        # An error may quote records too.
        footprint = NOTHING if declared.access == "create" else Footprint(read_records=True)
        try:
            done = await self._workers.run(options, lambda store: perform(store, declared, arguments), writes=writes)
        except PillionError as error:
            return Outcome.of_error(error, footprint)
        return Outcome(done.text, done.data, footprint=footprint)

    async def close(self) -> None:
        if "_workers" in self.__dict__:
            await self._workers.close()


def _made_before(declared: Declaration, arguments: Json, turn: Turn) -> ToolResult | None:
    """The result of the same call earlier in the turn. What was removed since may rightly be created again."""
    since_removal = itertools.takewhile(lambda done: done.call.name not in _REMOVERS, reversed(turn.earlier))
    same = [result for call, result in since_removal if (call.name, call.arguments) == (declared.name, arguments)]
    return same[-1] if same else None
