"""Cutting a byte stream into JSON-RPC messages: LSP's headers, or ACP's one message a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

MAX_FRAME_BYTES = 32 * 1024 * 1024
MAX_HEADER_BYTES = 8192

_HEADER_END = re.compile(rb"\r?\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"content-length[ \t]{0,8}:[ \t]{0,8}(\d{1,64})[ \t]{0,8}\r?\n", re.IGNORECASE)
_CONTENT_LENGTH_BYTES = 128
_ID_SEARCH_BYTES = 256
_LEADING_ID = re.compile(
    rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(?:(\d{1,18})\s*,|"([\w-]+)")'
)


@dataclass(frozen=True)
class BadFrame:
    """Bytes that were skipped. `request_id` is known when an oversized message began with its id."""

    cause: str
    too_large: bool = False
    request_id: int | str | None = None


class Framing(Protocol):
    def feed(self, data: bytes) -> Iterator[bytes | BadFrame]: ...

    def wrap(self, body: bytes) -> bytes: ...


def _oversized(start: bytes | bytearray, limit: int) -> BadFrame:
    found = _LEADING_ID.match(start[:_ID_SEARCH_BYTES])
    request_id = found and (int(found[1]) if found[1] else found[2].decode())
    return BadFrame(f"The message is larger than the limit of {limit / 2**20:g} MiB.", True, request_id)


class HeaderFraming:
    def __init__(self, limit: int = MAX_FRAME_BYTES) -> None:
        self._limit = limit
        self._buffer = bytearray()
        self._body_length: int | None = None
        self._lost = False
        self._refused_unseen = False

    def wrap(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def feed(self, data: bytes) -> Iterator[bytes | BadFrame]:
        # Many clients write the header by itself, and would wait for ever for a reply with their id.
        if self._refused_unseen and (refusal := _oversized(data, self._limit)).request_id is not None:
            yield refusal
        self._refused_unseen = False
        self._buffer += data
        while self._buffer or self._body_length == 0:
            if self._lost and not self._find_next_header():
                return
            frame: bytes | BadFrame | None = self._read_header() if self._body_length is None else None
            if frame is None and self._body_length is not None:
                frame = self._read_body(self._body_length)
            if frame is None:
                return
            yield frame

    def _read_header(self) -> BadFrame | None:
        end = _HEADER_END.search(self._buffer, 0, MAX_HEADER_BYTES)
        if end is None:
            if len(self._buffer) < MAX_HEADER_BYTES:
                return None
            return self._skip(1, BadFrame("The message does not start with a Content-Length header."))
        # The last one counts, since leftovers of a broken message may come before it.
        lengths = _CONTENT_LENGTH.findall(self._buffer, 0, end.end())
        if not lengths:
            return self._skip(end.end(), BadFrame("The Content-Length header is missing or is not a number."))
        self._body_length = int(lengths[-1])
        del self._buffer[: end.end()]
        return None

    def _read_body(self, length: int) -> bytes | BadFrame | None:
        if length > self._limit:
            self._refused_unseen = not self._buffer
            # The stated length may be false, so look for the next header instead of counting the body off.
            return self._skip(0, _oversized(self._buffer, self._limit))
        if len(self._buffer) < length:
            return None
        body = bytes(self._buffer[:length])
        del self._buffer[:length]
        self._body_length = None
        return body

    def _skip(self, count: int, frame: BadFrame) -> BadFrame:
        del self._buffer[:count]
        self._body_length, self._lost = None, True
        return frame

    def _find_next_header(self) -> bool:
        """JSON holds no raw line break inside a string, so a header that ends its line is a real one."""
        found = _CONTENT_LENGTH.search(self._buffer)
        del self._buffer[: found.start() if found else -_CONTENT_LENGTH_BYTES]
        self._lost = found is None
        return not self._lost


class LineFraming:
    def __init__(self, limit: int = MAX_FRAME_BYTES) -> None:
        self._limit = limit
        self._line = bytearray()
        self._skipping = False

    def wrap(self, body: bytes) -> bytes:
        return body + b"\n"

    def feed(self, data: bytes) -> Iterator[bytes | BadFrame]:
        pieces = data.split(b"\n")
        for number, piece in enumerate(pieces, 1):
            if not self._skipping:
                self._line += piece
            if len(self._line) > self._limit:
                yield _oversized(self._line, self._limit)
                self._line, self._skipping = bytearray(), True
            if number < len(pieces):
                line, self._line, self._skipping = self._line, bytearray(), False
                if line.strip():
                    yield bytes(line)
