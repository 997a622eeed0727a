"""Every version of the personal rules and scoped prompts that Pillion has seen."""

from pillion.core.clock import timestamp
from pillion.core.database import Database
from pillion.core.errors import NotFound
from pillion.core.language import tr
from pillion_protocol.rules import RuleVersion

MIGRATIONS = [
    [
        """CREATE TABLE rule_versions (
            id INTEGER PRIMARY KEY, scope TEXT NOT NULL, revision TEXT NOT NULL,
            saved_at TEXT NOT NULL, content TEXT NOT NULL)""",
        "CREATE INDEX rule_versions_by_scope ON rule_versions (scope, id)",
    ],
]


class RuleHistory:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.migrate("rule history", MIGRATIONS)

    def latest_revision(self, scope: str) -> str | None:
        query = "SELECT revision FROM rule_versions WHERE scope = ? ORDER BY id DESC LIMIT 1"
        revision: str | None = self._database.value(query, scope)
        return revision

    def is_new(self, scope: str, revision: str, content: str) -> bool:
        latest = self.latest_revision(scope)
        # The empty file of a first start is nobody's version.
        return revision != latest and bool(latest or content)

    def record(self, scope: str, revision: str, content: str, saved_at: str | None = None) -> int | None:
        """Returns the new entry's id, or None when this is the latest version already."""
        if not self.is_new(scope, revision, content):
            return None
        with self._database.transaction() as connection:
            if not self.is_new(scope, revision, content):
                return None
            values = (scope, revision, saved_at or timestamp(), content)
            return connection.execute("INSERT INTO rule_versions VALUES (NULL, ?, ?, ?, ?)", values).lastrowid

    def withdraw(self, entry_id: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM rule_versions WHERE id = ?", (entry_id,))

    def versions(self, scope: str) -> list[RuleVersion]:
        query = "SELECT revision, saved_at, length(content) FROM rule_versions WHERE scope = ? ORDER BY id DESC"
        return [RuleVersion(revision=r, saved_at=at, length=n) for r, at, n in self._database.rows(query, scope)]

    def content(self, scope: str, revision: str) -> str:
        query = "SELECT content FROM rule_versions WHERE scope = ? AND revision = ? LIMIT 1"
        content: str | None = self._database.value(query, scope, revision)
        if content is None:
            raise NotFound(tr("The history of {scope} has no version {revision}.", scope=scope, revision=revision))
        return content
