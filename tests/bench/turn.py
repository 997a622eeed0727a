"""A turn through `pillion serve` against an instant model, beside a direct httpx call and a bare pygls server."""

import json
import statistics
import sys
import time

import httpx
import psutil

from tests.bench.harness import PILLION_SCRIPT, cpu_seconds, first_text_ms, instant_model, p95, report, scratch
from tests.bench.instant_model import BULK
from tests.support.sidecar import Sidecar

BARE_PYGLS = [sys.executable, "-c", "from pygls.lsp.server import LanguageServer as L; L('bare', '1').start_io()"]
PILLION_SERVE = [*PILLION_SCRIPT, "serve"]
TURNS, STARTS, LONG_CONVERSATION = 60, 15, 500


def initialize_ms(command):
    start = time.perf_counter()
    with Sidecar({}, command) as sidecar:
        sidecar.initialize()
        return (time.perf_counter() - start) * 1000


def direct_ms(client, url, body):
    """To the first text, with the encoding of the body."""
    start, first = time.perf_counter(), None
    with client.stream("POST", f"{url}/chat/completions", json=body) as response:
        for line in response.iter_lines():
            if (
                first is None
                and line.startswith("data: {")
                and json.loads(line[6:])["choices"][0]["delta"].get("content")
            ):
                first = time.perf_counter()
    return (first - start) * 1000


def side_by_side(sidecar, client, url, conversation):
    ours, direct = [], []
    for _ in range(TURNS):
        ours.append(first_text_ms(sidecar, "sendMessage", text="ping", conversationId=conversation))
        body = client.get(f"{url}/last").json()
        direct.append(direct_ms(client, url, body))
        time.sleep(0.01)
    return ours, direct


def main():
    with scratch() as folder, instant_model() as environment, httpx.Client() as client:
        url = environment["PILLION_BASE_URL"]
        starts = [(initialize_ms(PILLION_SERVE), initialize_ms(BARE_PYGLS)) for _ in range(STARTS)]
        ours, bare = map(statistics.median, zip(*starts, strict=True))
        rows = [("`initialize`, ms", ours, f"{bare:.0f} (bare pygls)")]
        (folder / "project").mkdir()
        with Sidecar(environment, PILLION_SERVE) as sidecar:
            sidecar.initialize(folder / "project")
            sidecar.call("saveRules", content="Answer briefly.\n" * 20)
            sidecar.call("sendMessage", text="warm-up")
            rows.append(("One-word request, bytes", len(client.get(f"{url}/last").content), ""))
            ours, direct = side_by_side(sidecar, client, url, "short")
            rows.append(
                ("Warm turn to first text, ms", statistics.median(ours), f"{statistics.median(direct):.2f} (httpx)")
            )
            rows.append(("The same, p95", p95(ours), f"{p95(direct):.2f} (httpx)"))
            relays = []
            for _ in range(5):
                before = cpu_seconds(sidecar.process)
                sidecar.call("sendMessage", text=BULK)
                relays.append(cpu_seconds(sidecar.process) - before)
            rows.append(("20,000 deltas, CPU s", statistics.median(relays), ""))
            rows.append(("Resident memory, MiB", psutil.Process(sidecar.process.pid).memory_info().rss / 2**20, ""))
            for _ in range(LONG_CONVERSATION - TURNS // 2):
                sidecar.call("sendMessage", text="ping", conversationId="long")
            ours, direct = map(statistics.median, side_by_side(sidecar, client, url, "long"))
            rows.append(("Turn 500 to first text, ms", ours, f"{direct:.2f} (httpx)"))
    report(["", "Pillion", "Baseline"], rows)


if __name__ == "__main__":
    main()
