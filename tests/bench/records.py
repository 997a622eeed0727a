"""The records through `callTool`, beside an index that is built in memory at the first search.

python -m tests.bench.records [COUNT …]    100,000 by default; 1,000,000 takes some minutes
"""

import contextlib
import itertools
import os
import sqlite3
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import rjieba

from pillion.core.home import Home
from pillion.records.kinds import KINDS
from pillion.records.meaning.index import state_of, switch
from pillion.records.meaning.model import DIMENSIONS, SCALE
from pillion.records.store import open_store
from tests.bench.harness import cpu_seconds, median_ms, milliseconds, report, scratch
from tests.support.model import MockModel, Reply
from tests.support.records import (
    COMMON_CHINESE,
    COMMON_ENGLISH,
    Records,
    lend_embedding_model,
    sample_records,
    write_lines,
)
from tests.support.sidecar import PILLION, Sidecar

STARTS = 5
REALLY_INDEXED = 500
QUESTIONS = (
    "When did I last see the doctor?",
    "Which daily meeting was about the server backup and the cache index?",
    "我上次和房东谈续租的记录是什么时候？",
)
DELTA_GAP_SECONDS = 0.01


def rebuild_and_search(database):
    """The other design: a temporary FTS5 table, filled from every record after a start or an outside write."""

    def cut(*texts):
        return " ".join(rjieba.cut_for_search(" ".join(texts).lower()))

    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.create_function("cut", -1, cut)
        connection.execute("CREATE VIRTUAL TABLE temp.search USING fts5(id UNINDEXED, title, tags, body)")
        for kind in KINDS.values():
            cuts = [
                f"cut({', '.join(field.column for field in kind.searched if field.search == part)})"
                for part in ("title", "tags", "body")
            ]
            connection.execute(f"INSERT INTO search SELECT id, {', '.join(cuts)} FROM {kind.table}")
        ranked = "SELECT id FROM search WHERE search MATCH '蜂鸟' ORDER BY bm25(search, 0, 5, 3, 1) LIMIT 20"
        assert connection.execute(ranked).fetchall()


@contextlib.contextmanager
def started(model):
    with Sidecar(model.environment()) as sidecar:
        sidecar.initialize()
        yield sidecar


def search_ms(records, text, **options):
    return milliseconds(lambda: records.found(text, **options) or sys.exit(f"{text} was not found"))


def first_search_ms(model, text):
    with started(model) as sidecar:
        return search_ms(Records.of(sidecar), text)


def longest_gap_ms(model, sidecar, busy):
    """The longest pause between the paced deltas of one chat turn, and of more while `busy()` holds."""
    model.default, gaps, heard = Reply(["word "] * 100, gap=DELTA_GAP_SECONDS), [], []
    receive = sidecar.receive

    def timed(message):
        if message.get("method") == "chatEvent":
            heard.append(time.perf_counter())
        receive(message)

    sidecar.receive = timed
    while not gaps or busy():
        heard.clear()
        sidecar.call("sendMessage", text="Go on")
        gaps += [later - earlier for earlier, later in itertools.pairwise(heard)]
    sidecar.receive = receive
    return max(gaps) * 1000


def measure_import(model, source):
    with started(model) as chatting, started(model) as writing, ThreadPoolExecutor() as threads:
        records = Records.of(writing)
        records.create_idea(title="热身")
        yield "Longest pause in a chat stream, idle (deltas are 10 ms apart)", longest_gap_ms(model, chatting, bool)
        command = [*PILLION, "records", "import", str(source)]
        job = threads.submit(milliseconds, lambda: subprocess.run(command, check=True, capture_output=True))
        gap = threads.submit(longest_gap_ms, model, chatting, lambda: not job.done())
        waits = []
        while not job.done():
            waits.append(milliseconds(lambda: records.create_idea(title="meanwhile")))
            time.sleep(0.2)
        yield "Import", job.result()
        yield "Longest pause in a chat stream during it", gap.result()
        yield "Another process's write during it, median", statistics.median(waits)
        yield "Another process's write during it, longest", max(waits)


