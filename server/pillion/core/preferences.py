"""Small choices that a person makes by a click: switches, trust, approvals. They live in state.db."""

import json
from collections.abc import Mapping
from typing import Any

from pillion.core.database import Database

# By topic, then by key.
Switches = Mapping[str, Mapping[str, bool]]
MIGRATIONS = [
    ["CREATE TABLE preferences (topic TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (topic, key)) WITHOUT ROWID"],
]


class Preferences:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.migrate("preferences", MIGRATIONS)

    def get(self, topic: str, key: str, default: Any = None) -> Any:
        stored = self._database.value("SELECT value FROM preferences WHERE topic = ? AND key = ?", topic, key)
        return default if stored is None else json.loads(stored)

    def all(self, topic: str) -> dict[str, Any]:
        rows = self._database.rows("SELECT key, value FROM preferences WHERE topic = ?", topic)
        return {key: json.loads(value) for key, value in rows}

    def switches(self) -> Switches:
        """Every topic whose name ends in `switch`, in one read."""
        found: dict[str, dict[str, bool]] = {}
        for topic, key, value in self._database.rows("SELECT * FROM preferences WHERE topic LIKE '%switch'"):
            found.setdefault(topic, {})[key] = json.loads(value)
        return found

    def set(self, topic: str, key: str, value: Any) -> None:
        with self._database.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?, ?)", (topic, key, json.dumps(value)))

    def switch(self, topic: str, key: str, enabled: bool | None, default: bool = True) -> None:
        """Set a switch, or flip it when `enabled` is None."""
        with self._database.transaction() as connection:
            value = not self.get(topic, key, default) if enabled is None else enabled
            connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?, ?)", (topic, key, json.dumps(value)))

    def remove(self, topic: str, key: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM preferences WHERE topic = ? AND key = ?", (topic, key))
