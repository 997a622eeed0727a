"""Server-sent events from raw bytes, as the HTML standard defines them."""

from codecs import BOM_UTF8

from pillion.core.errors import ProviderError
from pillion.core.language import tr

MAX_EVENT_BYTES = 32 * 1024 * 1024
# The event's name, empty if it has none, and its data.
SseEvent = tuple[bytes, bytes]


class SseParser:
    """Works on bytes: only CR and LF end a line there, and a character cut in two needs no care."""

    def __init__(self, limit: int = MAX_EVENT_BYTES) -> None:
        self._limit = limit
        self._unfinished: list[bytes] = []
        self._first_line = True
        self._after_cr = False
        self._name = b""
        self._data: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[SseEvent]:
        if self._after_cr and chunk:
            chunk, self._after_cr = chunk.removeprefix(b"\n"), False
        if not chunk:
            return []
        self._size += len(chunk)
        self._after_cr = chunk[-1] == 0x0D
        lines = chunk.splitlines()
        rest = None if self._after_cr or chunk[-1] == 0x0A else lines.pop()
        if lines and (self._unfinished or self._first_line):
            lines[0] = b"".join([*self._unfinished, lines[0]])
            if self._first_line:
                lines[0] = lines[0].removeprefix(BOM_UTF8)
            self._unfinished, self._first_line = [], False
        if rest:
            self._unfinished.append(rest)
        events = self._read(lines)
        if self._size > self._limit:
            raise ProviderError(tr("The provider sent an event too large to read."))
        return events

    def _read(self, lines: list[bytes]) -> list[SseEvent]:
        events = []
        for line in lines:
            if not line:
                if self._data:
                    events.append((self._name, b"\n".join(self._data)))
                self._name, self._data, self._size = b"", [], 0
                continue
            name, _, value = line.partition(b":")
            if name == b"data":
                self._data.append(value.removeprefix(b" "))
            elif name == b"event":
                self._name = value.removeprefix(b" ")
            elif name == b"error":
                # No field of the standard, but older llama.cpp servers report a failure so, and then say [DONE].
                self._name, self._data = name, [value]
        return events

    def close(self) -> list[SseEvent]:
        """The event that the stream ended in. Some servers leave out the last blank line; it may also be cut short."""
        self._after_cr = False
        return self.feed(b"\n\n")


class JsonLinesParser(SseParser):
    """Ollama's stream, where each line is an event."""

    def _read(self, lines: list[bytes]) -> list[SseEvent]:
        if lines:
            self._size = 0
        return [(b"", line) for line in lines if line.startswith(b"{")]
