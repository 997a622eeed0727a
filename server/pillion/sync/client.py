"""The sidecar's side of sync: what the user can ask of it."""

import asyncio
import contextlib
import random
import time
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Literal

from pillion.core.errors import (
    Busy,
    Conflict,
    Denied,
    NotConfigured,
    NotFound,
    PillionError,
    RetryableError,
    Unreadable,
)
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.providers.config import Provider
from pillion.providers.connections import Connections
from pillion.providers.models import Models
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import check_name
from pillion.sync.automatic import AutomaticSync, Notice, SyncListener
from pillion.sync.memory import Stop, SyncMemory, SyncMemoryStore
from pillion.sync.remote import RemoteCopy
from pillion.sync.round import SyncRound
from pillion.sync.scopes import NOTHING, LocalScopes
from pillion.sync.wording import conflict_notice, last_error, stop_notice
from pillion_protocol.sync import SyncConflict, SyncedRules, SyncState

_TRIES = 6
_LOCK_SECONDS = 30
_AUTOMATIC = ("sync", "automatic")


class RulesSync:
    """Make it, and call `state`, on a thread."""

    def __init__(self, home: Home, personal: PersonalRules, models: Models, connections: Connections) -> None:
        self._home = home
        self._local = LocalScopes(home, personal)
        self._models = models
        self._connections = connections
        self._store = SyncMemoryStore(home.state)
        self._in_this_process = asyncio.Lock()
        self._automatic = AutomaticSync(self._local.fingerprint, self._sync_by_itself)

    def state(self) -> SyncState:
        memory = self._store.load()
        local = {scope: self._local.read(scope, memory) for scope in {*self._local.names(memory), *memory.conflicts}}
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
                here.synced != memory.base.get(scope, NOTHING) for scope, here in local.items() if not here.problem
            ),
            error=last_error(memory),
            other_account=memory.stop == "otherAccount" or None,
            conflicts=[
                SyncConflict(scope=scope, local=local[scope].synced.content, remote=theirs.content)
                for scope, theirs in memory.conflicts.items()
            ],
        )

    async def sync(self, *, switch_account: bool = False) -> None:
        # Asked first, so that the lack of a backend is not remembered as an error once there is one.
        await asyncio.to_thread(self._provider)
        async with self._remembering() as memory:
            await self._sync(memory, accepts={"erased", "otherAccount"} if switch_account else {"erased"})

    async def set_automatic(self, automatic: bool) -> None:
        """Turning it on also syncs. If that fails, the state says why and it is tried again."""
        if automatic:
            await asyncio.to_thread(self._provider)
        await self._switch(automatic)
        if automatic:
            with contextlib.suppress(PillionError):
                await self.sync()

    async def resolve(self, scope: str | None, keep: Literal["local", "remote"]) -> None:
        """The choice is about the backend's text as it was shown. A later change there is still merged."""
        async with self._remembering() as memory:
            await finish_in_thread(self._settle, memory, check_name(scope), keep)
        with contextlib.suppress(PillionError):
            await self.sync()

    def _settle(self, memory: SyncMemory, scope: str, keep: Literal["local", "remote"]) -> None:
        if (theirs := memory.conflicts.get(scope)) is None:
            raise NotFound(tr("{scope} has no sync conflict.", scope=scope))
        here, text = self._local.read(scope, memory), {"content": theirs.content}
        if here.problem and keep == "local":
            raise Unreadable(here.problem)
        if keep == "remote":
            self._local.adopt(here, here.synced.model_copy(update=text))
        else:
            self._local.keep_in_history(scope, theirs.content)
        # The switch and the globs had no part in the conflict, and merge as usual.
        memory.base[scope] = memory.base.get(scope, NOTHING).model_copy(update=text)
        del memory.conflicts[scope]
        memory.unrelated.discard(scope)
        memory.status = "conflict" if memory.conflicts else None

    async def erase(self) -> None:
        remote = await self._remote()
        await self._switch(False)
        async with self._exclusive():
            await remote.erase()
            await finish_in_thread(lambda: self._store.save(SyncMemory(account=self._store.load().account)))

    def tick(self, listeners: Sequence[SyncListener]) -> None:
        """Called a few times a second while the preference ("sync", "automatic") is on. Never blocks."""
        self._automatic.tick(listeners)

    async def _sync_by_itself(self, notices: list[Notice]) -> None:
        async with self._remembering() as memory:
            # Another window may have turned it off while this one waited.
            if await asyncio.to_thread(self._is_automatic):
                known = set(memory.conflicts)
                try:
                    await self._sync(memory, accepts=set())
                finally:
                    notices += (partial(conflict_notice, scope) for scope in sorted(memory.conflicts.keys() - known))
                    notices += [partial(stop_notice, memory.stop)] if memory.stop else []

    async def _sync(self, memory: SyncMemory, accepts: set[Stop]) -> None:
        memory.stop = None
        try:
            remote = await self._remote()
            this_round = SyncRound(self._local, remote, self._store, memory)
            for tried in range(1, _TRIES + 1):
                try:
                    copy = await remote.read(since=memory.revision)
                    if (stop := _reason_to_stop(memory, copy, remote.account(copy))) and stop not in accepts:
                        memory.stop = stop
                        await self._switch(False)
                        raise Denied(stop_notice(stop))
                    return await this_round.run(copy)
                except (Conflict, RetryableError):
                    if tried == _TRIES:
                        raise
                    await asyncio.sleep(random.uniform(0, 0.1 * tried))
        except PillionError as error:
            memory.note_error(str(error))
            raise

    def _is_automatic(self) -> bool:
        return bool(self._home.preferences.get(*_AUTOMATIC))

    async def _switch(self, automatic: bool) -> None:
        await finish_in_thread(lambda: self._home.preferences.set(*_AUTOMATIC, automatic))

    def _provider(self) -> Provider:
        providers = self._models.providers()
        backends = [provider for provider in providers.all() if provider.kind == "backend"]
        if chosen := [each for each in backends if len(backends) == 1 or providers.is_default(each.name)]:
            return chosen[0]
        raise NotConfigured(
            tr("Sync needs one provider of the kind `backend`; of several, it takes the default. Run `pillion setup`.")
        )

    async def _remote(self) -> RemoteCopy:
        provider, providers = await asyncio.to_thread(lambda: (self._provider(), self._models.providers()))
        # Whoever has replaced the token, the old one must not be used once more.
        self._models.keys.forget()
        return RemoteCopy(self._connections, await self._models.keys.attach(provider, providers))

    @contextlib.asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        """One window of a home at a time. It polls, so that a cancel need not wait for the other window."""
        async with self._in_this_process:
            deadline = time.monotonic() + _LOCK_SECONDS
            held = contextlib.ExitStack()
            try:
                while True:
                    try:
                        await finish_in_thread(held.enter_context, self._home.lock("sync", wait=0))
                        break
                    except Busy:
                        if time.monotonic() > deadline:
                            raise
                        await asyncio.sleep(0.05)
                yield
            finally:
                await finish_in_thread(held.close)

    @contextlib.asynccontextmanager
    async def _remembering(self) -> AsyncIterator[SyncMemory]:
        async with self._exclusive():
            memory = await asyncio.to_thread(self._store.load)
            try:
                yield memory
            finally:
                await finish_in_thread(self._store.save, memory)

    async def close(self) -> None:
        await self._automatic.close()


def _reason_to_stop(memory: SyncMemory, copy: SyncedRules, account: str | None) -> Stop | None:
    """Going on would undo an erasure, or mix two people's rules. An account that is not known counts as another."""
    if copy.copy_id == memory.copy_id or not (memory.copy_id or memory.account):
        return None
    if account is None or account != memory.account:
        return "otherAccount"
    return "erased" if memory.copy_id else None
