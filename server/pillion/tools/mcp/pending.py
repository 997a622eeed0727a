"""The requests that a server is working on. Their time limit rests while it waits for the person."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from contextvars import ContextVar
from dataclasses import dataclass, field

from pillion.tools.mcp.elicitation import Asker
from pillion_protocol.base import Json


@dataclass(eq=False)
class _Request:
    asker: Asker
    limit: asyncio.Timeout
    questions: set[asyncio.Task[Json]] = field(default_factory=set)


# The newer protocol puts its question in the result, so it is heard within the request. The older one does not say
# which request a question belongs to.
_own: ContextVar[_Request | None] = ContextVar("own", default=None)


class Pending:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._requests: list[_Request] = []

    @contextlib.asynccontextmanager
    async def request(self, asker: Asker) -> AsyncIterator[None]:
        """Raises TimeoutError. A question is withdrawn when its request ends."""
        async with asyncio.timeout(None if self._is_asking() else self._seconds) as limit:
            self._requests.append(request := _Request(asker, limit))
            token = _own.set(request)
            try:
                yield
            finally:
                _own.reset(token)
                self._requests.remove(request)
                for question in request.questions:
                    question.cancel()

    async def answer(self, question: Json) -> Json:
        """A server that nobody is calling gets no answer."""
        if not self._requests:
            return {"action": "cancel"}
        own = _own.get()
        request = own if own in self._requests and own else min(self._requests, key=lambda each: len(each.questions))
        request.questions.add(asking := asyncio.create_task(request.asker.answer(question)))
        self._reschedule()
        try:
            await asyncio.wait([asking])
            return {"action": "cancel"} if asking.cancelled() else asking.result()
        finally:
            asking.cancel()
            request.questions.discard(asking)
            self._reschedule()

    def _is_asking(self) -> bool:
        return any(request.questions for request in self._requests)

    def _reschedule(self) -> None:
        """For all requests, since many servers work on one at a time."""
        deadline = None if self._is_asking() else asyncio.get_running_loop().time() + self._seconds
        for request in self._requests:
            if not request.limit.expired():
                request.limit.reschedule(deadline)
