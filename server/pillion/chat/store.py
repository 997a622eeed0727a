"""Conversations in state.db. Messages form a tree, and `head` is the end of the branch in use."""

import itertools
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic_core import to_json

from pillion.chat.messages import StoredMessage, new_id
from pillion.core.clock import timestamp
from pillion.core.database import Database
from pillion.core.errors import NotFound
from pillion.core.language import tr
from pillion.core.text import estimate_tokens, one_line, sha256
from pillion.core.turn import ConversationMemory
from pillion_protocol.receipt import ReceiptEntry

MIGRATIONS = [
    [
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, folder TEXT, updated_at TEXT NOT NULL,
            head TEXT NOT NULL, stamp TEXT NOT NULL)""",
        "CREATE INDEX conversations_by_time ON conversations (updated_at)",
        """CREATE TABLE messages (
            id TEXT NOT NULL UNIQUE, conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            parent_id TEXT, text TEXT NOT NULL, body TEXT NOT NULL)""",
        "CREATE INDEX messages_by_parent ON messages (conversation_id, parent_id)",
        # Most turns of a conversation have the same receipt, which may list hundreds of rules.
        """CREATE TABLE receipts (
            conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, id TEXT NOT NULL,
            entries TEXT NOT NULL, PRIMARY KEY (conversation_id, id))""",
    ],
]
TITLE_LENGTH = 60
_CACHED_BRANCHES = 4


def no_conversation(conversation_id: str) -> NotFound:
    return NotFound(tr("There is no conversation {conversation_id}.", conversation_id=conversation_id))


def no_message(message_id: str) -> NotFound:
    return NotFound(tr("This conversation has no message {message_id}.", message_id=message_id))


@dataclass
class Branch:
    """The end of one path through a conversation: the last summary and the messages after it."""

    conversation_id: str
    folder: str | None = None
    summarised: StoredMessage | None = None
    messages: list[StoredMessage] = field(default_factory=list)
    # Changes with every write, so it tells whether another process has been here.
    stamp: str | None = None

    @property
    def last(self) -> StoredMessage | None:
        return self.messages[-1] if self.messages else self.summarised

    @property
    def summary(self) -> str | None:
        return self.summarised.summary if self.summarised else None

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.summary or "") + sum(message.tokens for message in self.messages)

    def memory(self) -> ConversationMemory:
        """Calls end in any order, so after a round that was cut short each of its results may know something."""
        memory = ConversationMemory()
        for message in itertools.chain(reversed(self.messages), filter(None, [self.summarised])):
            if message.memory:
                memory.absorb(message.memory)
            if message.role != "tool":
                break
        return memory


class ConversationStore:
    """Writers hold the conversation's lock."""

    def __init__(self, database: Database) -> None:
        self.database = database
        database.migrate("conversations", MIGRATIONS)
        self._recent: OrderedDict[str, Branch] = OrderedDict()

    def current_branch(self, conversation_id: str) -> Branch:
        """Empty for an id that is not stored yet."""
        found = self.database.rows("SELECT head, stamp FROM conversations WHERE id = ?", conversation_id)
        if not found:
            return Branch(conversation_id)
        head, stamp = found[0]
        cached = self._recent.get(conversation_id)
        return cached if cached and cached.stamp == stamp else self.branch_to(conversation_id, head)

    def branch_to(self, conversation_id: str, message_id: str | None) -> Branch:
        branch = Branch(conversation_id)
        for message in self.ancestry(conversation_id, message_id):
            if message.summary:
                branch.summarised = message
                break
            branch.messages.append(message)
        branch.messages.reverse()
        return branch

    def ancestry(self, conversation_id: str, message_id: str | None) -> Iterator[StoredMessage]:
        """The message, its parent, and so on to the first."""
        while message_id is not None:
            query = "SELECT text, body FROM messages WHERE id = ? AND conversation_id = ?"
            if not (found := self.database.rows(query, message_id, conversation_id)):
                raise no_message(message_id)
            message = StoredMessage.model_validate_json(found[0][1])
            message.text = found[0][0]
            yield message
            message_id = message.parent_id

    def append(
        self,
        branch: Branch,
        messages: Sequence[StoredMessage],
        receipt: list[ReceiptEntry] | None = None,
        *,
        durable: bool = True,
    ) -> None:
        """Store the messages as one chain, all or none. The receipt is that of the first."""
        parent = branch.last
        for message in messages:
            message.parent_id, parent = parent.id if parent else None, message
        title = one_line(messages[0].text, TITLE_LENGTH) or tr("Untitled")
        stamp = new_id()
        with self.database.transaction(durable=durable) as connection:
            connection.execute(
                """INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET updated_at = excluded.updated_at, head = excluded.head, stamp = excluded.stamp""",
                (branch.conversation_id, title, branch.folder, timestamp(), messages[-1].id, stamp),
            )
            if receipt is not None:
                entries = to_json(receipt, exclude_none=True).decode()
                messages[0].receipt_id = sha256(entries)[:16]
                row = (branch.conversation_id, messages[0].receipt_id, entries)
                connection.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?, ?)", row)
            connection.executemany(
                "INSERT INTO messages VALUES (?, ?, ?, ?, ?)",
                [(m.id, branch.conversation_id, m.parent_id, m.text, _body(m)) for m in messages],
            )
        branch.messages += messages
        self._remember(branch, stamp)

    def rewrite(self, branch: Branch, message: StoredMessage) -> None:
        """Put a new version of a message in the old one's place. One with a summary becomes the branch's start."""
        stamp = new_id()
        with self.database.transaction() as connection:
            values = (message.text, _body(message), message.id)
            connection.execute("UPDATE messages SET text = ?, body = ? WHERE id = ?", values)
            connection.execute("UPDATE conversations SET stamp = ? WHERE id = ?", (stamp, branch.conversation_id))
        place = next(n for n in reversed(range(len(branch.messages))) if branch.messages[n].id == message.id)
        branch.messages[place] = message
        if message.summary:
            branch.summarised, branch.messages = message, branch.messages[place + 1 :]
        self._remember(branch, stamp)

    def _remember(self, branch: Branch, stamp: str) -> None:
        branch.stamp = stamp
        self._recent[branch.conversation_id] = branch
        self._recent.move_to_end(branch.conversation_id)
        if len(self._recent) > _CACHED_BRANCHES:
            self._recent.popitem(last=False)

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

    def delete(self, conversation_id: str) -> None:
        with self.database.transaction() as connection:
            if not connection.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,)).rowcount:
                raise no_conversation(conversation_id)
        self._recent.pop(conversation_id, None)
        # The write-ahead log still holds the text.
        self.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def fingerprint(self) -> object:
        return self.database.rows("SELECT (SELECT count(*) FROM conversations), max(updated_at) FROM conversations")


def _body(message: StoredMessage) -> str:
    return message.model_dump_json(exclude={"text"}, exclude_none=True)
