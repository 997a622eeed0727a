"""The rows on which agents are compared, through `pillion acp` and `pillion serve`, and the floor of the libraries."""

import statistics
import subprocess
import sys
import time

import httpx

from tests.bench.harness import (
    PILLION_SCRIPT,
    cpu_seconds,
    instant_model,
    milliseconds,
    p95,
    report,
    scratch,
    with_descendants,
)
from tests.bench.instant_model import BULK, PING, SLOW
from tests.support.acp import AcpAgent
from tests.support.sidecar import Sidecar

RUNS, WARM_TURNS, PAUSE_SECONDS = 7, 30, 0.03
# What any program on these libraries must do before its first text, with Pillion's setting of the collector.
FLOOR = """
import gc, sys
gc.set_threshold(3000, 10**6, 10**6)
import asyncio, sqlite3, ssl, httpx, pydantic, pygls.protocol

class Message(pydantic.BaseModel):
    text: str

async def main():
    request = httpx.Request("POST", sys.argv[1] + "/chat/completions", content=Message(text="hi").model_dump_json())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    await (await httpx.AsyncHTTPTransport(verify=tls).handle_async_request(request)).aread()
    print(flush=True)
    input()

asyncio.run(main())
"""


class _Timed:
    """Notes when the first text of each turn arrives."""

    first_text = None

    def receive(self, message):
        if self.first_text is None and self.is_text(message.get("params") or {}):
            self.first_text = time.perf_counter()
        super().receive(message)

    def begin(self, text):
        self.first_text = None
        return self.send(text)


class Acp(_Timed, AcpAgent):
    def __init__(self, environment, folder, command=(*PILLION_SCRIPT, "acp")):
        super().__init__(environment, command, folder)
        self.initialize()
        self.new_session(folder)

    def is_text(self, params):
        update = params.get("update", {})
        # Some agents send notices of their own as text.
        return update.get("sessionUpdate") == "agent_message_chunk" and update["content"]["text"].startswith("Good")

    def send(self, text):
        return self.start_prompt(text)

    def stop(self, turn):
        self.cancel()


class Serve(_Timed, Sidecar):
    def __init__(self, environment, folder):
        super().__init__(environment, [*PILLION_SCRIPT, "serve"])
        self.initialize(folder)

    def is_text(self, params):
        return params.get("type") == "text"

    def send(self, text):
        return self.start("sendMessage", text=text, conversationId=str(self.process.pid))

    def stop(self, turn):
        self.notify("$/cancelRequest", id=turn.id)


def resident_mib(process):
    return sum(each.memory_info().rss for each in with_descendants(process)) / 2**20


def to_first_text(agent, since=None):
    start = since or time.perf_counter()
    agent.finish(agent.begin(PING))
    time.sleep(PAUSE_SECONDS)
    return (agent.first_text - start) * 1000


def to_cancel(agent):
    turn = agent.begin(SLOW)
    time.sleep(0.2)
    return milliseconds(lambda: (agent.stop(turn), turn.result(10)))


def measure(kind, environment, folder):
    spawned = time.perf_counter()
    with kind(environment, folder) as agent:
        row = {"Spawn to first text, ms": to_first_text(agent, spawned)}
        row["One-word request, bytes"] = len(httpx.get(f"{environment['PILLION_BASE_URL']}/last").content)
        warm = [to_first_text(agent) for _ in range(WARM_TURNS)]
        row["Warm turn to first text, ms"], row["The same, p95"] = statistics.median(warm), p95(warm)
        before = cpu_seconds(agent.process)
        row["Relay of 20,000 deltas, ms"] = milliseconds(lambda: agent.finish(agent.begin(BULK)))
        row["The same, CPU s"] = cpu_seconds(agent.process) - before
        row["Memory after that, MiB"] = resident_mib(agent.process)
        row["Cancel, ms"] = statistics.median(to_cancel(agent) for _ in range(3))
        # Not every agent leaves when its input ends.
        for process in with_descendants(agent.process):
            process.kill()
    return row


def measure_floor(environment):
    command, spawned = [sys.executable, "-c", FLOOR, environment["PILLION_BASE_URL"]], time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        row = {"Spawn to first text, ms": (time.perf_counter() - spawned) * 1000}
        row["Memory after that, MiB"] = resident_mib(process)
        process.communicate(b"\n")
    return row


def median(runs, name):
    return statistics.median(run[name] for run in runs) if name in runs[0] else ""


def main():
    with scratch() as folder, instant_model() as environment:
        (project := folder / "project").mkdir()
        runs = [
            (measure(Acp, environment, project), measure(Serve, environment, project), measure_floor(environment))
            for _ in range(RUNS)
        ]
    columns = list(zip(*runs, strict=True))
    rows = [(name, *(median(column, name) for column in columns)) for name in runs[0][0]]
    report(["", "`pillion acp`", "`pillion serve`", "The libraries alone"], rows)


if __name__ == "__main__":
    main()
