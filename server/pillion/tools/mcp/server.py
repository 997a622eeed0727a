"""One server's life: starting, ready, failed, and starting again."""

import asyncio
import contextlib
import importlib
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Literal, TypeVar

from pillion.core.clock import timestamp
from pillion.core.errors import PillionError, SessionLost, SignInNeeded
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.logs import log_crash
from pillion.core.threads import finish_in_thread
from pillion.tools.mcp.config import Launch
from pillion.tools.mcp.elicitation import Asker
from pillion.tools.mcp.state import LISTING_TOPIC, RESTART_TOPIC, Listing
from pillion_protocol.base import Json

# They import the SDK, which takes half a second.
if TYPE_CHECKING:
    from pillion.tools.mcp.link import Link, Question
    from pillion.tools.mcp.oauth import OpenUrl

T = TypeVar("T")
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 5, 300

log = logging.getLogger(__name__)


async def _link_class() -> "type[Link]":
    link: type[Link] = (await asyncio.to_thread(importlib.import_module, "pillion.tools.mcp.link")).Link
    return link


class Server:
    """Making one asks the database, so do it on a thread. All else is for the event loop."""

    def __init__(self, launch: Launch, home: Home) -> None:
        self.launch = launch
        self.status: Literal["starting", "ready", "failed"] = "starting"
        self.failure: PillionError | None = None
        self.listeners: set[Callable[[], None]] = set()
        self._home = home
        # The last run's listing lets the first turn offer the tools without waiting for the server.
        remembered = home.preferences.get(LISTING_TOPIC, launch.name, {}).get(launch.fingerprint)
        self.listing = Listing(**remembered) if remembered else None
        self._link: Link | None = None
        self._task: asyncio.Task[None] | None = None
        self._storing: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._was_ready = self._closed = False
        self._retry_pause, self._failed_at, self._started_at = 0.0, 0.0, 0.0
        self._restart_mark: object = home.preferences.get(RESTART_TOPIC, launch.name)

    @property
    def instructions(self) -> tuple[tuple[str, str], ...]:
        return ((self.launch.name, self.listing.instructions),) if self.listing and self.listing.instructions else ()

    def keep_up(self, restart_mark: object) -> None:
        """Start, or try again when it is time. The status stays `failed` until a try succeeds."""
        is_due = time.monotonic() > self._failed_at + self._retry_pause
        was_asked, self._restart_mark = restart_mark != self._restart_mark, restart_mark
        if self._task is None:
            self._start(None)
        elif was_asked:
            self.restart()
        elif is_due and self._may_recover() and not isinstance(self.failure, SignInNeeded):
            self._start(None)

    def _may_recover(self) -> bool:
        """A command that has never worked would only fail again."""
        is_idle = self.status == "failed" and self._settled.is_set()
        return is_idle and (self._was_ready or bool(self.launch.entry.url))

    def restart(self, open_url: "OpenUrl | None" = None) -> None:
        self._start(open_url)
        self.status, self.failure = "starting", None
        self._announce()

    async def restart_elsewhere(self) -> None:
        """Have the other processes that run this server start it again."""
        self._restart_mark = timestamp()
        await finish_in_thread(self._home.preferences.set, RESTART_TOPIC, self.launch.name, self._restart_mark)

    async def sign_out(self) -> None:
        await (await _link_class()).sign_out(self.launch, self._home.path)
        await self.restart_elsewhere()

    def _start(self, open_url: "OpenUrl | None") -> None:
        if self._closed:
            return
        self._hang_up()
        self._settled.clear()
        self._started_at = time.monotonic()
        self._task = asyncio.create_task(self._run(self._task, open_url))

    def _hang_up(self) -> None:
        if self._link:
            self._link.stop()
        self._link = None

    async def _run(self, previous: asyncio.Task[None] | None, open_url: "OpenUrl | None") -> None:
        try:
            if previous:
                await asyncio.wait([previous])
            link_class = await _link_class()
            if self._task is asyncio.current_task():
                self._link = link_class(self.launch, self._home.path, open_url, self._listed, self._failed)
                await self._link.run()
        except Exception as error:
            log_crash("An MCP connection", error)
            self._failed(PillionError(type(error).__name__))

    def _listed(self, listing: Listing) -> None:
        if listing != self.listing:
            self.listing = listing
            self._storing = asyncio.create_task(self._store(listing, self._storing))
        self.status, self.failure, self._was_ready = "ready", None, True
        self._settled.set()
        self._announce()

    async def _store(self, listing: Listing, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await previous
        if listing is self.listing:
            with contextlib.suppress(PillionError):
                remembered = {self.launch.fingerprint: listing.stored()}
                await finish_in_thread(self._home.preferences.set, LISTING_TOPIC, self.launch.name, remembered)

    def _failed(self, failure: PillionError) -> None:
        log.info("The MCP server %r failed", self.launch.name)
        self.status, self.failure, self._failed_at = "failed", failure, time.monotonic()
        ran_long = self._failed_at - self._started_at > LAST_RETRY_SECONDS
        self._retry_pause = min(max(0 if ran_long else self._retry_pause * 2, FIRST_RETRY_SECONDS), LAST_RETRY_SECONDS)
        self._settled.set()
        self._announce()

    def _announce(self) -> None:
        for listener in list(self.listeners):
            listener()

    async def settle(self) -> None:
        """Start if need be, and wait until it is ready or has failed."""
        if self._task is None:
            self._start(None)
        while not self._settled.is_set():
            await self._settled.wait()

    async def ready(self) -> "Link":
        """Somebody needs the server now, so one that has died is tried again at once."""
        if self._may_recover():
            self._start(None)
        await self.settle()
        if self.status != "ready" or self._link is None:
            raise self.named(self.failure or PillionError(tr("it was stopped")))
        return self._link

    def named(self, failure: PillionError) -> PillionError:
        name = self.launch.name
        return type(failure)(tr("MCP server {name}: {failure}.", name=name, failure=failure), **failure.data)

    async def ask(self, question: "Question", asker: Asker) -> Json:
        return await self._use(lambda link: link.ask(question, asker))

    async def list_resources(self, asker: Asker) -> list[Json]:
        return await self._use(lambda link: link.list_resources(asker))

    async def _use(self, work: "Callable[[Link], Awaitable[T]]", *, again: bool = True) -> T:
        link = await self.ready()
        try:
            return await work(link)
        except PillionError as failure:
            if isinstance(failure, SessionLost) and again:
                if self._link is link:
                    self._start(None)
                return await self._use(work, again=False)
            if isinstance(failure, SignInNeeded) and self._link is link:
                self._hang_up()
                self._failed(failure)
            raise self.named(failure) from None

    async def close(self) -> None:
        """For good: a call that was still waiting for its approval must not start it again."""
        task, self._task, self._closed = self._task, None, True
        self._hang_up()
        self._settled.set()
        if task:
            await task
        if self._storing:
            await self._storing
