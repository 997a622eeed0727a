"""The records as a source of tools. Nothing here touches the database until a tool is called."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pillion.core.client import Client
from pillion.core.errors import PillionError
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.tool import ApprovalNeed, Effect, Outcome, Plan, Tool
from pillion.core.turn import Turn
from pillion.records import privacy
from pillion.records.catalogue import DECLARATIONS, Declaration
from pillion.records.settings import read_options
from pillion_protocol.base import Json

if TYPE_CHECKING:
    from pillion.records.actions import ActionAnswer
    from pillion.records.meaning.index import MeaningIndex
    from pillion.records.store import RecordStore
    from pillion.records.workers import Workers

SKILL_FOLDER = Path(__file__).parent / "personal-records"
T = TypeVar("T")


async def _outcome(declared: Declaration, running: "Awaitable[ActionAnswer]") -> Outcome:
    # An error may quote records too.
    footprint = NOTHING if declared.access == "create" else Footprint(read_records=True)
    try:
        done = await running
    except PillionError as error:
        return Outcome.of_error(error, footprint)
    return Outcome(done.text, done.data, footprint=footprint)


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

    @cached_property
    def meaning(self) -> "MeaningIndex":
        from pillion.records.meaning.index import MeaningIndex

        workers = self._workers
        return MeaningIndex(self._home, lambda: workers.store(read_options(self._home)))

    async def _prepare(self, declared: Declaration, arguments: Json, turn: Turn | None) -> Plan:
        effect: Effect = "nothing" if declared.access == "read" else "other"
        if turn is None:
            return Plan(partial(self._perform, declared, arguments), effect)
        if declared.action == "create" and (saved := await self._saved_before(declared, arguments, turn)):

            async def repeat() -> Outcome:
                return saved

            return Plan(repeat)
        untrusted = await asyncio.to_thread(privacy.untrusted_roots, turn)
        needs_consent, reasons = await asyncio.to_thread(self._reasons_to_ask, declared, arguments, turn, untrusted)

        is_change = declared.access == "change"
        usual: ApprovalNeed = "ask" if is_change else "never"
        diff = await self._dry_run(declared, arguments) if is_change else None
        return Plan(
            partial(self._undo_as_shown, declared, arguments, diff)
            if declared.action == "undo"
            else partial(self._perform, declared, arguments),
            effect,
            "everyTime" if needs_consent else "askUnlessAllowed" if reasons else usual,
            reasons or None,
            other_diff=diff,
            untrusted_roots=untrusted,
            on_agreed=partial(privacy.remember_consent, self._home, turn.profile) if needs_consent else None,
        )

    def _reasons_to_ask(
        self, declared: Declaration, arguments: Json, turn: Turn, untrusted: list[Path]
    ) -> tuple[bool, str]:
        """Whether the provider lacks the user's consent, and every reason in words."""
        needs_consent = declared.access != "create" and privacy.lacks_consent(self._home, turn.profile)
        reasons = [
            privacy.consent_question(turn.profile) if needs_consent else None,
            privacy.reason_to_ask(turn, untrusted),
            tr("A permanent delete cannot be undone.") if arguments.get("permanent") else None,
        ]
        return needs_consent, " ".join(filter(None, reasons))

    async def run(self, work: "Callable[[RecordStore], T]", *, writes: bool) -> T:
        """Do something with the records, on one of their own threads."""
        done = await self._workers.run(await asyncio.to_thread(read_options, self._home), work, writes=writes)
        if writes:
            self.meaning.catch_up()
        return done

    async def search(self, work: "Callable[[RecordStore], T]") -> T:
        """As `run`, once the latest records can be found by their meaning too."""
        await asyncio.to_thread(self.meaning.catch_up_briefly)
        return await self.run(work, writes=False)

    async def _saved_before(self, declared: Declaration, arguments: Json, turn: Turn) -> Outcome | None:
        if not (earlier := [done for done in turn.earlier if done.call.name == declared.name and done.result.data]):
            return None
        from pillion.records.actions import saved_before

        try:
            saved = await self.run(lambda store: saved_before(store, declared, arguments, earlier), writes=True)
        except PillionError:
            return None
        return saved and Outcome(f"This call was made already, and saved once.\n{saved.result.text}", saved.result.data)

    async def _dry_run(self, declared: Declaration, arguments: Json) -> str | None:
        from pillion.records.actions import dry_run

        try:
            return await self.run(lambda store: dry_run(store, declared, arguments), writes=True)
        except PillionError:
            # The error may quote records, so the model hears of it only from the approved call.
            return None

    async def _perform(self, declared: Declaration, arguments: Json) -> Outcome:
        from pillion.records.actions import perform

        work = partial(perform, declaration=declared, given=arguments, meaning=self.meaning)
        by_meaning = declared.action == "search" and not arguments.get("match")
        running = self.search(work) if by_meaning else self.run(work, writes=declared.access != "read")
        return await _outcome(declared, running)

    async def _undo_as_shown(self, declared: Declaration, arguments: Json, diff: str | None) -> Outcome:
        from pillion.records.actions import undo_as_shown

        work = partial(undo_as_shown, declaration=declared, given=arguments, diff=diff)
        return await _outcome(declared, self.run(work, writes=True))

    async def close(self) -> None:
        if "meaning" in self.__dict__:
            await asyncio.to_thread(self.meaning.close)
        if "_workers" in self.__dict__:
            await self._workers.close()
