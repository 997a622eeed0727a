"""Work that may wait for a disk or a lock runs on a thread, never on the event loop."""

import asyncio
import contextlib
import contextvars
import functools
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
# Longer than a usual save takes. One that waits for another process must not hold up everything behind it.
_ORDER_SECONDS = 0.25


async def finish_in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """As `asyncio.to_thread`, for writes: a cancel takes effect only once the work has ended."""
    call = functools.partial(contextvars.copy_context().run, work, *args, **kwargs)
    return await finish(asyncio.get_running_loop().run_in_executor(None, call))


async def finish(running: asyncio.Future[T]) -> T:
    """Waits for it to end, and only then lets a cancel through."""
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        # Marks a failure as seen. The cancel is what the caller hears.
        running.exception()
        raise


class RequestOrder:
    """Lets a client send a save and, without waiting for the reply, a request that relies on it."""

    def __init__(self) -> None:
        self._entrance = asyncio.Lock()
        self._latest = asyncio.Event()
        self._latest.set()
        self._latest_until = 0.0
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @contextlib.asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """Requests pass in the order of their arrival, each once the work before it has ended or is overdue."""
        async with self._entrance:
            if not self._latest.is_set():
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(self._latest_until):
                        await self._latest.wait()
            yield

    async def run(self, work: Callable[..., T], *args: Any) -> T:
        """Two calls of one function never overtake each other, however long the first takes."""
        self._latest = ended = asyncio.Event()
        self._latest_until = asyncio.get_running_loop().time() + _ORDER_SECONDS
        try:
            async with self._queues[work.__qualname__]:
                return await finish_in_thread(work, *args)
        finally:
            ended.set()
