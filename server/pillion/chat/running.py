"""A conversation runs one turn at a time, across processes too."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from pillion.core.errors import Busy, NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.core.threads import finish_in_thread

# Storing what was streamed may have to wait for another process, and a cancel does not wait with it.
_STOPPING_SECONDS = 0.25


def _still_answering() -> Busy:
    return Busy(tr("This conversation is still answering. Wait, or stop that turn first."))


class Hold:
    """This process's claim on a conversation."""

    def __init__(self, home: Home, conversation_id: str) -> None:
        self._home = home
        self._conversation_id = conversation_id
        self.task = asyncio.current_task()
        self.ended = asyncio.Event()
        # Unwound on a thread.
        self.exits = contextlib.ExitStack()
        # What the user has sent into the turn. None while there is no turn to take it.
        self.steering: list[str] | None = None

    def lock(self) -> None:
        """Keeps the other processes out. Call it on a thread, first of all."""
        # The id is the client's choice, and may be no file name.
        name = f"turn-{sha256(self._conversation_id)[:24]}"
        try:
            self.exits.enter_context(self._home.lock(name, wait=0))
        except Busy:
            raise _still_answering() from None


class RunningTurns:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._holds: dict[str, Hold] = {}

    def __contains__(self, conversation_id: object) -> bool:
        return conversation_id in self._holds

    def __len__(self) -> int:
        return len(self._holds)

    @contextlib.asynccontextmanager
    async def hold(self, conversation_id: str) -> AsyncIterator[Hold]:
        while other := self._holds.get(conversation_id):
            if other.steering is not None and not (other.task and other.task.cancelling()):
                raise _still_answering()
            await other.ended.wait()
        hold = self._holds[conversation_id] = Hold(self._home, conversation_id)
        try:
            yield hold
        finally:
            hold.steering = None
            try:
                await finish_in_thread(hold.exits.close)
            finally:
                del self._holds[conversation_id]
                hold.ended.set()

    def steer(self, conversation_id: str, text: str) -> None:
        hold = self._holds.get(conversation_id)
        if hold is None or hold.steering is None:
            raise NotFound(tr("No turn of this conversation is running here. Send the text as a message."))
        hold.steering.append(text)

    async def cancel(self, conversation_id: str) -> None:
        if (hold := self._holds.get(conversation_id)) and hold.task and hold.steering is not None:
            hold.task.cancel()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_STOPPING_SECONDS):
                    await hold.ended.wait()
