"""Conversations in state.db. Messages form a tree, and `head` is the end of the branch in use."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property

from pydantic_core import to_json

from pillion.chat import search
from pillion.chat.branch import Branch
from pillion.chat.messages import StoredMessage, new_id
from pillion.chat.schema import MIGRATIONS
from pillion.core.clock import timestamp
from pillion.core.database import Database
from pillion.core.errors import Conflict, NotFound
from pillion.core.footprint import NOTHING
from pillion.core.language import tr
from pillion.core.text import one_line, sha256
from pillion_protocol.dialog import Usage
from pillion_protocol.receipt import ReceiptEntry

TITLE_LENGTH = 60
_CACHED_BRANCHES = 4


def no_conversation(conversation_id: str) -> NotFound:
    return NotFound(tr("There is no conversation {conversation_id}.", conversation_id=conversation_id))


def no_message(message_id: str) -> NotFound:
    return NotFound(tr("This conversation has no message {message_id}.", message_id=message_id))


class ConversationStore:
    """Call it on a thread. Writers hold the conversation's lock."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: dict[str, Branch] = {}

    @cached_property
    def database(self) -> Database:
        self._database.migrate("conversations", MIGRATIONS)
        return self._database

    def _find(self, conversation_id: str, host: str | None) -> tuple[str, str] | None:
        """Its head and stamp. Each host has its own conversations."""
        found = self.database.rows("SELECT head, stamp, host FROM conversations WHERE id = ?", conversation_id)
        if found and found[0][2] != host:
            raise Conflict(tr("The conversation {name} belongs to another application.", name=conversation_id))
        return (found[0][0], found[0][1]) if found else None

    def require(self, conversation_id: str, host: str | None) -> None:
        if not self.database.value("SELECT 1 FROM conversations WHERE id = ? AND host IS ?", conversation_id, host):
            raise no_conversation(conversation_id)

    def current_branch(self, conversation_id: str, host: str | None) -> Branch:
        """Empty for an id that is not stored yet."""
        if not (found := self._find(conversation_id, host)):
            return Branch(conversation_id, host)
        head, stamp = found
        cached = self._recent.get(conversation_id)
        return cached if cached and cached.stamp == stamp else self.branch_to(conversation_id, host, head)

    def branch_to(self, conversation_id: str, host: str | None, message_id: str | None) -> Branch:
        self._find(conversation_id, host)
        branch, later = Branch(conversation_id, host, usage=self.usage_of(conversation_id)), []
        for message in self.ancestry(conversation_id, message_id):
            if message.summary:
                branch.summarised, branch.footprint = message, message.memory or NOTHING
                break
            later.append(message)
        branch.extend(later[::-1])
        return branch

    def usage_of(self, conversation_id: str) -> Usage | None:
        query = "SELECT input_tokens, output_tokens, cached_tokens, cost FROM usage WHERE conversation_id = ?"
        rows = self.database.rows(query, conversation_id)
        return Usage.total(Usage(input_tokens=i, output_tokens=o, cached_tokens=c, cost=cost) for i, o, c, cost in rows)

    def ancestry(self, conversation_id: str, message_id: str | None) -> Iterator[StoredMessage]:
        """The message, its parent, and so on to the first."""
        while message_id is not None:
            query = "SELECT text, body FROM messages WHERE id = ? AND conversation_id = ?"
            if not (found := self.database.rows(query, message_id, conversation_id)):
                raise no_message(message_id)
            yield (message := _message(*found[0]))
            message_id = message.parent_id

    def rest_of_turn(self, conversation_id: str, message_id: str) -> Iterator[StoredMessage]:
        """What followed a message of the user's, up to their next."""
        query = "SELECT text, body FROM messages WHERE conversation_id = ? AND parent_id = ? ORDER BY rowid DESC"
        while True:
            children = (_message(*row) for row in self.database.rows(query, conversation_id, message_id))
            if not (message := next((each for each in children if each.role != "user" or each.steering), None)):
                return
            yield message
            message_id = message.id

    def append(
        self,
        branch: Branch,
        messages: Sequence[StoredMessage],
        receipt: list[ReceiptEntry] | None = None,
        *,
        durable: bool = True,
    ) -> None:
        """Store the messages as one chain, all or none. The receipt is that of the first."""
        with self.database.transaction(durable=durable) as connection:
            if receipt is not None:
                entries = to_json(receipt, exclude_none=True).decode()
                messages[0].receipt_id = sha256(entries)[:16]
                row = (branch.conversation_id, messages[0].receipt_id, entries)
                connection.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?, ?)", row)
            stamp = _write_chain(connection, branch, messages)
            _count(connection, branch, messages[0].model, messages[0].usage)
        branch.extend(messages)
        self._remember(branch, stamp)

    def save_draft(self, branch: Branch, reply: StoredMessage) -> None:
        """A reply that is still streaming. `append` replaces it."""
        with self.database.transaction(durable=False) as connection:
            _write_chain(connection, branch, [reply])

    def count_usage(self, branch: Branch, model: str, usage: Usage | None) -> None:
        """For a request that leaves no message."""
        with self.database.transaction(durable=False) as connection:
            _count(connection, branch, model, usage)

    def rewrite(self, branch: Branch, *messages: StoredMessage, durable: bool = True) -> None:
        """Put new versions of messages in the old ones' places."""
        stamp = new_id()
        with self.database.transaction(durable=durable) as connection:
            rows = [(message.text, _body(message), message.id) for message in messages]
            connection.executemany("UPDATE messages SET text = ?, body = ? WHERE id = ?", rows)
            connection.execute("UPDATE conversations SET stamp = ? WHERE id = ?", (stamp, branch.conversation_id))
        for message in messages:
            branch.put(message)
        self._remember(branch, stamp)

    def _remember(self, branch: Branch, stamp: str) -> None:
        branch.stamp = stamp
        self._recent.pop(branch.conversation_id, None)
        self._recent[branch.conversation_id] = branch
        for oldest in list(self._recent)[:-_CACHED_BRANCHES]:
            self._recent.pop(oldest, None)

    def rename(self, conversation_id: str, title: str) -> None:
        with self.database.transaction() as connection:
            values = (title, timestamp(), conversation_id)
            connection.execute("UPDATE conversations SET title = ?, updated_at = ? WHERE id = ?", values)

    def select_branch(self, conversation_id: str, message_id: str) -> None:
        """Continue from the newest message that descends from this one."""
        parents = self.parents(conversation_id)
        if message_id not in parents:
            raise no_message(message_id)
        descendants, head = {message_id}, message_id
        for child, parent in parents.items():
            if parent in descendants:
                descendants.add(head := child)
        with self.database.transaction() as connection:
            values = (head, new_id(), timestamp(), conversation_id)
            connection.execute("UPDATE conversations SET head = ?, stamp = ?, updated_at = ? WHERE id = ?", values)

    def parents(self, conversation_id: str) -> dict[str, str | None]:
        """Each message's parent, oldest message first."""
        query = "SELECT id, parent_id FROM messages WHERE conversation_id = ? ORDER BY rowid"
        return dict(self.database.rows(query, conversation_id))

    def ids_from(self, conversation_id: str, message_id: str) -> set[str]:
        """The message and all that were written after it, on any branch."""
        ids = list(self.parents(conversation_id))
        if message_id not in ids:
            raise no_message(message_id)
        return set(ids[ids.index(message_id) :])

    def delete(self, conversation_id: str) -> None:
        with self.database.transaction() as connection:
            if not (number := self.database.value("SELECT rowid FROM conversations WHERE id = ?", conversation_id)):
                raise no_conversation(conversation_id)
            connection.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,))
            search.erase(connection, number)
        self._recent.pop(conversation_id, None)
        self.database.erase_deleted()

    def tidy(self) -> None:
        """Work that no request should have to wait for."""
        self.database.finish_erasing()
        search.index_some(self.database)

    def fingerprint(self) -> object:
        return self.database.rows("SELECT (SELECT count(*) FROM conversations), max(updated_at) FROM conversations")


