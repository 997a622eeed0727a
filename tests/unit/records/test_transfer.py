"""Import and export."""

import contextlib
import csv
import io
import json
import sqlite3

import pytest
from markdown_it import MarkdownIt

from pillion.core.errors import Conflict, InvalidInput, Unreadable
from pillion.core.home import Home
from pillion.records import importing, upkeep
from pillion.records.exporting import FORMATS, all_rows
from pillion.records.importing import import_file
from pillion.records.kinds import KINDS
from pillion.records.store import open_store
from tests.support.records import ids, sample_records, write_lines

GOOD = '{"type": "idea", "row": {"id": "good", "title": "好主意 fine"}}'


def exported(store, format_name="jsonl"):
    kinds = list(KINDS.values())
    with store.reading():
        return "".join(FORMATS[format_name](all_rows(store, kinds, lambda share: None), kinds))


def test_an_export_and_a_backup_both_import_to_the_same_records(records, store, load, tmp_path, write):
    load(*sample_records(600))
    idea = records.create_idea(title="line\u2028break", content="a\r\nb")
    records.link_personal_records(from_type="idea", from_id=ids(idea)[0], to_type="project", to_id="project-0")
    text = exported(store)
    assert len(text.splitlines()) == 602
    for number, source in enumerate([write(tmp_path / "all.jsonl", text), upkeep.back_up(store, None, bool)]):
        with open_store(Home(tmp_path / f"home{number}")) as other:
            assert sum(import_file(other, source).added.values()) == 602
            assert exported(other) == text
            assert import_file(other, source) == ({}, 602, None)


@pytest.mark.parametrize(
    "data",
    [
        f"\ufeff{GOOD}\r\n\r\n".encode(),
        f"\n  {GOOD}  \r".encode(),
        f"{GOOD}\r\n".encode("utf-16"),
        f"\ufeff{GOOD}".encode("utf-16-be"),
    ],
)
def test_files_as_people_save_them(records, store, tmp_path, write, data):
    import_file(store, write(tmp_path / "saved.jsonl", data))
    assert records.found("主意") == ["good"]


def test_another_encoding_is_named(store, tmp_path, write):
    with pytest.raises(Unreadable, match="not UTF-8"):
        import_file(store, write(tmp_path / "gbk.jsonl", GOOD.encode("gbk")))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type": "idea", "row": {"title": "cut', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('["idea"]', "Each line must be"),
        ('{"type": "film", "row": {}}', "type must be one of"),
        ('{"type": "idea", "row": {}}', "title is required"),
        ('{"type": "idea", "row": {"title": "a", "title": "b"}}', "given twice"),
        ('{"type": "idea", "row": {"title": "a", "mood": 1}}', 'Unknown field "mood"'),
        ('{"type": "idea", "row": {"title": "a", "id": "good"}}', 'id "good" is in the file twice'),
        ('{"type": "idea", "row": {"title": "differs", "id": "stored"}}', "differs"),
        ('{"type": "idea", "row": {"title": "a", "relatedProjectId": "x"}}', "the id of no project"),
        ('{"type": "project", "row": {"name": "Forge"}}', "belongs to another project"),
        ('{"type": "task", "row": {"title": "a", "doneAt": "2020-01-01"}}', "only for a task that is DONE"),
        ('{"type": "daily_log", "row": {"summary": "a", "date": "03/04/2020"}}', "2020-03-04 or 2020-04-03"),
        (
            '{"type": "relation", "row": {"fromType": "idea", "fromId": "good", "toType": "task", "toId": "good"}}',
            "the id of no task",
        ),
    ],
    ids=lambda value: value[:60],
)
def test_a_bad_line_is_named_and_nothing_is_imported(records, store, load, tmp_path, write, line, cause):
    load(("idea", {"id": "stored", "title": "stored"}), ("project", {"name": "Forge"}))
    before = exported(store)
    with pytest.raises(InvalidInput, match=f"Line 3: .*{cause}"):
        import_file(store, write(tmp_path / "bad.jsonl", f"{GOOD}\n\n{line}\n"))
    assert exported(store) == before
    assert records.found("fine") == []


