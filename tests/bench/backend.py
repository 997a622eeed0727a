"""The backend beside the LiteLLM proxy, on loopback before one mock model: python -m tests.bench.backend [LITELLM]

LITELLM, or the variable PILLION_BENCH_LITELLM, is the `litellm` program of an environment of its own:

    python -m venv /some/where && /some/where/bin/pip install 'litellm[proxy]'

Without it the backend is measured alone. LiteLLM runs offline with one worker, a master key and no database.
The backend looks each token up, injects rules and stores the audit trail: in SQLite, and in PostgreSQL if it is here.
The CPU time of PostgreSQL itself is not counted.
"""

import asyncio
import contextlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import h11
import psutil

from tests.bench.harness import p95, report, scratch
from tests.support.backend import Backend
from tests.support.cluster import postgres
from tests.support.programs import TOOLS_PATH, free_port
from tests.support.sidecar import eventually
from tests.support.stream_model import stream_model

RULES = "Answer briefly, and in French.\n" * 30
OPEN_STREAMS = 500
# An agent's request: earlier turns, files and tool results.
LONG_HISTORY = [{"role": role, "content": "Some text, about a line. " * 100} for role in ("user", "assistant") * 20]


@dataclass
class Target:
    name: str
    port: int
    path: str
    token: str
    pid: int | None = None

    def body(self, script, history=()):
        messages = [*history, {"role": "user", "content": script}]
        if self.path == "/v1/dialog":
            return {"messages": messages, "personalRules": RULES}
        return {"model": "mock", "stream": True, "messages": [{"role": "system", "content": RULES}, *messages]}

    def processes(self):
        return [process := psutil.Process(self.pid), *process.children(recursive=True)]

    def cpu_ms(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes()) * 1000

    def resident_mib(self):
        return sum(process.memory_info().rss for process in self.processes()) / 2**20


class Client:
    """One kept-alive connection, lighter than httpx so that the client is not what is measured."""

    def __init__(self, target):
        self.target = target
        self.protocol = h11.Connection(h11.CLIENT)

    async def __aenter__(self):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.target.port)
        return self

    async def __aexit__(self, *error):
        self.writer.close()

    async def exchange(self, method, path, body=b""):
        headers = {"host": "127.0.0.1", "authorization": f"Bearer {self.target.token}"}
        headers |= {"content-type": "application/json", "content-length": str(len(body))}
        events = (h11.Request(method=method, target=path, headers=list(headers.items())), h11.Data(body))
        self.writer.write(b"".join(map(self.protocol.send, (*events, h11.EndOfMessage()))))
        while not isinstance(event := self.protocol.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                self.protocol.receive_data(await self.reader.read(65536))
            elif isinstance(event, h11.Response):
                assert event.status_code == 200, f"{self.target.name} answered {event.status_code}"
            else:
                yield event.data
        self.protocol.start_next_cycle()

    async def stream(self, count, gap=0, history=(), started=None):
        """Milliseconds to the first text of a reply that must be whole."""
        body = json.dumps(self.target.body(f"{count} {gap}", history)).encode()
        start, first, received = time.perf_counter(), None, bytearray()
        async for data in self.exchange("POST", self.target.path, body):
            received += data
            if first is None and b"w0 " in received:
                first = (time.perf_counter() - start) * 1000
                if started:
                    started.set()
        assert received.count(b'"w') == count, f"{self.target.name} lost text"
        return first


async def first_text(targets, rounds=150):
    """The targets take turns, so that a busy moment falls on all alike."""
    times = {target.name: [] for target in targets}
    async with contextlib.AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(Client(target)) for target in targets]
        for _ in range(rounds + 10):
            for client in clients:
                times[client.target.name].append(await client.stream(20))
                await asyncio.sleep(0.02)
    return {name: measured[10:] for name, measured in times.items()}


async def cpu_per_stream(target, clients, each, *script):
    async def run():
        async with Client(target) as client:
            for _ in range(each):
                await client.stream(*script)

    before = target.cpu_ms()
    await asyncio.gather(*(run() for _ in range(clients)))
    # Both finish their records after the reply.
    await asyncio.sleep(0.5)
    return (target.cpu_ms() - before) / (clients * each)


