"""What a home remembers between syncs. Every window reads it from state.db."""

from typing import Literal

from pydantic import Field

from pillion.core.database import Database
from pillion.core.language import Language, language
from pillion_protocol.base import Model
from pillion_protocol.sync import SyncedScope, SyncStatus

MIGRATIONS = [["CREATE TABLE sync_memory (id INTEGER PRIMARY KEY CHECK (id = 1), value TEXT NOT NULL)"]]
Stop = Literal["erased", "otherAccount"]


class SyncMemory(Model):
    copy_id: str | None = None
    revision: int = 0
    digest: str | None = None
    # The user and the backend that this home syncs with.
    account: str | None = None
    # For each scope, the last version that both sides descend from.
    base: dict[str, SyncedScope] = Field(default_factory=dict)
    # Scopes whose two sides have no known ancestor, so that any difference is a conflict.
    unrelated: set[str] = Field(default_factory=set)
    # Where the personal rules were kept then.
    rules_path: str | None = None
    # What was here and what was sent for it, while it is unknown whether the backend stored that.
    unanswered: dict[str, tuple[SyncedScope, SyncedScope]] = Field(default_factory=dict)
    # For each scope in conflict, the backend's side as the user is shown it.
    conflicts: dict[str, SyncedScope] = Field(default_factory=dict)
    status: SyncStatus | None = None
    synced_at: str | None = None
    error: str | None = None
    error_language: Language | None = None
    # Why the last sync refused to begin.
    stop: Stop | None = None

    def note_error(self, message: str | None) -> None:
        self.error, self.error_language = message, language()


class SyncMemoryStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.migrate("sync", MIGRATIONS)

    def load(self) -> SyncMemory:
        return SyncMemory.model_validate_json(self._database.value("SELECT value FROM sync_memory") or "{}")

    def save(self, memory: SyncMemory) -> None:
        with self._database.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO sync_memory VALUES (1, ?)", (memory.model_dump_json(),))
