"""The body of one 200 reply, from bytes to dialog events."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

import httpx

from pillion.core.errors import MalformedEvent, ProviderError, RetryableError, StreamInterrupted
from pillion.providers import failures
from pillion.providers.dialects.base import Dialect
from pillion.providers.silence import keep_alive_seconds
from pillion.providers.think_tags import ThinkTags
from pillion.providers.written_calls import WrittenCalls
from pillion_protocol.dialog import Delta, DialogEvent, ToolCallEvent

DIAGNOSIS_BYTES = 16 * 1024
# How long to wait for usage after the finish reason, and for the body's end after the last signal.
_AFTER_FINISH_SECONDS, _AFTER_CLOSE_SECONDS = 3.0, 0.1


class TextReader:
    """Takes out of a reply's text what the model meant as something else. A backend has done so already."""

    def __init__(self, dialect: Dialect) -> None:
        is_raw, tools = dialect.provider.kind != "backend", dialect.request.tools
        self._thoughts = ThinkTags() if is_raw else None
        self._calls = WrittenCalls(tools) if is_raw and tools else None
        self.has_output = False

    def read(self, events: list[DialogEvent]) -> list[DialogEvent]:
        passed: list[DialogEvent] = []
        for event in events:
            self.has_output = self.has_output or isinstance(event, Delta)
            if self._thoughts and isinstance(event, Delta) and event.type == "text":
                passed += self._without_calls(self._thoughts.feed(event))
            else:
                passed.append(event)
        return passed

    def _without_calls(self, deltas: list[Delta]) -> list[Delta]:
        if not (calls := self._calls):
            return deltas
        return [kept for delta in deltas for kept in (calls.feed(delta) if delta.type == "text" else [delta])]

    def rest(self, *, may_call: bool = False) -> list[DialogEvent]:
        """What was held back."""
        events: list[DialogEvent] = [*self._without_calls(self._thoughts.flush())] if self._thoughts else []
        if self._calls:
            events += self._calls.finish() if may_call else self._calls.flush()
        return events

    def finish(self, dialect: Dialect) -> list[DialogEvent]:
        ending = dialect.finish()
        has_calls = any(isinstance(event, ToolCallEvent) for event in ending)
        return [*self.rest(may_call=dialect.stop_reason == "end" and not has_calls), *ending]


class SseReply:
    def __init__(self, dialect: Dialect, text: TextReader) -> None:
        self._dialect = dialect
        self._text = text
        self._parser = dialect.parser()
        # The body so far, kept until an event shows that it is a stream at all.
        self._start: bytes | None = b""
        self._deadline: float | None = None
        self._idle_since: float | None = None

    async def read(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[list[DialogEvent]]:
        """Returns when the reply is whole."""
        dialect = self._dialect
        while (
            chunk := await (self._next_trailing_chunk(chunks) if dialect.stop_reason else anext(chunks, None))
        ) is not None:
            events, keep_alives = self._parser.feed(chunk), dialect.keep_alives
            if self._start is not None:
                self._start = None if events else (self._start + chunk)[:DIAGNOSIS_BYTES]
            decoded: list[DialogEvent] = []
            try:
                for name, data in events:
                    if not dialect.closed:
                        self._deadline = None
                        decoded += dialect.decode(name, data)
            except ProviderError:
                # The text before a fault is kept.
                yield self._text.read(decoded + dialect.take_delta())
                raise
            yield self._text.read(decoded + dialect.take_delta())
            self._watch(is_idle=len(events) == dialect.keep_alives - keep_alives)
        for name, data in () if dialect.closed else self._parser.close():
            self._start = None
            with contextlib.suppress(MalformedEvent):
                yield self._text.read(dialect.decode(name, data) + dialect.take_delta())
        if dialect.stop_reason:
            return
        if self._start and self._start.strip() and not self._start.lstrip().startswith((b":", b"event", b"retry")):
            raise failures.not_a_stream(dialect.provider, self._start)
        raise RetryableError(failures.cut_off(dialect.provider))

    def _watch(self, *, is_idle: bool) -> None:
        provider = self._dialect.provider
        if not is_idle:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
        elif time.monotonic() - self._idle_since > keep_alive_seconds(provider):
            raise (StreamInterrupted if self._text.has_output else ProviderError)(failures.only_keep_alives(provider))

    async def _next_trailing_chunk(self, chunks: AsyncIterator[bytes]) -> bytes | None:
        """The reply is whole already. Reading to its end keeps the connection for the next turn."""
        if self._deadline is None:
            patience = _AFTER_CLOSE_SECONDS if self._dialect.closed else _AFTER_FINISH_SECONDS
            self._deadline = asyncio.get_running_loop().time() + patience
        with contextlib.suppress(TimeoutError, httpx.RequestError):
            async with asyncio.timeout_at(self._deadline):
                return await anext(chunks, None)
        return None