def test_others_write_during_an_import_and_see_none_of_it_until_all(records, store, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_ROWS", 100)
    seen = []

    def meanwhile(share):
        records.create_task(title="meanwhile")
        seen.append(records.found("daily"))

    import_file(store, write_lines(tmp_path / "many.jsonl", sample_records(300)), meanwhile)
    assert seen == [[], [], []]
    assert (len(records.found("meanwhile")), records.list_personal_records()["total"]) == (3, 303)


def test_an_import_that_loses_a_race_takes_its_index_rows_back(records, store, tmp_path):
    source = write_lines(tmp_path / "late.jsonl", [("idea", {"title": "a"}), ("project", {"name": "Forge"})])
    with pytest.raises(Conflict, match="Nothing was imported"):
        import_file(store, source, lambda share: records.create_project(name="Forge"))
    assert [store.value(f"SELECT count(*) FROM {table}") for table in ("entries", "words", "pieces")] == [1, 1, 1]


def make_dsh_file(path, version=4):
    tables = {
        "experiences": "category, action, title, occurred_on, rating, note, tags",
        "projects": "name, description, status, updated_at",
        "project_logs": "project_id, date, title, content, status, tags",
        "tasks": "title, status, priority, due_at, done_at, project_id, website_id, source_type, source_id, updated_at",
        "blog_posts": "title, status, summary, content, tags, related_project_id, updated_at",
        "websites": "name, domain, repo, hosting, description, tags, updated_at",
        "ideas": "title, content, category, related_project_id",
        "daily_logs": "date, summary, raw_text",
        "relations": "from_type, from_id, relation_type, to_type, to_id",
    }
    at = "'2026-03-05T04:00:00.000Z'"
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA application_id = 0x50455253; PRAGMA user_version = {version};"
            + "".join(f"CREATE TABLE {name} (id, created_at, {columns});" for name, columns in tables.items())
            + f"""INSERT INTO experiences VALUES
                ('e1', {at}, 'movie', 'watched', '灵媒', '2026-03-05', 8.0, '', '["恐怖"]');
            INSERT INTO projects VALUES ('p1', {at}, 'Forge', '', 'PAUSED', {at});
            INSERT INTO tasks VALUES
                ('t1', {at}, '证书', 'DONE', 'LOW', NULL, '2026-03-06', 'p1', NULL, 'chat', NULL, {at});
            INSERT INTO relations VALUES ('r1', {at}, 'task', 't1', 'about', 'experience', 'e1');"""
        )
    return path


def test_a_dsh_personal_file_is_imported_and_left_as_it_was(records, store, tmp_path):
    source = make_dsh_file(tmp_path / "dsh 数据#1.db")
    before = source.read_bytes()
    assert import_file(store, source).added == {"experience": 1, "project": 1, "task": 1, "relation": 1}
    assert (source.read_bytes(), list(tmp_path.glob("dsh*"))) == (before, [source])
    assert records.found("恐怖") == ["e1"]
    task = records.get_personal_record(type="task", id="t1")
    assert (task["row"]["doneAt"], task["row"]["projectId"], task["links"][0]["toId"]) == ("2026-03-06", "p1", "e1")
    with pytest.raises(Unreadable, match="schema 3"):
        import_file(store, make_dsh_file(tmp_path / "old.db", version=3))


@pytest.mark.parametrize("change", ["ALTER TABLE relations DROP created_at", "UPDATE relations SET created_at = NULL"])
def test_a_dsh_personal_link_needs_no_time(records, store, tmp_path, change):
    with contextlib.closing(sqlite3.connect(source := make_dsh_file(tmp_path / "dsh.db"))) as connection:
        connection.executescript(change)
    assert import_file(store, source).added["relation"] == 1
    assert records.get_personal_record(type="task", id="t1")["links"][0]["relationType"] == "about"


def test_text_stays_text_in_a_spreadsheet(records, store):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "＝1", "007", "1e5", "3-4"]
    harmless = ['a,"b"\n=c', "1984", "灵媒"]
    for text in (*risky, *harmless):
        records.record_experience(category="c", action="a", title="t", note=text, rating=7.5, occurred_on="2020-01-02")
    text = exported(store, "csv")
    assert text.startswith("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text[1:], newline="")))
    assert [row["note"] for row in rows] == [*(f"'{text}" for text in risky), *harmless]
    assert {(row["type"], row["rating"], row["occurredOn"]) for row in rows} == {("experience", "7.5", "2020-01-02")}


def test_text_stays_text_in_markdown(records, store):
    title = "<script>x</script> ![a](http://a.example/b) *c* _d_ &amp; #"
    records.create_idea(title=title, content="```\n# heading\n<img src=x>")
    tokens = MarkdownIt().parse(exported(store, "md"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert title in [child.content for child in inline]
    assert [token.content for token in tokens if token.type == "fence"] == ["```\n# heading\n<img src=x>\n"]


def test_left_out_fields_get_their_defaults(store, load):
    load(("task", {"title": "t", "status": "done", "priority": None, "createdAt": "2020-01-02T03:04:05Z"}))
    row = json.loads(exported(store))["row"]
    assert row["createdAt"] == row["updatedAt"] == "2020-01-02T03:04:05.000Z"
    assert (row["status"], row["priority"], row["doneAt"][:7]) == ("DONE", "MEDIUM", "2020-01")
