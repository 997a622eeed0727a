"""Sync with the backend."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.sync import ResolveSyncConflictParams, SetSyncParams, SyncState


async def sync_rules(session: Session, params: Empty) -> SyncState:
    """Sync once."""
    raise NotImplementedError


async def get_sync_state(session: Session, params: Empty) -> SyncState:
    """The state of sync. Sends nothing."""
    raise NotImplementedError


async def set_sync(session: Session, params: SetSyncParams) -> SyncState:
    """Turn automatic sync on or off."""
    raise NotImplementedError


async def resolve_sync_conflict(session: Session, params: ResolveSyncConflictParams) -> SyncState:
    """Keep one side of a conflict. The other stays in the history."""
    raise NotImplementedError


async def erase_synced_rules(session: Session, params: Empty) -> SyncState:
    """Erase the user's copy on the backend, and turn automatic sync off."""
    raise NotImplementedError
