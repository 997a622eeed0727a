"""Keeping the personal rules and scoped prompts alike on several machines."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model

SyncStatus = Literal["unchanged", "pushed", "pulled", "merged", "conflict"]


class SyncConflict(Model):
    scope: str
    local: str
    remote: str


class SyncState(Model):
    available: bool = Field(description="Whether a backend is configured.")
    automatic: bool
    status: SyncStatus | None = Field(None, description="The outcome of the last sync.")
    last_synced_at: str | None = None
    pending: bool = Field(False, description="Whether there are local changes that the backend has not seen.")
    error: str | None = None
    conflicts: list[SyncConflict] = Field(default_factory=list)


class SetSyncParams(Model):
    automatic: bool


class ResolveSyncConflictParams(Model):
    scope: str | None = None
    keep: Literal["local", "remote"]
