"""A local server's process, as a transport. The SDK's own would keep an endless line until memory runs out."""

import contextlib
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any, TextIO

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.os.posix.utilities import terminate_posix_process_tree
from mcp.os.win32.utilities import close_process_job, create_windows_process, terminate_windows_process_tree
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from pillion.core.errors import TooLarge
from pillion.tools.mcp.limits import MAX_MESSAGE_BYTES, overflow
from pillion.tools.programs import Program

# To exit once its input has ended, and again once it has been told to.
_GRACE_SECONDS = 2
_PIPE_ERRORS = (anyio.ClosedResourceError, anyio.BrokenResourceError, OSError)


@contextlib.asynccontextmanager
async def stdio_transport(
    program: Program, stderr: TextIO, overflowed: Callable[[TooLarge], None]
) -> AsyncIterator[tuple[Any, Any]]:
    process = await _start(program, stderr)
    heard, reading = anyio.create_memory_object_stream[SessionMessage]()
    writing, to_say = anyio.create_memory_object_stream[SessionMessage]()
    async with anyio.create_task_group() as group:
        group.start_soon(_read, process.stdout, heard, overflowed)
        group.start_soon(_write, process.stdin, to_say, heard)
        try:
            yield reading, writing
        finally:
            reading.close()
            writing.close()
            with anyio.CancelScope(shield=True):
                await _stop(process)
            group.cancel_scope.cancel()


async def _start(program: Program, stderr: TextIO) -> Any:
    env = get_default_environment() | program.env
    if sys.platform == "win32":
        return await create_windows_process(program.words[0], program.words[1:], env, stderr, program.cwd)
    return await anyio.open_process(program.words, env=env, stderr=stderr, cwd=program.cwd, start_new_session=True)


async def _read(
    output: ByteReceiveStream, heard: MemoryObjectSendStream[SessionMessage], overflowed: Callable[[TooLarge], None]
) -> None:
    line = bytearray()
    with heard, contextlib.suppress(*_PIPE_ERRORS):
        async for chunk in output:
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                line += end
                # Many servers log to stdout as well.
                with contextlib.suppress(ValueError):
                    message = jsonrpc_message_adapter.validate_json(line.decode(errors="replace"), by_name=False)
                    await heard.send(SessionMessage(message))
                line.clear()
            line += rest
            if len(line) > MAX_MESSAGE_BYTES:
                overflowed(overflow())
                return


async def _write(
    pipe: ByteSendStream,
    to_say: MemoryObjectReceiveStream[SessionMessage],
    heard: MemoryObjectSendStream[SessionMessage],
) -> None:
    with to_say:
        try:
            async for each in to_say:
                await pipe.send(f"{each.message.model_dump_json(by_alias=True, exclude_unset=True)}\n".encode())
        except _PIPE_ERRORS:
            # Or a request would wait for an answer that cannot come.
            heard.close()


async def _stop(process: Any) -> None:
    with contextlib.suppress(*_PIPE_ERRORS):
        await process.stdin.aclose()
    with anyio.move_on_after(_GRACE_SECONDS):
        # `wait` would also wait for a descendant that holds the pipes.
        while process.returncode is None:  # noqa: ASYNC110
            await anyio.sleep(0.01)
    if sys.platform == "win32":
        await terminate_windows_process_tree(process)
        close_process_job(process)
    elif process.returncode is None:
        await terminate_posix_process_tree(process, _GRACE_SECONDS)
    with anyio.move_on_after(_GRACE_SECONDS):
        await process.aclose()
