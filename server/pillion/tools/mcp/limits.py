"""Bounds one message from a server. The SDK does that for SSE alone, and would keep an endless line or body whole."""

import codecs
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from encodings import utf_8
from typing import Any

import httpx2

from pillion.core.errors import TooLarge
from pillion.core.language import tr

MAX_MESSAGE_BYTES = 64 * 1024 * 1024
# The decoder is the one part of its stdio reader that the SDK lets a caller choose.
BOUNDED_LINES = "pillion_bounded_lines"
# The SDK makes the decoder in a task of its own, and takes its failure for the end of the output.
on_overflow: ContextVar[Callable[[TooLarge], None]] = ContextVar("on_overflow")


def _overflow() -> TooLarge:
    size = MAX_MESSAGE_BYTES >> 20
    return TooLarge(tr("it sent a message of over {size} MiB", size=size))


class _BoundedLines(utf_8.IncrementalDecoder):
    _line_bytes = 0

    def decode(self, data: Any, final: bool = False) -> str:
        end = data.rfind(b"\n")
        self._line_bytes = len(data) + (self._line_bytes if end < 0 else -end)
        if self._line_bytes > MAX_MESSAGE_BYTES:
            on_overflow.get()(failure := _overflow())
            raise failure
        return super().decode(data, final)


_CODEC = codecs.CodecInfo(codecs.utf_8_encode, utf_8.decode, incrementaldecoder=_BoundedLines, name=BOUNDED_LINES)
codecs.register({BOUNDED_LINES: _CODEC}.get)


class BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, overflowed: Callable[[TooLarge], None]) -> None:
        self._stream = stream
        self._overflowed = overflowed

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                self._overflowed(failure := _overflow())
                raise failure
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
