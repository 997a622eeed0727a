"""Recognising, upgrading and erasing the file."""

import contextlib
import shutil
import sqlite3

import pytest

from pillion.core.errors import Busy, Unreadable
from pillion.core.home import Home
from pillion.records import index, schema, upkeep
from pillion.records.actions import perform
from pillion.records.catalogue import BY_NAME
from pillion.records.file import looking_at
from pillion.records.kinds import IDEA
from pillion.records.store import open_store
from tests.support.environment import ROOT
from tests.support.records import ids, sample_records


def run_sql(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def replaced_by(script):
    return lambda path: (path.unlink(), run_sql(path, script))


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"x"), "corrupt"),
        (lambda path: path.write_text("my notes\n" * 500), "corrupt"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "corrupt"),
        (lambda path: overwrite(path, 4096 * 8, b"\xff" * 8192), "corrupt"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer Pillion"),
        (replaced_by("CREATE TABLE theirs (x)"), "another program"),
        (replaced_by("PRAGMA journal_mode = WAL; PRAGMA application_id = 7"), "another program"),
        (replaced_by("PRAGMA application_id = 0x50455253; PRAGMA user_version = 4"), "pillion records import"),
        (lambda path: (path.unlink(), path.mkdir()), "not a regular file"),
    ],
)
def test_a_file_that_is_not_ours_to_write_is_left_untouched(home, spoil, cause):
    with open_store(Home(home)):
        pass
    spoil(home / "personal.db")
    before = files_of(home)
    with pytest.raises(Unreadable, match=cause), open_store(Home(home)):
        pass
    assert files_of(home) == before


def test_a_foreign_file_whose_tables_are_still_in_its_wal_is_recognised(home, tmp_path):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.executescript("PRAGMA journal_mode = WAL; CREATE TABLE theirs (x)")
        for ending in ("", "-wal"):
            shutil.copy(tmp_path / f"theirs.db{ending}", home / f"personal.db{ending}")
    before = files_of(home)
    with pytest.raises(Unreadable, match="another program"), open_store(Home(home)):
        pass
    assert before.items() <= files_of(home).items()


def test_an_upgrade_by_another_process_stops_this_one(records, home):
    run_sql(home / "personal.db", "PRAGMA user_version = 99")
    assert "newer Pillion" in records.fails.create_idea(title="x")["text"]


def test_an_older_file_is_backed_up_and_upgraded(records, home, monkeypatch):
    idea, released = records.create_idea(title="kept"), schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, ["ALTER TABLE ideas ADD COLUMN mood TEXT"]])
    with open_store(Home(home)) as upgraded, upgraded.reading():
        assert upgraded.get(IDEA, ids(idea)[0]).row == idea["row"]
        assert upgraded.value("SELECT count(*) FROM ideas WHERE mood IS NULL") == 1
    [backup] = (home / "backups").iterdir()
    with contextlib.closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT title, user_version FROM ideas, pragma_user_version").fetchall() == [
            ("kept", len(released))
        ]


@pytest.mark.parametrize("others", [0, 1500])
@pytest.mark.parametrize("way", ["permanent", "purge", "purge one"])
def test_erasing_leaves_no_trace_in_any_file(records, store, home, load, monkeypatch, way, others):
    monkeypatch.setattr(index, "MERGE_STEP_PAGES", 20)
    secret = records.create_idea(title="zqxjkvw 貔貅", content="0xwvkjq " * 2000)
    load(*sample_records(others))
    secret = records.update(secret, title="9jqzzyx")

    def traces():
        content = b"".join(files_of(home).values())
        return [word for word in ("qxjkvw", "貅", "wvkjq", "jqzzyx") if word.encode() in content]

    assert len(traces()) == 4
    if way != "purge one":
        records.delete(secret, permanent=way == "permanent")
    if way != "permanent":
        upkeep.purge(store, (IDEA, ids(secret)[0]) if way == "purge one" else None, lambda share: None)
    assert traces() == []
    assert records.fails.undo_personal_change()["kind"] == "notFound"
    assert len(records.found("daily", limit=200)) == min(others, 200)


def test_a_released_file_opens_whole_and_its_upgrade_keeps_nothing_erased(home):
    home.mkdir()
    shutil.copy(ROOT / "tests/fixtures/format-1/pillion/personal.db", home)
    with contextlib.closing(sqlite3.connect(home / "personal.db")) as old:
        film, category = old.execute("SELECT id, category FROM experiences").fetchone()
        changes = old.execute("SELECT number, row FROM changes").fetchall()
    with open_store(Home(home)) as store:
        assert store.run("SELECT number, row FROM changes").fetchall() == changes
        assert film in [
            row["id"] for row in perform(store, BY_NAME["query_experiences"], {"text": category}).data["records"]
        ]
        assert len(list((home / "backups").iterdir())) == 1
        asked_for = upkeep.back_up(store, None, bool)
        upkeep.purge(store, None, bool)
    assert list((home / "backups").iterdir()) == [asked_for]


def test_a_file_that_is_written_during_a_look_without_locks_is_not_trusted(tmp_path):
    run_sql(path := tmp_path / "theirs.db", "PRAGMA journal_mode = WAL; CREATE TABLE theirs (x)")
    with pytest.raises(Busy), looking_at(path):
        run_sql(path, "INSERT INTO theirs VALUES (zeroblob(9000))")
