"""Sync with the backend."""

import asyncio

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.sync.client import RulesSync
from pillion_protocol.base import Empty
from pillion_protocol.sync import ResolveSyncConflictParams, SetSyncParams, SyncRulesParams, SyncState


async def sync_rules(session: Session, params: SyncRulesParams) -> SyncState:
    """Sync once."""
    await (await _sync(session)).sync(switch_account=params.switch_account)
    return await _announced(session)


@blocking
def get_sync_state(session: Session, params: Empty) -> SyncState:
    """The state of sync. Sends nothing."""
    return session.app.sync.state()


async def set_sync(session: Session, params: SetSyncParams) -> SyncState:
    """Turn automatic sync on, which also syncs now, or off."""
    await (await _sync(session)).set_automatic(params.automatic)
    return await _announced(session)


async def resolve_sync_conflict(session: Session, params: ResolveSyncConflictParams) -> SyncState:
    """Keep one side of a conflict. The other stays in the history."""
    await (await _sync(session)).resolve(params.scope, params.keep)
    return await _announced(session)


async def erase_synced_rules(session: Session, params: Empty) -> SyncState:
    """Erase the user's copy on the backend, and turn automatic sync off."""
    await (await _sync(session)).erase()
    return await get_sync_state(session, Empty())


async def _sync(session: Session) -> RulesSync:
    """Its first use opens the database."""
    return await asyncio.to_thread(lambda: session.app.sync)


async def _announced(session: Session) -> SyncState:
    await session.app.announce_changes()
    return await get_sync_state(session, Empty())
