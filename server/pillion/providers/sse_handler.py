"""Streams one reply from a provider, for the sidecar and the backend alike."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator

import httpx
from pydantic_core import to_json

from pillion.core.errors import MalformedEvent, ProviderError, RetryableError, StreamInterrupted
from pillion.core.language import tr
from pillion.providers import failures
from pillion.providers.config import Provider
from pillion.providers.connections import Connections
from pillion.providers.dialects import dialect_for
from pillion.providers.dialects.base import Dialect
from pillion.providers.sse import SseParser
from pillion_protocol.dialog import Delta, DialogEvent, DialogRequest, WarningEvent

RETRY_DELAYS = (0.25, 1.0, 3.0)
MAX_RETRY_AFTER_SECONDS = 60
# How long to wait for usage after the finish reason, and for the body's end after the last signal.
_AFTER_FINISH_SECONDS, _AFTER_CLOSE_SECONDS = 3.0, 0.1
_DIAGNOSIS_BYTES = 16 * 1024

log = logging.getLogger(__name__)


class SseHandler:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    async def stream(self, provider: Provider, request: DialogRequest, system: str) -> AsyncGenerator[DialogEvent]:
        """Deltas and warnings, then tool calls, then `done`. Raises ProviderError. Closing it ends the request."""
        dialect = dialect_for(provider)
        body = to_json(dialect.encode(provider, request, system))
        headers = {"accept": "text/event-stream", **dialect.headers(provider)}
        for attempt, delay in enumerate((*RETRY_DELAYS, None), 1):
            has_output = False
            try:
                response = await self._open(provider, dialect.endpoint, headers, body)
                try:
                    async for events in _Reply(dialect(provider)).read(response.aiter_bytes()):
                        for event in events:
                            has_output = has_output or isinstance(event, Delta)
                            yield event
                    return
                finally:
                    await response.aclose()
            except httpx.TimeoutException:
                raise (StreamInterrupted if has_output else ProviderError)(failures.stalled(provider)) from None
            except (RetryableError, httpx.RequestError) as error:
                # A second reply joined to half of the first would read as one.
                if has_output:
                    raise StreamInterrupted(failures.cut_off(provider)) from None
                fault = error if isinstance(error, RetryableError) else RetryableError(failures.cut_off(provider))
                wait = _wait_before_retry(fault, delay)
            log.info("Attempt %d failed; retrying in %g s", attempt, wait)
            progress = f"{attempt}/{len(RETRY_DELAYS)}"
            notice = tr("Retrying in {wait:.2g} s ({progress}).", wait=wait, progress=progress)
            yield WarningEvent(kind="retry", message=f"{fault} {notice}")
            await asyncio.sleep(wait)

    async def _open(self, provider: Provider, endpoint: str, headers: dict[str, str], body: bytes) -> httpx.Response:
        try:
            response = await self._connections.send(provider, "POST", endpoint, headers, body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            raise failures.unreachable(provider, error) from None
        if response.is_success:
            return response
        start = b""
        try:
            with contextlib.suppress(httpx.RequestError):
                async for chunk in response.aiter_bytes():
                    if len(start := start + chunk) > _DIAGNOSIS_BYTES:
                        break
        finally:
            await response.aclose()
        raise failures.status_failure(provider, response.status_code, start, response.headers.get("retry-after"))


def _wait_before_retry(fault: RetryableError, delay: float | None) -> float:
    """Raises the fault, as final, when the retries are used up or the wait is too long to sit through."""
    if delay is None:
        raise ProviderError(str(fault)) from None
    wait = delay if fault.retry_after is None else fault.retry_after
    if wait > MAX_RETRY_AFTER_SECONDS:
        raise ProviderError(tr("{fault} Try again in {wait:.0f} s.", fault=fault, wait=wait)) from None
    return wait


class _Reply:
    """The body of one 200 reply."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._parser = SseParser()
        # The body so far, kept until an event shows that it is a stream at all.
        self._start: bytes | None = b""
        self._deadline: float | None = None

    async def read(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[list[DialogEvent]]:
        dialect = self._dialect
        while (
            chunk := await (self._next_trailing_chunk(chunks) if dialect.stop_reason else anext(chunks, None))
        ) is not None:
            events = self._parser.feed(chunk)
            if self._start is not None:
                self._start = None if events else (self._start + chunk)[:_DIAGNOSIS_BYTES]
            for name, data in events:
                if not dialect.closed:
                    self._deadline = None
                    yield dialect.decode(name, data)
        for name, data in () if dialect.closed else self._parser.close():
            self._start = None
            with contextlib.suppress(MalformedEvent):
                yield dialect.decode(name, data)
        if dialect.stop_reason:
            yield dialect.finish()
        elif self._start and self._start.strip() and not self._start.lstrip().startswith((b":", b"event", b"retry")):
            raise failures.not_a_stream(dialect.provider, self._start)
        else:
            raise RetryableError(failures.cut_off(dialect.provider))

    async def _next_trailing_chunk(self, chunks: AsyncIterator[bytes]) -> bytes | None:
        """The reply is whole already. Reading to its end keeps the connection for the next turn."""
        if self._deadline is None:
            patience = _AFTER_CLOSE_SECONDS if self._dialect.closed else _AFTER_FINISH_SECONDS
            self._deadline = asyncio.get_running_loop().time() + patience
        with contextlib.suppress(TimeoutError, httpx.RequestError):
            async with asyncio.timeout_at(self._deadline):
                return await anext(chunks, None)
        return None
