"""Each user's synced rules: one row, replaced by compare-and-swap on its revision."""

import contextlib
import secrets
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, delete, exc, insert, select, update

from pillion.backend.schema import synced_rules
from pillion.backend.store import BackendStore
from pillion.core.errors import Conflict, InvalidInput
from pillion.core.language import tr
from pillion.core.text import is_text, sha256
from pillion.rules.scopes import check_name
from pillion_protocol.base import Json
from pillion_protocol.sync import SyncedRules, SyncedScope

# A machine that has missed more changes than this is asked about each text that differs.
_ANCESTORS_KEPT = 500


class SyncStore:
    def __init__(self, store: BackendStore) -> None:
        self._store = store

    def read(self, user: str, since: int | None = None) -> SyncedRules:
        """A user without a copy gets an empty one, whose id no earlier copy had."""
        empty = {"user_name": user, "revision": 0, "scopes": "{}"}
        with self._store.connection() as connection:
            while not (row := _row(connection, user)):
                with contextlib.suppress(exc.IntegrityError):
                    connection.execute(insert(synced_rules).values(**empty, copy_id=secrets.token_hex(16)))
        digest = _digest(row.scopes)
        return SyncedRules(
            copy_id=row.copy_id,
            revision=row.revision,
            scopes=from_json(row.scopes),
            user=user,
            digest=digest,
            ancestor=digest if since == row.revision else dict(_lineage(row)).get(since),
        )

    def replace(self, user: str, rules: SyncedRules) -> SyncedRules:
        """Returns once the database has committed."""
        if not all(check_name(name) == name and is_text(scope.content) for name, scope in rules.scopes.items()):
            raise InvalidInput(tr("Each scope needs a name, and holds only text."))
        stale = Conflict(tr("The synced rules have changed since this revision. Nothing was saved."))
        with self._store.connection() as connection:
            row = _row(connection, user)
            if not row or (row.copy_id, row.revision) != (rules.copy_id, rules.revision):
                raise stale
            stored = from_json(row.scopes)
            scopes = {name: _completed(scope, stored.get(name, {})) for name, scope in rules.scopes.items()}
            text, revision = to_json(scopes, exclude_none=True).decode(), row.revision + 1
            swap = (
                update(synced_rules)
                .filter_by(user_name=user, copy_id=row.copy_id, revision=row.revision)
                .values(revision=revision, scopes=text, ancestors=to_json(_lineage(row)[-_ANCESTORS_KEPT:]).decode())
            )
            if not connection.execute(swap).rowcount:
                raise stale
        return SyncedRules(copy_id=row.copy_id, revision=revision, scopes=scopes, user=user, digest=_digest(text))

    def erase(self, user: str) -> None:
        with self._store.connection() as connection:
            connection.execute(delete(synced_rules).filter_by(user_name=user))
            if connection.dialect.name == "sqlite":
                # The write-ahead log would keep the old text.
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


def _row(connection: Connection, user: str) -> Any:
    return connection.execute(select(synced_rules).where(synced_rules.c.user_name == user)).first()


def _digest(scopes: str) -> str:
    return sha256(scopes)[:12]


def _lineage(row: Any) -> list[tuple[int | None, str]]:
    """Each known revision up to the row's own, with its digest."""
    earlier = [(revision, digest) for revision, digest in from_json(row.ancestors or "[]") if revision < row.revision]
    return [*earlier, (row.revision, _digest(row.scopes))]


def _completed(scope: SyncedScope, stored: Json) -> SyncedScope:
    """A sidecar that knows nothing of globs must not remove them."""
    return scope.model_copy(update={key: stored.get(key) for key in {"globs", "includes"} - scope.model_fields_set})
