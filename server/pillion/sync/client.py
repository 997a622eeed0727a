"""The sidecar's side of sync: when it runs, and what the user can ask of it."""

import asyncio
import contextlib
import random
import time
from collections.abc import AsyncIterator
from typing import Literal

from pillion.core.errors import Busy, Conflict, NotConfigured, NotFound, PillionError, RetryableError, Unreadable
from pillion.core.home import Home
from pillion.core.language import speaking, system_locale, tr
from pillion.core.logs import log_crash
from pillion.providers.config import Provider
from pillion.providers.connections import Connections
from pillion.providers.models import Models
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import check_name
from pillion.sync.memory import SyncMemory, SyncMemoryStore
from pillion.sync.remote import RemoteCopy
from pillion.sync.round import SyncRound
from pillion.sync.scopes import NOTHING, adopt, as_synced, keep_in_history, local_names
from pillion_protocol.sync import SyncConflict, SyncState

POLL_SECONDS = 30
# An editor that saves by emptying the file and writing it again has finished by then.
_SETTLE_SECONDS = 1
_FIRST_RETRY_SECONDS = 2
_TRIES = 6
_LOCK_SECONDS = 30


def _conflict_notice(scope: str) -> str:
    return tr(
        "The {scope} rules were changed both here and on another machine. Choose a version on the Rules "
        "page, or run `pillion rules sync`.",
        scope=scope,
    )


