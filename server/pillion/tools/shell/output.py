"""A command's output: shown as it comes, and kept for the model. Both pass the guard."""

import asyncio
import codecs
import re
from collections.abc import Callable

from pillion.core.guard import Redactor, redact
from pillion.core.text import as_last_drawn

# Of longer output, this much of the start is kept, and as much of the end.
KEPT_BYTES = 4 * 1024 * 1024
# A client is shown this much whole, and then the latest lines alone.
_SHOWN_WHOLE_BYTES, _LATEST_BYTES = 1024 * 1024, 4000
_TICK_SECONDS, _IDLE_SECONDS = 0.05, 0.5
# Colours, cursor moves and titles, and the control characters that no text has.
_TERMINAL_CODES = re.compile(
    r"\x1b(?:\[[0-?]{0,99}[ -/]?[@-~]|\][^\x07\x1b\n]{0,999}(?:\x07|\x1b\\)|\(B)|[\x01-\x08\x0b\x0c\x0e-\x1f]"
)


def _cleaned(text: str) -> str:
    return _TERMINAL_CODES.sub("", text).replace("\0", "\n")


def for_model(data: bytes) -> str:
    return redact(as_last_drawn(_cleaned(data.decode(errors="replace"))))


def _from_a_line_start(data: bytes | bytearray, size: int) -> bytes:
    """The end, without the piece of a line: the guard cannot know half a secret."""
    return bytes(data[-size:].partition(b"\n")[2] or data[-size:].partition(b" ")[2])


class KeptOutput:
    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._length = 0

    def add(self, data: bytes) -> None:
        self._length += len(data)
        room = KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-KEPT_BYTES]

    def take(self, *, whole_lines: bool = False) -> bytes:
        """All since the last call."""
        data = bytes(self._head + self._tail)
        if self._length > len(data):
            head, tail = data[: self._head.rfind(b"\n") + 1 or KEPT_BYTES], _from_a_line_start(data, KEPT_BYTES)
            data = head + f"[{self._length - len(head) - len(tail):,} bytes were not kept.]\n".encode() + tail
        self._head, self._tail, self._length = bytearray(), bytearray(), 0
        # A key is always judged whole.
        cut = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 if whole_lines else len(data)
        if whole_lines and (opening := data.rfind(b"-----BEGIN")) > data.rfind(b"-----END"):
            cut = opening if len(data) - opening < 20_000 else cut
        self.add(data[cut:])
        return data[:cut]


class LiveOutput:
    """Gathers what arrives together, so that a flood of output is no flood of events."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._waiting = bytearray()
        self._room = _SHOWN_WHOLE_BYTES
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._redactor = Redactor()
        self._timer: asyncio.TimerHandle | None = None
        self._is_closed = False

    def add(self, data: bytes) -> None:
        if self._is_closed:
            return
        if not self._waiting:
            self._later(_TICK_SECONDS, self._tick)
        self._waiting += data
        del self._waiting[: -(self._room + 2 * _LATEST_BYTES)]

    def _later(self, seconds: float, work: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, work)

    def _tick(self) -> None:
        data, self._waiting = bytes(self._waiting), bytearray()
        if len(data) > self._room + _LATEST_BYTES:
            data, self._room = b"\n[...]\n" + _from_a_line_start(data, _LATEST_BYTES), 0
        self._room = max(0, self._room - len(data))
        self._send(self._redactor.feed(_cleaned(self._decoder.decode(data))))
        # A prompt, or a row of dots, has no line end to wait for.
        self._later(_IDLE_SECONDS, lambda: self._send(self._redactor.flush()))

    def _send(self, text: str) -> None:
        if text:
            self._show(text)

    def close(self) -> None:
        if self._timer and not self._is_closed:
            self._tick()
            self._timer.cancel()
            self._send(self._redactor.flush())
        self._is_closed = True