async def hold_open(target):
    """With all streams open: resident memory, and the time to first text of one more."""

    async def hold(started):
        async with Client(target) as client:
            await client.stream(2, 600, LONG_HISTORY, started)

    starts = [asyncio.Event() for _ in range(OPEN_STREAMS)]
    holders = [asyncio.create_task(hold(started)) for started in starts]
    try:
        async with asyncio.timeout(110):
            for started in starts:
                await started.wait()
        times = (await first_text([target], 40))[target.name]
        assert not any(holder.done() for holder in holders), f"{target.name} dropped a stream"
        return target.resident_mib(), statistics.median(times)
    finally:
        for holder in holders:
            holder.cancel()
        await asyncio.wait(holders)


async def cpu_per_sync_check(target, checks=1000):
    async with Client(target) as client:
        copy = json.loads(b"".join([data async for data in client.exchange("GET", "/v1/rules")]))
        copy["scopes"] = {"global": {"content": RULES * 4}}
        assert [data async for data in client.exchange("PUT", "/v1/rules", json.dumps(copy).encode())]
        before = target.cpu_ms()
        for _ in range(checks):
            assert [data async for data in client.exchange("GET", "/v1/rules")]
    return (target.cpu_ms() - before) / checks


@contextlib.contextmanager
def litellm_proxy(program, folder, model_url):
    port, key = free_port(), "sk-benchmark"
    model = {"model": "openai/mock", "api_base": model_url, "api_key": "none"}
    config = {
        "model_list": [{"model_name": "mock", "litellm_params": model}],
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": key},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    environment = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR"}
    # Its connection pool would otherwise queue some of the open streams.
    environment |= {"AIOHTTP_CONNECTOR_LIMIT": "2000", "AIOHTTP_CONNECTOR_LIMIT_PER_HOST": "2000"}

    def is_listening():
        assert process.poll() is None, (folder / "litellm.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        open(folder / "litellm.log", "wb") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            eventually(is_listening, 240)
            yield Target("LiteLLM", port, "/v1/chat/completions", key, process.pid)
        finally:
            process.kill()


async def measure(direct, proxies):
    times = await first_text([direct, *proxies])
    baseline = statistics.median(times[direct.name])
    columns = {}
    for proxy in proxies:
        column = {
            "Added time to first text, median, ms": statistics.median(times[proxy.name]) - baseline,
            "The same, p95, ms": p95(times[proxy.name]) - p95(times[direct.name]),
            "CPU per stream of 20 deltas at once, ms": await cpu_per_stream(proxy, 1, 150, 20),
            "The same with a 100 kB request, ms": await cpu_per_stream(proxy, 1, 100, 20, 0, LONG_HISTORY),
            "CPU per stream of 200 deltas at once, ms": await cpu_per_stream(proxy, 10, 5, 200),
            "CPU per stream of 200 deltas 20 ms apart, ms": await cpu_per_stream(proxy, 20, 1, 200, 0.02),
            "Resident before the open streams, MiB": proxy.resident_mib(),
        }
        resident, one_more = await hold_open(proxy)
        column[f"Resident with {OPEN_STREAMS} open streams of 100 kB requests, MiB"] = resident
        column["Added time to first text of one more, ms"] = one_more - baseline
        if proxy.path == "/v1/dialog":
            column["CPU per sync check, ms"] = await cpu_per_sync_check(proxy)
        columns[proxy.name] = column
    if "LiteLLM" in columns:
        columns["Pillion / LiteLLM"] = {name: columns["Pillion"][name] / it for name, it in columns["LiteLLM"].items()}
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in columns["Pillion"]]
    report(["", *columns], rows)
    print(f"\nThe mock itself gives its first text in {baseline:.2f} ms.")


def main():
    litellm = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("PILLION_BENCH_LITELLM")
    with scratch() as folder, stream_model() as environment, contextlib.ExitStack() as running:
        model_url = environment["PILLION_BASE_URL"]
        databases, proxies = {"Pillion": ""}, []
        if shutil.which("initdb", path=TOOLS_PATH):
            databases["On PostgreSQL"] = running.enter_context(postgres()).url
        for name, url in databases.items():
            backend = Backend(folder / name, {**environment, "PILLION_DATABASE_URL": url})
            running.enter_context(backend)
            # A stored token, which costs a look-up, of the user who may hold a team's streams.
            proxies.append(Target(name, backend.port, "/v1/dialog", backend.add_user("default"), backend.process.pid))
        if litellm:
            proxies.append(running.enter_context(litellm_proxy(os.path.abspath(litellm), folder, model_url)))
        asyncio.run(measure(Target("direct", urlsplit(model_url).port, "/v1/chat/completions", "none"), proxies))


if __name__ == "__main__":
    main()
