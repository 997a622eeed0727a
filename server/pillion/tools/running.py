"""Runs a program once: input in, output out, within a time and a size."""

import asyncio
import contextlib
import subprocess
import sys
from typing import NamedTuple, cast

from pillion.core.errors import PillionError, TooLarge
from pillion.tools.programs import ErrorOutput, Program

MAX_OUTPUT_BYTES = 32 * 1024 * 1024


class Finished(NamedTuple):
    status: int
    output: bytes
    # The exit status and the end of stderr, in words.
    complaint: str


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = bytearray()
        self.exited = asyncio.Event()
        self.done = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.output) > MAX_OUTPUT_BYTES:
            self.done.set()
        else:
            self.output += data

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.done.set()


async def run_program(program: Program, given: bytes, seconds: float) -> Finished:
    """On a timeout or a cancel, the program and its descendants are ended before this returns."""
    stderr = ErrorOutput()
    try:
        with stderr.pipe:
            process, collector = await asyncio.get_running_loop().subprocess_exec(
                _Collector,
                *program.words,
                stderr=stderr.pipe,
                env=program.env,
                cwd=program.cwd,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise PillionError(f"The program could not be started: {error.strerror}.") from None
    try:
        stdin = cast(asyncio.WriteTransport, process.get_pipe_transport(0))
        stdin.write(given)
        stdin.close()
        async with asyncio.timeout(seconds):
            await collector.done.wait()
    except TimeoutError:
        raise PillionError(f"The program timed out after {seconds:g} s and was stopped.", timedOut=True) from None
    finally:
        if not collector.exited.is_set():
            _stop(process)
            await collector.exited.wait()
        process.close()
    if len(collector.output) > MAX_OUTPUT_BYTES:
        raise TooLarge(f"The program wrote over {MAX_OUTPUT_BYTES:,} bytes and was stopped.")
    if status := process.get_returncode() or 0:
        await stderr.finish()
    return Finished(status, bytes(collector.output), stderr.describe() or f"exit status {status}")


def _stop(process: asyncio.SubprocessTransport) -> None:
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.get_pid()).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
