"""Bounds one message from a server. The SDK does that for SSE alone, and would keep an endless line or body whole."""

from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx2

from pillion.core.errors import TooLarge
from pillion.core.language import tr

MAX_MESSAGE_BYTES = 64 * 1024 * 1024


def overflow() -> TooLarge:
    size = MAX_MESSAGE_BYTES >> 20
    return TooLarge(tr("it sent a message of over {size} MiB", size=size))


class BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, overflowed: Callable[[TooLarge], None]) -> None:
        self._stream = stream
        self._overflowed = overflowed

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                self._overflowed(failure := overflow())
                raise failure
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
