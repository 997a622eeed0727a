"""How often a question finds its record among the first five: by words alone, and by meaning too.

python -m tests.bench.recall [FILE]

FILE is a JSON list of `{"records": [{"text", "date"}], "questions": [{"question", "right": [index]}]}`.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

from tests.bench.harness import report, scratch
from tests.support import paraphrases
from tests.support.environment import CORPUS
from tests.support.records import Records, lend_embedding_model, write_lines
from tests.support.sidecar import Sidecar


@contextlib.contextmanager
def holding(records):
    with scratch() as folder, Sidecar({}) as sidecar:
        sidecar.initialize()
        lend_embedding_model(Path(os.environ["PILLION_HOME"]))
        rows = [("daily_log", {"id": str(n), "summary": r["text"], "date": r["date"]}) for n, r in enumerate(records)]
        sidecar.call("importRecords", path=str(write_lines(folder / "records.jsonl", rows)))
        yield sidecar


def answered(sidecar, questions, limit):
    def is_answered(question):
        found = Records.of(sidecar).near(question["question"], limit=limit)
        return bool(set(found) & set(map(str, question["right"])))

    return [is_answered(question) for question in questions]


def both_ways(records, questions, limit):
    with holding(records) as sidecar:
        by_words = answered(sidecar, questions, limit)
        sidecar.finish(sidecar.start("indexRecords"), 600)
        return by_words, answered(sidecar, questions, limit)


def row(name, by_words, by_meaning):
    return name, len(by_words), *(sum(way) / len(way) for way in (by_words, by_meaning))


def measure(conversations):
    results = [both_ways(each["records"], each["questions"], 5) for each in conversations]
    yield from (row(f"Conversation {number}, first five", *ways) for number, ways in enumerate(results, 1))
    yield row("All, first five", *([hit for ways in results for hit in ways[way]] for way in (0, 1)))
    pairs, split = paraphrases.OTHER_LANGUAGE + paraphrases.OTHER_WORDS, len(paraphrases.OTHER_LANGUAGE)
    records = [{"text": text, "date": "2025-01-01"} for text in [*(text for _, text in pairs), *paraphrases.OTHERS]]
    ways = both_ways(records, [{"question": asked, "right": [n]} for n, (asked, _) in enumerate(pairs)], 1)
    yield row("In the other language, first", *(way[:split] for way in ways))
    yield row("In other words, first", *(way[split:] for way in ways))


if __name__ == "__main__":
    source = Path(sys.argv[1]) if sys.argv[1:] else CORPUS / "recall.json"
    report(["", "Questions", "By words", "By meaning too"], measure(json.loads(source.read_bytes())))
