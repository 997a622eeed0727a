"""Stored conversations as people read them: listed, searched, shown whole and exported."""

import itertools
import json
from collections import defaultdict
from collections.abc import Container

from pillion.chat.messages import CallLabel, StoredMessage
from pillion.chat.store import ConversationStore, no_conversation
from pillion.core.database import Database
from pillion.core.language import tr
from pillion.core.search_terms import cut_han
from pillion.core.text import fenced
from pillion.tools.indirect import real_call
from pillion_protocol.conversations import Conversation, ConversationSummary, ListConversationsParams, Message
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.tools import ShownCall

MAX_SEARCH_WORDS = 32
RECENT_MESSAGES = 20


def _containing(word: str) -> str:
    """A GLOB pattern, since LIKE ignores case in ASCII alone. Each special character is quoted by a class."""

    def either_case(character: str) -> str:
        forms = {form for form in (character, character.lower(), character.upper()) if len(form) == 1}
        return f"[{''.join(sorted(forms))}]" if len(forms) > 1 or character in "*?[" else character

    return f"*{''.join(map(either_case, word))}*"


def _list(
    database: Database, host: str | None, params: ListConversationsParams, words: list[str]
) -> list[ConversationSummary]:
    has_word = " AND EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id AND text GLOB ?)"
    rows = database.rows(
        f"SELECT id, title, updated_at, folder FROM conversations c WHERE host IS ? AND (? IS NULL OR folder = ?)"
        f"{has_word * len(words)} ORDER BY updated_at DESC, rowid DESC LIMIT ? OFFSET ?",
        *(
            host,
            params.folder,
            params.folder,
            *map(_containing, words),
            min(params.limit or -1, 2**31),
            min(params.offset, 2**31),
        ),
    )
    return [ConversationSummary(conversation_id=i, title=t, updated_at=at, folder=f) for i, t, at, f in rows]


class Archive:
    """One host's conversations. Call it on a thread."""

    def __init__(self, store: ConversationStore, host: str | None, running: Container[str] = ()) -> None:
        self._store = store
        self._host = host
        self._running = running

    def find(self, params: ListConversationsParams) -> list[ConversationSummary]:
        """Newest first. A conversation matches when each word of the query is somewhere in its messages."""
        typed = (params.query or "").replace("\0", " ").split()
        words = [piece for word in typed for piece in cut_han(word)][:MAX_SEARCH_WORDS]
        return _list(self._store.database, self._host, params, words)

    def get(self, conversation_id: str) -> Conversation:
        """The branch in use, from its first message."""
        query = "SELECT title, updated_at, folder, head FROM conversations WHERE id = ? AND host IS ?"
        if not (found := self._store.database.rows(query, conversation_id, self._host)):
            raise no_conversation(conversation_id)
        title, updated_at, folder, head = found[0]
        children: defaultdict[str | None, list[str]] = defaultdict(list)
        for child, parent in self._store.parents(conversation_id).items():
            children[parent].append(child)
        messages = []
        for stored in self._store.ancestry(conversation_id, head):
            # The client has the events of a reply that is streaming in this process.
            if not (stored.is_draft and stored.id == head and conversation_id in self._running):
                messages.append(_shown(stored, children[stored.parent_id]))
        return Conversation(
            conversation_id=conversation_id,
            title=title,
            updated_at=updated_at,
            folder=folder,
            messages=messages[::-1],
            usage=self._store.usage_of(conversation_id),
        )

    def get_with_receipts(self, conversation_id: str) -> Conversation:
        """Hundreds of rules on hundreds of replies would swamp the text, so older repeats keep only their id."""
        conversation = self.get(conversation_id)
        rows = self._store.database.rows("SELECT id, entries FROM receipts WHERE conversation_id = ?", conversation_id)
        stored, shown = dict(rows), {}
        for from_end, message in enumerate(conversation.messages, -len(conversation.messages)):
            if (key := message.receipt_id) in stored and (key not in shown or from_end >= -RECENT_MESSAGES):
                if key not in shown:
                    shown[key] = [ReceiptEntry.model_validate(entry) for entry in json.loads(stored[key])]
                message.receipt = shown[key]
        return conversation

    def export(self, conversation_id: str) -> str:
        conversation = self.get(conversation_id)
        blocks = [f"# {conversation.title}"]
        for message in conversation.messages:
            blocks += _as_markdown(message)
        return "\n\n".join(blocks) + "\n"


def _shown(stored: StoredMessage, siblings: list[str]) -> Message:
    labels = itertools.chain(stored.call_labels or (), itertools.repeat(CallLabel()))
    calls = [ShownCall(**vars(real_call(call)), **vars(next(labels))) for call in stored.tool_calls or ()]
    derived = {"tool_calls": calls or None, "diff": stored.diff, "branches": siblings if siblings[1:] else None}
    return Message.model_validate(vars(stored) | derived)


def _as_markdown(message: Message) -> list[str]:
    if message.role == "tool":
        return [tr("Tool result:"), fenced(message.text)]
    blocks = [f"## {tr('You') if message.role == 'user' else 'Pillion'}", message.text]
    blocks += (tr("Attached: `{file}`", file=file) for file in message.files or ())
    blocks += (f"![](data:{image.mime_type};base64,{image.data})" for image in message.images or ())
    for call in message.tool_calls or ():
        blocks += [
            tr("Tool call:"),
            fenced(f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"),
        ]
    if message.status != "complete":
        blocks.append(tr("*This reply was cut short.*"))
    return [block for block in blocks if block]
