"""Runs a program, hands on its output, and ends it with all its descendants."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple, cast

from pillion.core.errors import PillionError, TooLarge
from pillion.tools.programs import ErrorOutput, Program

MAX_OUTPUT_BYTES = 32 * 1024 * 1024
# A descendant that could not be ended may hold the pipe for ever.
_LAST_OUTPUT_SECONDS = 2


class Finished(NamedTuple):
    status: int
    output: bytes
    # The exit status and the end of stderr, in words.
    complaint: str


class Process(asyncio.SubprocessProtocol):
    """Whoever starts one must `close` it."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, program: Program, take_output: Callable[[bytes], None]) -> None:
        self.stderr = ErrorOutput()
        self._program = program
        self._take_output = take_output
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    async def start(self, given: bytes | None = None, *, merge_stderr: bool = False) -> None:
        """A cancel takes effect once it has started: asyncio would kill the first process alone, and leave the rest."""
        starting = asyncio.ensure_future(self._start(given, merge_stderr))
        try:
            await asyncio.shield(starting)
        except asyncio.CancelledError:
            while not starting.done():
                with contextlib.suppress(asyncio.CancelledError):
                    await asyncio.wait([starting])
            if not starting.exception():
                await self.close()
            raise

    async def _start(self, given: bytes | None, merge_stderr: bool) -> None:
        program = self._program
        try:
            with self.stderr.pipe:
                await asyncio.get_running_loop().subprocess_exec(
                    lambda: self,
                    *program.words,
                    stdin=subprocess.DEVNULL if given is None else subprocess.PIPE,
                    stderr=subprocess.STDOUT if merge_stderr else self.stderr.pipe,
                    env=program.env,
                    cwd=program.cwd,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            raise PillionError(f"The program could not be started: {error.strerror}.") from None
        if given is not None:
            stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
            stdin.write(given)
            stdin.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._take_output(data)

    def process_exited(self) -> None:
        self._exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()

    async def wait(self) -> int:
        """For its exit status, and the last of its output."""
        await self._exited.wait()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAST_OUTPUT_SECONDS):
                await self._drained.wait()
        return self._transport.get_returncode() or 0

    def stop(self) -> None:
        if self._exited.is_set():
            return
        if sys.platform == "win32":
            import psutil

            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(self._transport.get_pid()).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        child.kill()
            with contextlib.suppress(ProcessLookupError):
                self._transport.terminate()
        else:
            # The first process of a sandbox hears no other signal, and takes all the rest with it.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._transport.get_pid(), signal.SIGKILL if self._program.is_contained else signal.SIGTERM)

    async def close(self) -> None:
        self.stop()
        try:
            await self.wait()
        finally:
            self._transport.close()


async def run_program(program: Program, given: bytes, seconds: float) -> Finished:
    """On a timeout or a cancel, the program and its descendants are ended before this returns."""
    output = bytearray()

    def take(data: bytes) -> None:
        if len(output) > MAX_OUTPUT_BYTES:
            process.stop()
        else:
            output.extend(data)

    process = Process(program, take)
    await process.start(given)
    try:
        async with asyncio.timeout(seconds):
            status = await process.wait()
    except TimeoutError:
        raise PillionError(f"The program timed out after {seconds:g} s and was stopped.", timedOut=True) from None
    finally:
        await process.close()
    if len(output) > MAX_OUTPUT_BYTES:
        raise TooLarge(f"The program wrote over {MAX_OUTPUT_BYTES:,} bytes and was stopped.")
    if status:
        await process.stderr.finish()
    return Finished(status, bytes(output), process.stderr.describe() or f"exit status {status}")
