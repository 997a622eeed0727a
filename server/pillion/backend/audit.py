"""One entry for each dialog: who, when, which model, whether rules went in, and how it ended. Never text."""

import time
from collections.abc import Iterator, Sequence

from pydantic import Field
from sqlalchemy import delete, insert, select

from pillion.backend.schema import audit
from pillion.backend.store import BackendStore
from pillion.core.clock import timestamp
from pillion_protocol.base import Model

_BATCH = 5000


class AuditEntry(Model):
    time: str
    user_name: str = Field(serialization_alias="user")
    model: str
    outcome: str
    rules_injected: bool
    rules_length: int
    rules_sha256: str | None
    injection_failed: bool
    input_tokens: int | None
    output_tokens: int | None
    duration_ms: int


class AuditTrail:
    def __init__(self, store: BackendStore) -> None:
        self._store = store

    def append(self, entries: Sequence[AuditEntry]) -> None:
        with self._store.transaction() as connection:
            connection.execute(insert(audit), [vars(entry) for entry in entries])

    def search(
        self, *, user: str | None, outcome: str | None, since: str | None, until: str | None, limit: int | None
    ) -> Iterator[AuditEntry]:
        """Newest first."""
        query = select(audit).order_by(audit.c.time.desc(), audit.c.id.desc()).limit(limit)
        if user:
            query = query.filter_by(user_name=user)
        if outcome:
            query = query.filter_by(outcome=outcome)
        if since:
            query = query.where(audit.c.time >= since)
        if until:
            query = query.where(audit.c.time < until)
        with self._store.connection() as connection:
            if connection.dialect.name == "postgresql":
                # Rows come in batches only inside a transaction.
                connection.execution_options(isolation_level="READ COMMITTED", yield_per=_BATCH)
            with connection.execute(query) as rows:
                yield from map(AuditEntry.model_validate, rows.mappings())

    def expire(self, days: float) -> bool:
        """Delete a batch of the entries older than this. Returns whether there may be more."""
        old = select(audit.c.id).where(audit.c.time < timestamp(max(0, time.time() - days * 86400))).limit(_BATCH)
        with self._store.connection() as connection:
            return connection.execute(delete(audit).where(audit.c.id.in_(old))).rowcount == _BATCH
