"""Keeping the personal rules and scoped prompts alike on several machines."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model, Params

MAX_SYNC_BYTES = 4 * 1024 * 1024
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
    other_account: bool | None = Field(None, description="The last sync stopped. Offer `switchAccount`.")
    conflicts: list[SyncConflict] = Field(default_factory=list)


class SyncRulesParams(Params):
    switch_account: bool = Field(
        False, description="Go on under another account than before. Each text that differs is then a conflict."
    )


class SetSyncParams(Params):
    automatic: bool


class ResolveSyncConflictParams(Params):
    scope: str | None = None
    keep: Literal["local", "remote"]


class SyncedScope(Model):
    content: str = Field("", max_length=250_000)
    enabled: bool = True
    globs: list[str] | None = Field(None, description="As in the scope's table. A PUT without it keeps the stored.")
    includes: list[str] | None = None


class SyncedRules(Model):
    """A user's copy on the backend: the body of GET and PUT /v1/rules."""

    copy_id: str = Field(pattern="^[0-9a-f]{32}$", description="Changes when the copy is erased.")
    revision: int = Field(ge=0, lt=2**53, description="In a PUT, the revision that it replaces.")
    scopes: dict[str, SyncedScope] = Field(max_length=1000)
    user: str | None = Field(None, description="Whose copy it is. A PUT's is ignored, like the next two.")
    digest: str | None = Field(None, description="Of the scopes.")
    ancestor: str | None = Field(None, description="The digest of the revision that `?since=` named, if it is known.")
