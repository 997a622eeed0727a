"""What the benchmarks share. Each is a module that prints a Markdown table: `python -m tests.bench.turn`."""

import contextlib
import math
import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from tests.support.environment import clean_environment


@contextlib.contextmanager
def scratch():
    """A temporary folder that holds the user's folder and home, with a clean environment."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, clean_environment(Path(name)), clear=True):
        yield Path(name)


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
