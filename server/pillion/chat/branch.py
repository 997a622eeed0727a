"""The end of one path through a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pillion.chat.messages import StoredMessage, context_block, without_note_tags
from pillion.core.footprint import NOTHING, Footprint
from pillion_protocol.chat import ContextItem
from pillion_protocol.dialog import Usage


@dataclass
class Branch:
    """The last summary and the messages after it. Only the holder of the conversation's lock changes one."""

    conversation_id: str
    host: str | None = None
    folder: str | None = None
    summarised: StoredMessage | None = None
    messages: list[StoredMessage] = field(default_factory=list)
    footprint: Footprint = field(default_factory=lambda: NOTHING)
    # Of the whole conversation.
    usage: Usage | None = None
    # Changes with every write, so it tells whether another process has been here.
    stamp: str | None = None

    @property
    def last(self) -> StoredMessage | None:
        return self.messages[-1] if self.messages else self.summarised

    @property
    def summary(self) -> str | None:
        return self.summarised.summary if self.summarised else None

    @property
    def opening(self) -> str | None:
        """What the model reads in place of the summarised messages."""
        if self.summarised is None:
            return None
        kept = map(context_block, self.summarised.summary_context or ())
        return without_note_tags("\n\n".join([f"A summary of our conversation so far:\n\n{self.summary}", *kept]))

    def latest_context(self, count: int | None = None) -> dict[str, ContextItem]:
        """By title, as it stood after the first `count` messages."""
        kept = self.summarised.summary_context if self.summarised else None
        lists = [kept, *(message.context for message in self.messages[:count])]
        return {item.title: item for items in lists for item in items or ()}

    def extend(self, messages: Sequence[StoredMessage]) -> None:
        self.messages += messages
        for message in messages:
            self.footprint |= message.memory

    def followed_by(self, message: StoredMessage) -> "Branch":
        """A copy, as it would be with one more message."""
        return replace(self, messages=[*self.messages, message], footprint=self.footprint | message.memory)

    def put(self, message: StoredMessage) -> None:
        """A new version of a message. One with a summary becomes the branch's start."""
        self.footprint |= message.memory
        if self.summarised and self.summarised.id == message.id:
            self.summarised = message
            return
        index = next(n for n in reversed(range(len(self.messages))) if self.messages[n].id == message.id)
        self.messages[index] = message
        if message.summary:
            self.summarised, self.messages = message, self.messages[index + 1 :]
