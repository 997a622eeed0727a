"""This checkout beside another build, turn by turn: `python -m tests.bench.versus OTHER_PILLION_COMMAND`."""

import contextlib
import statistics
import sys
import time

import psutil

from tests.bench.harness import PILLION_SCRIPT, cpu_seconds, first_text_ms, instant_model, milliseconds, report, scratch
from tests.bench.instant_model import BULK
from tests.support.sidecar import Sidecar

RUNS, TURNS, PAUSE_SECONDS = 5, 60, 0.015


def run(commands, environment, folder, number):
    rows, sidecars = [{} for _ in commands], []
    with contextlib.ExitStack() as running:
        for place, (command, row) in enumerate(zip(commands, rows, strict=True)):
            start, home = time.perf_counter(), folder / f"home-{number}-{place}"
            sidecars.append(running.enter_context(Sidecar({**environment, "PILLION_HOME": str(home)}, command)))
            sidecars[-1].initialize(folder / "project")
            row["`initialize`, ms"] = (time.perf_counter() - start) * 1000
            sidecars[-1].call("sendMessage", text="hi")
            row["Spawn to the first turn's end, ms"] = (time.perf_counter() - start) * 1000
            sidecars[-1].call("saveRules", content="Answer briefly.\n" * 20)
        turns = [[] for _ in commands]
        for _ in range(TURNS):
            for sidecar, times in zip(sidecars, turns, strict=True):
                time.sleep(PAUSE_SECONDS)
                times.append(first_text_ms(sidecar, "sendMessage", text="ping", conversationId="c"))
        for sidecar, times, row in zip(sidecars, turns, rows, strict=True):
            row["Warm turn to first text, ms"], before = statistics.median(times), cpu_seconds(sidecar.process)
            row["Relay of 20,000 deltas, ms"] = milliseconds(lambda s=sidecar: s.call("sendMessage", text=BULK))
            row["The same, CPU s"] = cpu_seconds(sidecar.process) - before
            row["Memory after that, MiB"] = psutil.Process(sidecar.process.pid).memory_info().rss / 2**20
    return rows


def main(other):
    with scratch() as folder, instant_model() as environment:
        (folder / "project").mkdir()
        commands = [[*PILLION_SCRIPT, "serve"], [other, "serve"]]
        columns = list(zip(*(run(commands, environment, folder, number) for number in range(RUNS)), strict=True))
    rows = [(name, *(statistics.median(row[name] for row in column) for column in columns)) for name in columns[0][0]]
    report(["", "This checkout", "The other"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
