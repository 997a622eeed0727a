"""Streams one reply from a provider, for the sidecar and the backend alike."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator
from dataclasses import replace

import httpx
from pydantic_core import to_json

from pillion.core.errors import ProviderError, RetryableError, StreamInterrupted
from pillion.core.language import tr
from pillion.providers import failures
from pillion.providers.connections import Connections
from pillion.providers.dialects import dialect_for
from pillion.providers.dialects.base import Dialect
from pillion.providers.lessons import Refusal, lesson_from
from pillion.providers.prices import cost_of
from pillion.providers.profiles import ReadyProvider
from pillion.providers.sse_reply import DIAGNOSIS_BYTES, SseReply, TextReader
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogEvent, DialogRequest, DoneEvent, WarningEvent

RETRY_DELAYS = (0.25, 1.0, 3.0)
MAX_RETRY_AFTER_SECONDS = 60
_MAX_LESSONS = 8

log = logging.getLogger(__name__)


class SseHandler:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def stream(self, provider: ReadyProvider, request: DialogRequest, system: str) -> AsyncGenerator[DialogEvent]:
        """Deltas and warnings, then tool calls, then `done`. Raises ProviderError. Closing it ends the request."""
        return _Exchange(self._connections, provider, request, system).run()


class _Exchange:
    """The requests that one reply takes: after a passing fault, a refusal that teaches something, or a pause."""

    def __init__(self, connections: Connections, provider: ReadyProvider, request: DialogRequest, system: str) -> None:
        self._connections = connections
        self._provider = provider
        self._request = request
        self._system = system
        self._profile = provider.known.profile
        self._lessons: list[Json] = []
        # Lessons are guesses from a server's words, so they are kept only once it has accepted the request.
        self._unproven: Json = {}
        self._start_over()

    def _start_over(self) -> None:
        provider = self._provider.speaking(self._profile)
        self._dialect: Dialect = dialect_for(provider)(provider, self._profile, self._request, self._system)
        self._text = TextReader(self._dialect)

    async def run(self) -> AsyncGenerator[DialogEvent]:
        retries = 0
        while True:
            try:
                async with self._surroundings(), contextlib.aclosing(await self._open()) as response:
                    async for events in SseReply(self._dialect, self._text).read(response.aiter_bytes()):
                        for event in events:
                            yield event
                if not self._dialect.resume():
                    break
            except (ProviderError, httpx.RequestError) as error:
                for event in self._text.rest():
                    yield event
                fault = self._passing_fault(error)
                wait = _wait_before_retry(fault, retries)
                retries += 1
                log.info("Attempt %d failed; retrying in %g s", retries, wait)
                notice = tr(
                    "Retrying in {wait:.2g} s ({progress}).", wait=wait, progress=f"{retries}/{len(RETRY_DELAYS)}"
                )
                yield WarningEvent(kind="retry", message=f"{fault} {notice}")
                await asyncio.sleep(wait)
                self._start_over()
        if lesson := self._dialect.lesson():
            await self._learn(lesson)
        for event in self._text.finish(self._dialect):
            if isinstance(event, DoneEvent) and event.usage:
                event.usage.cost = await cost_of(self._provider, event.usage, self._dialect.cache_written)
            yield event

    def _surroundings(self) -> contextlib.AbstractAsyncContextManager[None]:
        around = self._provider.around_request
        return around(self._dialect.encode()) if around else contextlib.nullcontext()

    def _passing_fault(self, error: Exception) -> RetryableError:
        """Raises any other."""
        provider, has_output = self._dialect.provider, self._text.has_output
        if isinstance(error, httpx.TimeoutException):
            raise (StreamInterrupted if has_output else ProviderError)(failures.stalled(provider)) from None
        if not isinstance(error, RetryableError | httpx.RequestError):
            raise error
        # A second reply joined to half of the first would read as one.
        if has_output:
            raise StreamInterrupted(failures.cut_off(provider)) from None
        return error if isinstance(error, RetryableError) else RetryableError(failures.cut_off(provider))

    async def _open(self) -> httpx.Response:
        while True:
            body = self._dialect.encode()
            response = await self._post(body)
            if response.is_success:
                break
            words = await _start_of(response)
            refusal = Refusal(response.status_code, words.decode(errors="replace").lower(), body)
            if self._text.has_output or not await self._take_lesson(refusal):
                raise self._dialect.failure(response.status_code, words, response.headers.get("retry-after"))
        if self._unproven:
            try:
                await self._learn(self._unproven)
            except BaseException:
                await response.aclose()
                raise
            self._unproven = {}
        return response

    async def _post(self, body: Json) -> httpx.Response:
        dialect, provider = self._dialect, self._dialect.provider
        headers = {"accept": "text/event-stream", **dialect.headers(provider)}
        try:
            return await self._connections.send(provider, "POST", dialect.endpoint, headers, to_json(body))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            raise failures.unreachable(provider, error) from None

    async def _take_lesson(self, refusal: Refusal) -> bool:
        """Whether there is now another request to try."""
        lesson = lesson_from(refusal, self._provider, self._profile)
        if not lesson or lesson in self._lessons or len(self._lessons) == _MAX_LESSONS:
            return False
        self._lessons.append(lesson)
        self._profile = replace(self._profile, **lesson)
        self._start_over()
        log.info("The provider refused a request; changing %s", ", ".join(lesson))
        # This one is no guess, and must not cost a second refusal if the next request fails for another reason.
        if "api" in lesson:
            await self._learn(lesson)
            return True
        self._unproven |= lesson
        return self._dialect.encode() != refusal.sent or await self._take_lesson(refusal)

    async def _learn(self, facts: Json) -> None:
        if "quirks" in facts:
            # That one is true of a conversation, not of the model.
            facts = {**facts, "quirks": [quirk for quirk in facts["quirks"] if quirk != "no_old_reasoning"]}
        await asyncio.to_thread(self._provider.known.learn, facts)


async def _start_of(response: httpx.Response) -> bytes:
    start = b""
    try:
        with contextlib.suppress(httpx.RequestError):
            async for chunk in response.aiter_bytes():
                if len(start := start + chunk) > DIAGNOSIS_BYTES:
                    break
    finally:
        await response.aclose()
    return start


def _wait_before_retry(fault: RetryableError, retries: int) -> float:
    """Raises the fault, as final, when the retries are used up or the wait is too long to sit through."""
    if retries == len(RETRY_DELAYS):
        raise ProviderError(str(fault)) from None
    wait = RETRY_DELAYS[retries] if fault.retry_after is None else fault.retry_after
    if wait > MAX_RETRY_AFTER_SECONDS:
        raise ProviderError(tr("{fault} Try again in {wait:.0f} s.", fault=fault, wait=wait)) from None
    return wait
