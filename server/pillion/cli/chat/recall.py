"""What Up and Ctrl-R recall. Earlier runs' lines come from the folder's conversations, and so are erased with them."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Iterable

from prompt_toolkit.history import History

from pillion.cli.chat.conversation import Chat
from pillion_client import SidecarError
from pillion_protocol.chat import ConversationParams
from pillion_protocol.conversations import ListConversationsParams

_CONVERSATIONS, _ENOUGH_LINES = 30, 200


class Recall(History):
    def __init__(self, chat: Chat) -> None:
        super().__init__()
        self._chat = chat
        # Each with its conversation's id, the newest first.
        self._lines: list[tuple[str, str]] = []
        self.reading = asyncio.create_task(self._read())

    async def _read(self) -> None:
        sidecar = self._chat.sidecar
        here = ListConversationsParams(folder=str(self._chat.folder), limit=_CONVERSATIONS)
        with contextlib.suppress(SidecarError):
            for summary in (await sidecar.list_conversations(here)).conversations:
                key = summary.conversation_id
                messages = (await sidecar.get_conversation(ConversationParams(conversation_id=key))).messages
                self._lines += [(key, each.text) for each in reversed(messages) if each.role == "user" and each.text]
                if len(self._lines) >= _ENOUGH_LINES:
                    return

    def add(self, line: str) -> None:
        self._lines.insert(0, (self._chat.id, line))

    def forget(self, conversation_id: str) -> None:
        self._lines = [line for line in self._lines if line[0] != conversation_id]

    async def load(self) -> AsyncGenerator[str]:
        shown = dict.fromkeys(self.load_history_strings())
        for line in shown:
            yield line
        await asyncio.wait([self.reading])
        for line in self.load_history_strings():
            if line not in shown:
                yield line

    def load_history_strings(self) -> Iterable[str]:
        return dict.fromkeys(line for _, line in self._lines)

    def store_string(self, string: str) -> None:
        """The prompt reports answers to questions too, so the chat calls `add` for what is worth recalling."""
