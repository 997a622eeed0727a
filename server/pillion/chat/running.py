"""A conversation runs one turn at a time, across processes too."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from pillion.core.errors import Busy
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import sha256


class RunningTurns:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._tasks: dict[str, asyncio.Task[Any] | None] = {}

    @contextlib.contextmanager
    def hold(self, conversation_id: str) -> Iterator[None]:
        # The id is the client's choice, and may be no file name.
        name = f"turn-{sha256(conversation_id)[:24]}"
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(self._home.lock(name, wait=0))
            except Busy:
                raise Busy(tr("This conversation is still answering. Wait, or stop that turn first.")) from None
            self._tasks[conversation_id] = asyncio.current_task()
            held.callback(self._tasks.pop, conversation_id)
            yield

    async def cancel(self, conversation_id: str) -> None:
        """Returns once the conversation is free again."""
        if task := self._tasks.get(conversation_id):
            task.cancel()
            await asyncio.wait([task])
