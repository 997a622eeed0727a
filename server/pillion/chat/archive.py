"""Stored conversations as people read them: listed, searched, shown whole and exported."""

import itertools
import json
from collections import defaultdict
from collections.abc import Container, Mapping

from pillion.chat.messages import CallLabel, StoredMessage, as_run
from pillion.chat.search import Query, index_some
from pillion.chat.store import ConversationStore, no_conversation
from pillion.core.language import tr
from pillion.core.text import fenced
from pillion.tools.indirect import real_call
from pillion_protocol.conversations import Conversation, ConversationSummary, ListConversationsParams, Message
from pillion_protocol.dialog import Usage
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.tools import ShownCall

RECENT_MESSAGES = 20
_RESULTS_WITH_PASSAGES = 50


class Archive:
    """One host's conversations. Call it on a thread."""

    def __init__(self, store: ConversationStore, host: str | None, running: Container[str] = ()) -> None:
        self._store = store
        self._host = host
        self._running = running

    def find(self, params: ListConversationsParams) -> list[ConversationSummary]:
        """Newest first. A conversation matches when each term of the query is in its messages, or all in its title."""
        database, query = self._store.database, Query(params.query or "")
        conditions, values = query.conditions()
        while query.expressions and index_some(database):
            pass
        rows = database.rows(
            f"""SELECT rowid, id, title, updated_at, folder,
            (SELECT json_extract(body, '$.failure') IS NOT NULL FROM messages WHERE id = head) FROM conversations c
            WHERE host IS ? AND (? IS NULL OR folder = ?) AND (1{conditions} OR instr(lower(title), lower(?)))
            ORDER BY updated_at DESC, rowid DESC LIMIT ? OFFSET ?""",
            *(self._host, params.folder, params.folder, *values, (params.query or "").strip()),
            *(min(params.limit or -1, 2**31), min(params.offset, 2**31)),
        )
        found = [
            ConversationSummary(conversation_id=i, title=t, updated_at=at, folder=f, failed=failed or None)
            for _, i, t, at, f, failed in rows
        ]
        for row, summary in zip(rows[:_RESULTS_WITH_PASSAGES], found, strict=False):
            summary.message_id, summary.passage = query.hit(database, row[0]) or (None, None)
        return found

    def get(self, conversation_id: str) -> Conversation:
        """The branch in use, from its first message."""
        query = "SELECT title, updated_at, folder, head FROM conversations WHERE id = ? AND host IS ?"
        if not (found := self._store.database.rows(query, conversation_id, self._host)):
            raise no_conversation(conversation_id)
        title, updated_at, folder, head = found[0]
        children: defaultdict[str | None, list[str]] = defaultdict(list)
        for child, parent in self._store.parents(conversation_id).items():
            children[parent].append(child)
        model: str | None = None
        usage, is_summarised = self._store.usage_of(conversation_id), False
        messages, results = [], dict[str | None, StoredMessage]()
        for stored in self._store.ancestry(conversation_id, head):
            # The client has the events of a reply that is streaming in this process.
            if not (stored.is_draft and stored.id == head and conversation_id in self._running):
                messages.append(_shown(stored, children[stored.parent_id], results))
            is_summarised |= bool(stored.summary)
            if usage and stored.usage and usage.context_tokens is usage.used_tokens is None:
                usage.context_tokens = stored.usage.context_tokens
                usage.used_tokens = None if is_summarised else stored.usage.used_tokens
            model = model or stored.same_model
            results[stored.tool_call_id] = stored
        return Conversation(
            conversation_id=conversation_id,
            title=title,
            updated_at=updated_at,
            folder=folder,
            messages=_with_turn_usage(messages[::-1]),
            usage=usage,
            model=model,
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


def _shown(stored: StoredMessage, siblings: list[str], results: Mapping[str | None, StoredMessage]) -> Message:
    calls, labels = [], itertools.chain(stored.call_labels or (), itertools.repeat(CallLabel()))
    for call, label in zip(map(real_call, stored.tool_calls or ()), labels, strict=False):
        if (result := results.get(call.id)) and result.edited_label:
            call, label = as_run(call, result.edited_arguments), result.edited_label
        calls.append(ShownCall(**vars(call), **vars(label)))
    derived = {"tool_calls": calls or None, "diff": stored.diff, "branches": siblings if siblings[1:] else None}
    return Message.model_validate(vars(stored) | derived)


def _with_turn_usage(messages: list[Message]) -> list[Message]:
    opener = None
    for message in messages:
        if message.role == "user" and not message.steering:
            opener = message
        elif opener and message.usage:
            opener.turn_usage = Usage.total([opener.turn_usage, message.usage])
    return messages


def _as_markdown(message: Message) -> list[str]:
    if message.role == "tool":
        return [tr("Tool result:"), fenced(message.text)]
    blocks = [f"## {tr('You') if message.role == 'user' else 'Pillion'}", _closed(message.text)]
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


def _closed(markdown: str) -> str:
    """A reply that stops inside a code block or an HTML comment would swallow all that follows it."""
    from markdown_it import MarkdownIt

    last = MarkdownIt().parse(f"{markdown}\n\n# .")[-1]
    if last.type == "fence":
        return f"{markdown.rstrip()}\n{last.markup}"
    return fenced(markdown) if last.type == "html_block" else markdown