def measure_calls(model, baseline):
    # The last is not made of words in the index, so Jieba must be loaded to cut it.
    for text in ("needle", "蜂鸟", f"蜂鸟{COMMON_CHINESE}", f"蜂鸟{COMMON_CHINESE[0]}"):
        first = statistics.median(first_search_ms(model, text) for _ in range(STARTS))
        yield f"First search after a start: {text}", first, f"{baseline / first:,.0f} times faster"
    with started(model) as sidecar, started(model) as other:
        records, outside = Records.of(sidecar), Records.of(other)
        records.found(f"蜂鸟{COMMON_CHINESE}")

        def after_outside_write():
            outside.create_idea(title="别处写的 elsewhere")
            return search_ms(records, "蜂鸟")

        after = statistics.median(after_outside_write() for _ in range(15))
        yield "First search after another process's write", after, f"{baseline / after:,.0f} times faster"
        for name, text in {
            "Selective search": "needle",
            "Selective search, Chinese": "蜂鸟",
            "Selective search, part of a word": "蜂",
            "A rare word with one in most records": f"needle {COMMON_ENGLISH}",
            "A word in most records": COMMON_ENGLISH,
            "A word in most records, Chinese": COMMON_CHINESE,
            "A word in most records, in the plural": "dailies",
        }.items():
            yield f"{name}: {text}", statistics.median(search_ms(records, text) for _ in range(9))
        yield "Durable write", median_ms(lambda: records.record_daily_log(summary="写一条日记 with a few words"), 100)
        yield "A page of all types", median_ms(records.list_personal_records, 9)
        yield "Open tasks", median_ms(lambda: records.query_tasks(statuses=["TODO", "DOING"]), 9)
        yield "Weekly review", median_ms(lambda: records.generate_weekly_review(date="2024-05-01"), 9)
        with ThreadPoolExecutor() as threads:
            searching = threads.submit(median_ms, lambda: records.found(COMMON_CHINESE), 20)
            yield (
                "Longest pause in a chat stream during long searches",
                longest_gap_ms(model, sidecar, searching.running),
            )
        doomed = records.create_idea(title="erase me")
        yield "Permanent delete", milliseconds(lambda: records.delete(doomed, permanent=True))


def fill_with_vectors(database, made_up):
    """Indexing them all for real takes too long, and an exact search costs the same whatever the vectors are."""
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        keys = connection.execute("SELECT key FROM unembedded ORDER BY key LIMIT ?", (made_up,)).fetchall()
        vectors = np.random.default_rng(7).normal(0, SCALE / DIMENSIONS**0.5, (len(keys), DIMENSIONS)).astype(np.int8)
        rows = [(key, vector.tobytes()) for (key,), vector in zip(keys, vectors, strict=True)]
        connection.executemany("INSERT INTO vectors (key, vector) VALUES (?, ?)", rows)
        connection.executemany("DELETE FROM unembedded WHERE key = ?", keys)


def measure_questions(model, database, count):
    def compared(sidecar, way):
        records, process = Records.of(sidecar), psutil.Process(sidecar.process.pid)
        yield f"First question after a start, {way}", milliseconds(lambda: records.near(QUESTIONS[0]))
        for question in QUESTIONS:
            # In turns, so that both meet the same load.
            pairs = [
                (search_ms(records, COMMON_ENGLISH), milliseconds(partial(records.near, question))) for _ in range(9)
            ]
            common, asked = map(statistics.median, zip(*pairs, strict=True))
            yield f"A question, {way}: {question}", asked, f"{asked / common:.1f} times a word in most records"
        memory = [f"{each.memory_info().rss / 2**20:,.0f} MiB" for each in (process, *process.children())]
        yield f"Memory of the sidecar and any child, {way}", "", " + ".join(memory)

    with started(model) as sidecar:
        yield from compared(sidecar, "by words")
    lend_embedding_model(database.parent)
    before = database.stat().st_size
    with open_store(Home(database.parent)) as store:
        switch(store, on=True)
        waiting = state_of(store).waiting
    fill_with_vectors(database, max(0, waiting - REALLY_INDEXED))
    with started(model) as sidecar:
        each = milliseconds(lambda: sidecar.finish(sidecar.start("indexRecords"), 600)) / min(waiting, REALLY_INDEXED)
        used = cpu_seconds(*psutil.Process(sidecar.process.pid).children()) * 1000 / min(waiting, REALLY_INDEXED)
        yield (
            "Indexing one record by meaning",
            each,
            f"{used:.0f} ms of CPU; {each * count / 60_000:,.0f} minutes for all",
        )
    yield "Size of the vectors", "", f"{(database.stat().st_size - before) / 2**20:,.0f} MiB"
    with started(model) as sidecar:
        yield from compared(sidecar, "by meaning")
        yield "Durable write, with the model at work", median_ms(lambda: Records.of(sidecar).create_idea(title="new"))


def measure(count):
    with scratch() as folder, MockModel() as model:
        yield from measure_import(model, write_lines(folder / "records.jsonl", sample_records(count)))
        database = Path(os.environ["PILLION_HOME"], "personal.db")
        baseline = milliseconds(lambda: rebuild_and_search(database))
        yield "In-memory index: first search after a start or an outside write", baseline
        yield from measure_calls(model, baseline)
        yield "Size of the file", "", f"{database.stat().st_size / 2**20:,.0f} MiB"
        yield from measure_questions(model, database, count)


if __name__ == "__main__":
    for size in [int(word.replace(",", "")) for word in sys.argv[1:]] or [100_000]:
        report([f"{size:,} records", "ms", ""], [(*row, "")[:3] for row in measure(size)])
        print()
