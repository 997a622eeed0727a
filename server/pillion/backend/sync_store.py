"""Each user's synced rules: one row, replaced by compare-and-swap on its revision."""

import contextlib
import secrets

from pydantic_core import from_json, to_json
from sqlalchemy import delete, exc, insert, select, update

from pillion.backend.schema import synced_rules
from pillion.backend.store import Store
from pillion.core.errors import Conflict, InvalidInput
from pillion.core.language import tr
from pillion.core.text import is_text
from pillion.rules.scopes import check_name
from pillion_protocol.sync import SyncedRules


class SyncStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, user: str) -> SyncedRules:
        """A user without a copy gets an empty one, whose id no earlier copy had."""
        query = select(synced_rules).where(synced_rules.c.user_name == user)
        empty = {"user_name": user, "revision": 0, "scopes": "{}"}
        with self._store.connection() as connection:
            while not (row := connection.execute(query).first()):
                with contextlib.suppress(exc.IntegrityError):
                    connection.execute(insert(synced_rules).values(**empty, copy_id=secrets.token_hex(16)))
        return SyncedRules(copy_id=row.copy_id, revision=row.revision, scopes=from_json(row.scopes))

    def replace(self, user: str, rules: SyncedRules) -> SyncedRules:
        """Returns once the database has committed."""
        if not all(check_name(name) == name and is_text(scope.content) for name, scope in rules.scopes.items()):
            raise InvalidInput(tr("Each scope needs a name, and holds only text."))
        swap = (
            update(synced_rules)
            .filter_by(user_name=user, copy_id=rules.copy_id, revision=rules.revision)
            .values(revision=rules.revision + 1, scopes=to_json(rules.scopes).decode())
        )
        with self._store.connection() as connection:
            if not connection.execute(swap).rowcount:
                raise Conflict(tr("The synced rules have changed since this revision. Nothing was saved."))
        return rules.model_copy(update={"revision": rules.revision + 1})

    def erase(self, user: str) -> None:
        with self._store.connection() as connection:
            connection.execute(delete(synced_rules).filter_by(user_name=user))
            if connection.dialect.name == "sqlite":
                # The write-ahead log would keep the old text.
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
