"""One reply of the model as it streams in."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable

from pillion.chat.messages import StoredMessage, new_id
from pillion.chat.relay import EventRelay
from pillion.core.errors import PillionError
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.threads import finish_in_thread
from pillion_protocol.chat import MessageStatus
from pillion_protocol.dialog import Delta, DialogEvent, DoneEvent, ToolCall, ToolCallEvent, Usage, WarningEvent

SILENCE_NOTICE_SECONDS = 20
# A killed process loses at most this much of what it had streamed.
_DRAFT_SECONDS = 1


class Reply:
    def __init__(self, profile: ModelProfile, relay: EventRelay) -> None:
        self._profile = profile
        self._relay = relay
        self._id = new_id()
        # As UTF-8, since thousands of small strings would take ten times the memory.
        self._text = bytearray()
        self._reasoning = bytearray()
        self._is_silent = True
        self._watcher: asyncio.Task[None] | None = None
        self.calls: list[ToolCall] = []
        self.done = DoneEvent()

    @property
    def size(self) -> int:
        return len(self._text) + len(self._reasoning)

    async def read(self, events: AsyncGenerator[DialogEvent], save_draft: Callable[[StoredMessage], None]) -> None:
        """`save_draft` is called on a thread."""
        relay, loop = self._relay, asyncio.get_running_loop()

        def start_watching() -> None:
            self._watcher = loop.create_task(self._watch(save_draft))

        timer = loop.call_later(_DRAFT_SECONDS, start_watching)
        try:
            async with contextlib.aclosing(events):
                async for event in events:
                    self._is_silent = False
                    if isinstance(event, Delta):
                        (self._text if event.type == "text" else self._reasoning).extend(event.text.encode())
                        if relay.delta(event):
                            await relay.drain()
                    elif isinstance(event, ToolCallEvent):
                        self.calls.append(ToolCall.model_validate(vars(event)))
                    elif isinstance(event, WarningEvent):
                        relay.warn(event.kind, event.message)
                    else:
                        self.done = event
        finally:
            timer.cancel()
            relay.flush()
            if self._watcher:
                self._watcher.cancel()
                await asyncio.wait([self._watcher])

    async def _watch(self, save_draft: Callable[[StoredMessage], None]) -> None:
        saved, waited = 0, _DRAFT_SECONDS
        while True:
            if self._is_silent and waited >= SILENCE_NOTICE_SECONDS:
                self._relay.warn("waiting", tr("Still waiting for {name}.", name=self._profile.provider))
            if self.size > saved:
                saved = self.size
                # The write of the whole reply reports whatever is wrong with the disk.
                with contextlib.suppress(PillionError):
                    await finish_in_thread(save_draft, self.as_message("cancelled").changed(is_draft=True))
            await asyncio.sleep(_DRAFT_SECONDS)
            waited += _DRAFT_SECONDS

    @property
    def usage(self) -> Usage | None:
        if (usage := self.done.usage) is None:
            return None
        window, used = self._profile.context_tokens or usage.context_tokens, usage.input_tokens + usage.output_tokens
        return usage.model_copy(update={"context_tokens": window, "used_tokens": used})

    def as_message(self, status: MessageStatus) -> StoredMessage:
        """Half of a reply has no calls, since none of them is run."""
        return StoredMessage(
            id=self._id,
            role="assistant",
            text=self._text.decode(),
            status=status,
            reasoning=self._reasoning.decode() or None,
            tool_calls=(self.calls or None) if status == "complete" else None,
            replay=self.done.replay,
            model=self._profile.model_id,
            usage=self.usage,
        )
