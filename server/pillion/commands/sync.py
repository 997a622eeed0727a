"""Sync with the backend."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.sync import ResolveSyncConflictParams, SetSyncParams, SyncState


async def sync_rules(session: Session, params: Empty) -> SyncState:
    """Sync once."""
    await session.app.sync.sync()
    return await _announced(session)


async def get_sync_state(session: Session, params: Empty) -> SyncState:
    """The state of sync. Sends nothing."""
    return session.app.sync.state()


async def set_sync(session: Session, params: SetSyncParams) -> SyncState:
    """Turn automatic sync on, which also syncs now, or off."""
    await session.app.sync.set_automatic(params.automatic)
    return await _announced(session)


async def resolve_sync_conflict(session: Session, params: ResolveSyncConflictParams) -> SyncState:
    """Keep one side of a conflict. The other stays in the history."""
    await session.app.sync.resolve(params.scope, params.keep)
    return await _announced(session)


async def erase_synced_rules(session: Session, params: Empty) -> SyncState:
    """Erase the user's copy on the backend, and turn automatic sync off."""
    await session.app.sync.erase()
    return session.app.sync.state()


async def _announced(session: Session) -> SyncState:
    await session.app.announce_changes()
    return session.app.sync.state()
