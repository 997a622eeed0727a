"""What the benchmarks share. Each is a module that prints a Markdown table: `python -m tests.bench.turn`."""

import contextlib
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

from tests.support.environment import ROOT, clean_environment

# The installed command, as users start it.
PILLION_SCRIPT = [str(Path(sys.executable).with_name("pillion"))]


@contextlib.contextmanager
def scratch():
    """A temporary folder that holds the user's folder and home, with a clean environment."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, clean_environment(Path(name)), clear=True):
        yield Path(name)


@contextlib.contextmanager
def instant_model():
    """Yields the variables that point Pillion at it."""
    command = [sys.executable, "-m", "tests.bench.instant_model"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield {"PILLION_BASE_URL": process.stdout.readline().strip(), "PILLION_MODEL": "mock"}


def first_text_ms(peer, method, params=None, **fields):
    """From sending the request to the first notification that holds the reply's text."""
    arrivals = []

    def receive(message):
        params = message.get("params") or {}
        if params.get("type") == "text" or params.get("update", {}).get("sessionUpdate") == "agent_message_chunk":
            arrivals.append(time.perf_counter())
        type(peer).receive(peer, message)

    with mock.patch.object(peer, "receive", receive):
        start = time.perf_counter()
        peer.call(method, params, **fields)
    return (arrivals[0] - start) * 1000


def with_descendants(process):
    return [parent := psutil.Process(process.pid), *parent.children(recursive=True)]


def cpu_seconds(process):
    return sum(sum(each.cpu_times()[:2]) for each in with_descendants(process))


def milliseconds(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def median_ms(work, runs=30):
    return statistics.median(milliseconds(work) for _ in range(runs))


def p95(values):
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
