"""Several processes on one file, some of them killed."""

import itertools
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.support.records import Records, addressed, ids, sample_records, write_lines
from tests.support.sidecar import PILLION, eventually


def value(home, statement):
    with closing(sqlite3.connect(home / "personal.db", timeout=30)) as connection:
        return connection.execute(statement).fetchone()[0]


def counts(home):
    return [value(home, f"SELECT count(*) FROM {table}") for table in ("entries", "words", "pieces")]


def test_eight_writers_on_an_empty_home_lose_no_acknowledged_write_to_kill_9(spawn, home):
    acknowledged = [[] for _ in range(8)]

    def keep_writing(number):
        records = Records.of(sidecars[number])
        # The first three write until they are killed.
        with suppress(*((EOFError, OSError) if number < 3 else ())):
            for step in itertools.count() if number < 3 else range(40):
                log = records.record_project_log(project="Shared", title=f"日志 w{number}n{step}")
                acknowledged[number].append(log)

    with ThreadPoolExecutor(8) as threads:
        sidecars = list(threads.map(lambda _: spawn(), range(8)))
        writers = [threads.submit(keep_writing, number) for number in range(8)]
        for number in range(3):
            eventually(
                lambda number=number: len(acknowledged[number]) > 10 * (number + 1) or writers[number].done(), 90
            )
            sidecars[number].process.kill()
        for writer in writers:
            writer.result()
    records = Records.of(spawn())
    for log in itertools.chain(*acknowledged):
        assert records.get(log) == log
        assert records.found(log["row"]["title"]) == ids(log)
    assert records.list_personal_records(type="project")["total"] == 1
    assert value(home, "PRAGMA integrity_check") == "ok"
    assert len(set(counts(home))) == 1


def test_of_two_changes_to_one_revision_exactly_one_wins(spawn):
    sidecars = [spawn(), spawn()]
    for _ in range(10):
        idea = addressed(Records.of(sidecars[0]).create_idea(title="contested"))
        calls = [
            sidecar.start("callTool", name="update_personal_record", arguments={**idea, "patch": {"title": f"by {n}"}})
            for n, sidecar in enumerate(sidecars)
        ]
        assert {call.result(60)["result"]["data"].get("kind") for call in calls} == {None, "conflict"}


def test_a_killed_import_shows_nothing_and_purge_clears_its_remains(sidecar, home, tmp_path, cli):
    records = Records.of(sidecar)
    records.create_idea(title="before")
    source = write_lines(tmp_path / "many.jsonl", sample_records(20_000))
    with subprocess.Popen([*PILLION, "records", "import", str(source)], env=os.environ) as importing:
        eventually(lambda: value(home, "SELECT count(*) FROM words") > 1, 120)
        importing.kill()
    assert (records.found("daily"), records.list_personal_records()["total"]) == ([], 1)
    assert cli("records", "purge").returncode == 0
    assert counts(home) == [1, 1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be moved")
def test_a_file_that_is_moved_away_is_let_go(sidecar, home):
    records = Records.of(sidecar)
    records.create_idea(title="old")
    for path in list(home.glob("personal.db*")):
        path.rename(path.with_name(f"moved-{path.name}"))
    new = records.create_idea(title="new")
    assert records.found("old new", match="any") == ids(new)
    assert value(home, "SELECT title FROM ideas") == "new"


def test_damage_inside_a_large_file_is_reported_when_met_and_ends_writing(cli, spawn, home, tmp_path):
    large = [("idea", {"title": "large", "content": "." * 1_000_000})] * 9
    cli("records", "import", write_lines(tmp_path / "large.jsonl", [*large, ("task", {"title": "t"})]))
    page = value(home, "SELECT rootpage FROM sqlite_schema WHERE name = 'tasks'")
    with open(home / "personal.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    before, records = (home / "personal.db").read_bytes(), Records.of(sidecar := spawn())
    assert records.fails.query_tasks()["kind"] == "unreadable"
    assert records.fails.create_idea(title="x")["kind"] == "unreadable"
    sidecar.close()
    assert (home / "personal.db").read_bytes() == before
