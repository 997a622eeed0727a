"""Search by meaning, with the real model."""

import contextlib
import sqlite3

import psutil
import pytest

from pillion.records.meaning.model import FILE_NAME
from tests.support.paraphrases import OTHER_LANGUAGE, OTHER_WORDS, OTHERS
from tests.support.records import Records, ids, lend_embedding_model, write_lines
from tests.support.sidecar import RpcError, eventually


def vectors(home):
    with contextlib.closing(sqlite3.connect(home / "personal.db")) as connection:
        return [vector for (vector,) in connection.execute("SELECT vector FROM vectors ORDER BY number")]


def test_questions_in_other_words_and_the_life_of_a_vector(sidecar, home, tmp_path):
    lend_embedding_model(home)
    records, pairs = Records.of(sidecar), OTHER_LANGUAGE + OTHER_WORDS
    rows = [("idea", {"id": text, "title": text}) for text in [*(text for _, text in pairs), *OTHERS]]
    sidecar.call("importRecords", path=str(write_lines(tmp_path / "all.jsonl", rows)))
    assert (records.near("dentist"), psutil.Process(sidecar.process.pid).children()) == ([], [])
    assert sidecar.call("indexRecords") == {"enabled": True, "records": 50, "waiting": 0, "downloadBytes": 0}
    assert sum(records.near(question)[0] == text for question, text in pairs) >= 0.8 * len(pairs)
    assert records.near("dentist", types=["task"]) == []

    long = records.record_daily_log(
        summary="Sunday", raw_text="Tidied up the flat. " * 100 + "\n晚上去滑雪，摔断了腿。"
    )
    eventually(lambda: not sidecar.call("getRecordIndex")["waiting"], 60)
    assert records.near("skiing accident")[0] == ids(long)[0]
    changed = records.update(long, rawText="Baked bread")
    assert records.near("烤面包")[0] == ids(long)[0]
    assert records.near("skiing accident")[0] != ids(long)[0]

    *others, own = vectors(home)
    records.delete(changed, permanent=True)
    assert (vectors(home), ids(long)[0] in records.near("烤面包")) == (others, False)
    assert not any(own[:48] in path.read_bytes() for path in home.glob("personal.db*"))
    sidecar.call("indexRecords", enabled=False)
    assert (vectors(home), records.near("dentist")) == ([], [])


def test_nothing_is_downloaded_without_consent(sidecar, home):
    sidecar.handlers["window/showMessageRequest"] = lambda params: None
    with pytest.raises(RpcError, match="Nothing was downloaded"):
        sidecar.call("indexRecords")
    assert "480 MB" in sidecar.asked[0]["params"]["message"]
    assert (sidecar.call("getRecordIndex")["enabled"], (home / "models").exists()) == (False, False)


def test_a_model_that_cannot_be_had_or_run_leaves_writes_and_words_working(cli, sidecar, home, write):
    assert "Cannot fetch" in cli("records", "index").stderr
    write(home / "models" / FILE_NAME, "no model")
    records = Records.of(sidecar)
    idea = records.create_idea(title="dentist")
    assert "Cannot run the embedding model" in cli("records", "index").stderr
    later = records.create_idea(title="dentist again")
    assert set(records.near("When was the dentist?")) == set(ids(idea, later))
    assert "Cannot run" in sidecar.call("getRecordIndex")["problem"]