class RulesSync:
    def __init__(self, home: Home, personal: PersonalRules, models: Models, connections: Connections) -> None:
        self._home = home
        self._personal = personal
        self._models = models
        self._connections = connections
        self._store = SyncMemoryStore(home.state)
        self._in_this_process = asyncio.Lock()
        self._background: asyncio.Task[None] | None = None
        self._fingerprints: object = None
        self._due = 0.0
        self._notices: list[str] = []
        self._retry_seconds: float = _FIRST_RETRY_SECONDS

    def state(self) -> SyncState:
        memory = self._store.load()
        local = {
            scope: self._personal.get(scope) for scope in {*local_names(self._personal, memory), *memory.conflicts}
        }
        try:
            available = bool(self._provider())
        except NotConfigured:
            available = False
        return SyncState(
            available=available,
            automatic=self._is_automatic(),
            status=memory.status,
            last_synced_at=memory.synced_at,
            pending=any(
                as_synced(rules) != memory.base.get(scope, NOTHING)
                for scope, rules in local.items()
                if not rules.problem
            ),
            error=memory.error,
            conflicts=[
                SyncConflict(scope=scope, local=local[scope].content, remote=theirs.content)
                for scope, theirs in memory.conflicts.items()
            ],
        )

    async def sync(self) -> None:
        remote = await self._remote()
        async with self._remembering() as memory:
            await self._sync(remote, memory, asked=True)

    async def set_automatic(self, automatic: bool) -> None:
        """Turning it on also syncs. If that fails, the state says why and it is tried again."""
        if automatic:
            self._provider()
        self._home.preferences.set("sync", "automatic", automatic)
        if automatic:
            with contextlib.suppress(PillionError):
                await self.sync()

    async def resolve(self, scope: str | None, keep: Literal["local", "remote"]) -> None:
        """The choice is about the backend's text as it was shown. A later change there is still merged."""
        scope = check_name(scope)
        async with self._remembering() as memory:
            if (theirs := memory.conflicts.get(scope)) is None:
                raise NotFound(tr("{scope} has no sync conflict.", scope=scope))
            rules, base = self._personal.get(scope), memory.base.get(scope, NOTHING)
            if rules.problem and keep == "local":
                raise Unreadable(rules.problem)
            if keep == "remote":
                adopt(self._personal, rules, theirs.model_copy(update={"enabled": rules.enabled}))
            else:
                keep_in_history(self._personal, scope, theirs.content)
            # The switch had no part in the conflict, and merges as usual.
            memory.base[scope] = theirs.model_copy(update={"enabled": base.enabled})
            del memory.conflicts[scope]
            memory.status = "conflict" if memory.conflicts else None
        with contextlib.suppress(PillionError):
            await self.sync()

    async def erase(self) -> None:
        remote = await self._remote()
        self._home.preferences.set("sync", "automatic", False)
        async with self._exclusive():
            await remote.erase()
            self._store.save(SyncMemory())

    def tick(self) -> None:
        """Called a few times a second while the preference ("sync", "automatic") is on. Never blocks."""
        if self._background and not self._background.done():
            return
        if (fingerprints := self._personal.fingerprints()) != self._fingerprints:
            self._fingerprints, self._due = fingerprints, time.monotonic() + _SETTLE_SECONDS
        elif time.monotonic() >= self._due:
            self._background = asyncio.create_task(self._sync_by_itself())

    def take_notices(self) -> list[str]:
        """What automatic sync has run into that needs the user. Each is given once."""
        notices, self._notices = self._notices, []
        return notices

    async def _sync_by_itself(self) -> None:
        wait, self._retry_seconds = self._retry_seconds, min(POLL_SECONDS, self._retry_seconds * 2)
        try:
            with speaking(system_locale()):
                remote = await self._remote()
                async with self._remembering() as memory:
                    # Another window may have turned it off while this one waited.
                    if self._is_automatic():
                        known = set(memory.conflicts)
                        await self._sync(remote, memory, asked=False)
                        self._notices += map(_conflict_notice, sorted(memory.conflicts.keys() - known))
            wait, self._retry_seconds = POLL_SECONDS, _FIRST_RETRY_SECONDS
        except PillionError:
            # The state tells the user.
            pass
        except Exception as error:
            log_crash("Automatic sync", error)
        # Machines that lost the backend together should not all come back together.
        self._due = time.monotonic() + wait * random.uniform(0.8, 1)

    async def _sync(self, remote: RemoteCopy, memory: SyncMemory, *, asked: bool) -> None:

        this_round = SyncRound(self._personal, remote, self._store, memory)
        try:
            for tried in range(1, _TRIES + 1):
                try:
                    copy = await remote.read()
                    if not asked and memory.copy_id not in (None, copy.copy_id):
                        raise self._stop_for_other_copy(memory)
                    return await this_round.run(copy)
                except (Conflict, RetryableError):
                    if tried == _TRIES:
                        raise
                    await asyncio.sleep(random.uniform(0, 0.1 * tried))
        except PillionError as error:
            memory.error = str(error)
            raise

    def _stop_for_other_copy(self, memory: SyncMemory) -> NotFound:
        """Uploading unasked would undo an erasure, or hand the rules to another account."""
        self._home.preferences.set("sync", "automatic", False)
        memory.base, memory.conflicts, memory.status = {}, {}, None
        notice = tr(
            "Automatic sync is now off, because the copy on the backend was erased or is another account's. "
            "Sync again to upload this machine's rules."
        )
        self._notices.append(notice)
        return NotFound(notice)

    def _is_automatic(self) -> bool:
        return bool(self._home.preferences.get("sync", "automatic"))

    def _provider(self) -> Provider:
        providers = self._models.providers()
        backends = [provider for provider in providers.named.values() if provider.kind == "backend"]
        if backends and providers.default.kind == "backend":
            return providers.default
        if len(backends) == 1:
            return backends[0]
        raise NotConfigured(
            tr("Sync needs one provider of the kind `backend`; of several, it takes the default. Run `pillion setup`.")
        )

    async def _remote(self) -> RemoteCopy:

        return RemoteCopy(self._connections, await self._models.keys.attach(self._provider(), self._models.providers()))

    @contextlib.asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        """One window of a home at a time. It polls, since waiting on the lock would stop the event loop."""
        async with self._in_this_process:
            deadline = time.monotonic() + _LOCK_SECONDS
            with contextlib.ExitStack() as held:
                while True:
                    try:
                        held.enter_context(self._home.lock("sync", wait=0))
                        break
                    except Busy:
                        if time.monotonic() > deadline:
                            raise
                        await asyncio.sleep(0.05)
                yield

    @contextlib.asynccontextmanager
    async def _remembering(self) -> AsyncIterator[SyncMemory]:
        async with self._exclusive():
            memory = self._store.load()
            try:
                yield memory
            finally:
                self._store.save(memory)

    async def close(self) -> None:
        if self._background:
            self._background.cancel()
            await asyncio.wait([self._background])
