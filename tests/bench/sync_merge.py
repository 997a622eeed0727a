"""CPU time of sync's merge, at the usual length of personal rules and beyond: `python -m tests.bench.sync_merge`."""

import time

from pillion.sync.merge import merge_text


def milliseconds(count):
    """Each side changes every other line, so that every line is an edit."""
    base = [f"Rule number {number}" for number in range(count)]
    sides = [[line + "!" * (number % 2 == side) for number, line in enumerate(base)] for side in (0, 1)]
    started = time.process_time()
    merged = merge_text(*map("\n".join, (base, *sides)))
    elapsed = time.process_time() - started
    assert merged.count("!") == count
    return elapsed * 1000


if __name__ == "__main__":
    for count in (100, 1000, 3000):
        print(f"{count:5} lines: {min(milliseconds(count) for _ in range(5)):.1f} ms")
