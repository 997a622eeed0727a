"""A model for many streams at once, as its own process: python -m tests.support.stream_model

The last message is its script: "COUNT GAP_SECONDS". It streams COUNT numbered words.
With the word "held" after those, it stops half-way until a request has "release" there.
"""

import asyncio
import contextlib
import json
import re
import subprocess
import sys
from functools import cache, partial

from tests.support.environment import ROOT

_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


def words(count):
    return [f"w{number} " for number in range(count)]


def _framed(data):
    event = f"data: {data}\n\n".encode()
    return b"%x\r\n%b\r\n" % (len(event), event)


def _chunk(delta, finish=None, **extra):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    envelope = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    return _framed(json.dumps({**envelope, "choices": choices, **extra}))


@cache
def _reply(count):
    usage = {"prompt_tokens": 10, "completion_tokens": count, "total_tokens": 10 + count}
    ending = _chunk({}, "stop", usage=usage) + _framed("[DONE]") + b"0\r\n\r\n"
    return [*(_chunk({"content": word}) for word in words(count)), ending]


async def _answer(released, reader, writer):
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"POST"):
                writer.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")
                continue
            body = json.loads(await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1])))
            count, gap, *command = body["messages"][-1]["content"].split()
            if command == ["release"]:
                released.set()
            parts = _reply(int(count))
            writer.write(_HEAD)
            for part in parts if float(gap) else [b"".join(parts)]:
                writer.write(part)
                await writer.drain()
                if command == ["held"] and part is parts[len(parts) // 2]:
                    await released.wait()
                await asyncio.sleep(0 if part is parts[-1] else float(gap))


async def _serve():
    server = await asyncio.start_server(partial(_answer, asyncio.Event()), "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


@contextlib.contextmanager
def stream_model():
    """Yields the environment of a backend that uses it."""
    with subprocess.Popen([sys.executable, "-m", __name__], cwd=ROOT, stdout=subprocess.PIPE) as process:
        try:
            url = f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
            yield {"PILLION_PROVIDER": "openai", "PILLION_BASE_URL": url, "PILLION_MODEL": "mock"}
        finally:
            process.kill()


if __name__ == "__main__":
    asyncio.run(_serve())