def _body(message: StoredMessage) -> str:
    return message.model_dump_json(exclude={"text"}, exclude_none=True)


def _message(text: str, body: str) -> StoredMessage:
    message = StoredMessage.model_validate_json(body)
    message.text = text
    return message


def _write_chain(connection: sqlite3.Connection, branch: Branch, messages: Sequence[StoredMessage]) -> str:
    """Makes them the branch's end, and returns the new stamp."""
    parent, stamp = branch.last, new_id()
    for message in messages:
        message.parent_id, parent = parent.id if parent else None, message
    title = one_line(messages[0].text, TITLE_LENGTH) or tr("Untitled")
    connection.execute(
        """INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET updated_at = excluded.updated_at, head = excluded.head, stamp = excluded.stamp""",
        (branch.conversation_id, title, branch.folder, timestamp(), messages[-1].id, stamp, branch.host),
    )
    connection.executemany(
        """INSERT INTO messages VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET text = excluded.text, body = excluded.body""",
        [(m.id, branch.conversation_id, m.parent_id, m.text, _body(m)) for m in messages],
    )
    return stamp


def _count(connection: sqlite3.Connection, branch: Branch, model: str | None, usage: Usage | None) -> None:
    if usage:
        counts = (usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.cost)
        row = (branch.conversation_id, timestamp(), branch.folder, model, *counts)
        connection.execute("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        branch.usage = Usage.total([branch.usage, usage])
