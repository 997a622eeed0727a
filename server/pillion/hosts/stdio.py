"""Standard input and output as a transport.

Two threads do the blocking calls. That works alike for pipes, files and Windows, and a client that stops reading
never stalls the event loop.
"""

import asyncio
import contextlib
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable

from pillion.hosts.engine import PAUSE_READING_BYTES, PAUSE_STREAMS_BYTES
from pillion_protocol.framing import BadFrame, Framing

# Lets `printf … | pillion serve` get its replies.
END_OF_INPUT_GRACE_SECONDS = 0.5
_LAST_WRITE_SECONDS = 1.0
_BATCHES_IN_FLIGHT = 4


class Stdio:
    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self._loop = asyncio.get_running_loop()
        self._input, self._output = _take_standard_streams()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        # Each is changed by one thread only.
        self._queued = self._written = 0
        self._stopped: asyncio.Future[float] = self._loop.create_future()
        self._writer = threading.Thread(target=self._write, name="stdout", daemon=True)
        self._writer.start()

    def send(self, body: bytes) -> None:
        frame = self._framing.wrap(body)
        self._queued += len(frame)
        self._outbox.put(frame)

    async def drain(self) -> None:
        while self._queued - self._written > PAUSE_STREAMS_BYTES and not self._stopped.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    def stop(self, grace: float = 0) -> None:
        if not self._stopped.done():
            self._stopped.set_result(grace)

    async def run(self, receive: Callable[[bytes | BadFrame], None]) -> float:
        """Returns when input ends, output breaks or a signal comes, with the seconds that running work may take."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: self._loop.call_soon_threadsafe(self.stop))
        threading.Thread(target=self._read, args=(receive,), name="stdin", daemon=True).start()
        return await self._stopped

    def close(self) -> None:
        self._outbox.put(None)
        self._writer.join(_LAST_WRITE_SECONDS)

    def _read(self, receive: Callable[[bytes | BadFrame], None]) -> None:
        room = threading.Semaphore(_BATCHES_IN_FLIGHT)

        def deliver(frames: list[bytes | BadFrame]) -> None:
            room.release()
            for frame in frames:
                receive(frame)

        # RuntimeError: the loop has closed.
        with contextlib.suppress(RuntimeError):
            with contextlib.suppress(OSError):
                while data := os.read(self._input, 65536):
                    if frames := list(self._framing.feed(data)):
                        room.acquire()
                        self._loop.call_soon_threadsafe(deliver, frames)
                    while self._queued - self._written > PAUSE_READING_BYTES:
                        time.sleep(0.01)
            self._loop.call_soon_threadsafe(self.stop, END_OF_INPUT_GRACE_SECONDS)

    def _write(self) -> None:
        try:
            while (frame := self._outbox.get()) is not None:
                rest = memoryview(frame)
                while rest:
                    rest = rest[os.write(self._output, rest) :]
                self._written += len(frame)
        except OSError:
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self.stop)


def _take_standard_streams() -> tuple[int, int]:
    """Private copies of both, so that no library's print and no child's read can disturb the protocol."""
    taken = os.dup(0), os.dup(1)
    for descriptor in taken:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.setmode(descriptor, os.O_BINARY)
        else:
            os.set_blocking(descriptor, True)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return taken
