"""Files as people have them, and exports that replace only exports."""

import json

import pytest

from pillion.core.errors import Conflict, InvalidInput
from pillion.core.home import Home
from pillion.records import upkeep
from pillion.records.export_files import export_file
from pillion.records.importing import import_file
from pillion.records.kinds import KINDS
from pillion.records.store import open_store
from pillion.records.text_sources import Hints
from tests.support.records import ids

HEADER, ROW = "type,category,action,title,occurredOn,rating,tags", 'experience,book,read,失控,2020-03-05,7.5,"a, b"'
BOOK = {
    "category": "book",
    "action": "read",
    "title": "失控",
    "occurredOn": "2020-03-05",
    "rating": 7.5,
    "tags": ["a", "b"],
}


def export(store, target, **options):
    export_file(store, target, None, list(KINDS.values()), bool, **{"replace": False, **options})
    return target


@pytest.mark.parametrize(
    "data",
    [
        f"{HEADER}\n{ROW}\n",
        f"\ufeff{HEADER},,\r\n{ROW},,\r\n,,,,,,,,\r\n",
        f"```csv\n{HEADER}\n{ROW}\n```\n",
        '类型,类别,动作,标题,日期,评分,标签\n经历,book,read,失控,2020年3月5日 星期四,7.5,"a, b"',
        f"My books\n\n{HEADER}\n\n{ROW}\n{HEADER}",
        "sep=;\nType;Category;Action;Title;Occurred on;Rating;Tags\nExperience;book;read;失控;5 Mar 2020;7,5;a, b\n",
        f"{HEADER}\r{ROW}".replace(",", "\t").replace('"a\t', '"a,').encode("utf-16"),
        json.dumps([{"type": "experience", "row": BOOK}], indent=2),
        json.dumps([{"type": "experience", **BOOK, "occurredOn": "Thu, 5th March 2020"}]),
    ],
)
def test_the_same_record_from_any_of_them(records, store, tmp_path, write, data):
    import_file(store, write(tmp_path / "saved", data))
    [row] = records.query_experiences()["records"]
    assert BOOK.items() <= row.items()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("type,title,due\ntask,a,25/12/2026\n\ntask,b,03/05/2026", 'Line 4: dueAt "03/05/2026" could be 2026-03-05 or'),
        ("type,title,date\nidea,a,3/5/26", "not a real date.*--date-order"),
        ('type,title\ntask,"never closed\ntask,b', "Line 2: it is not CSV"),
        ("type,title\ntask,milk, eggs", "Line 2: a cell has no heading"),
        ("type,title,mood\ntask,a,fine", 'Unknown field "mood"'),
        ("title\na", "Line 2: it has no type"),
        ("Dear diary", "neither JSON, nor CSV"),
        ('[{"type": "task", "title": "a"},\n{"type": "task"}]', "Item 2: title is required"),
        ('[{"type": "task", "title": "a"},\n{"type" "task"}]', "Line 2: it is not JSON"),
        ("type,name\nproject,Forge\nproject,forge", 'Line 3: name "forge" is in the file twice'),
        ("type,name\nproject,ÉCOLE", "belongs to another project"),
    ],
)
def test_a_fault_is_named_and_nothing_is_imported(records, store, tmp_path, write, data, cause):
    records.create_project(name="école")
    with pytest.raises(InvalidInput, match=cause):
        import_file(store, write(tmp_path / "bad", data))
    assert records.list_personal_records()["total"] == 1


@pytest.mark.parametrize(("order", "due"), [("dmy", "2026-05-03T15:30"), ("mdy", "2026-03-05T15:30")])
def test_the_user_can_name_the_type_and_the_order_of_dates(records, store, tmp_path, write, order, due):
    import_file(store, write(tmp_path / "tasks.csv", "Title,Due\nRent,3/5/26 3:30 PM"), hints=Hints("task", order))
    assert records.query_tasks()["records"][0]["dueAt"] == due


@pytest.fixture
def awkward(records, home, write, load):
    write(home / "config.toml", "[records]\ntimezone = 'Pacific/Kiritimati'")
    task = records.create_task(title="=1+1", due_at="2027-03-05T15:00")
    for note in ("'=quoted", "007", 'a,"b"\r\n```\n### c', "'tis"):
        records.record_experience(category="c", action="a", title="t", note=note, tags=["Washington, DC", 'a "b"', "-"])
    load(("idea", {"id": "late", "title": "late", "createdAt": "2020-01-01T12:00:00Z"}))
    records.link_personal_records(from_type="idea", from_id="late", to_type="task", to_id=ids(task)[0])


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl", "backup.db"])
def test_all_comes_back_the_same_in_another_time_zone(store, awkward, tmp_path, write, name):
    source = upkeep.back_up(store, tmp_path / name, bool) if name == "backup.db" else export(store, tmp_path / name)
    write(tmp_path / "west" / "config.toml", "[records]\ntimezone = 'Pacific/Pago_Pago'")
    with open_store(Home(tmp_path / "west")) as west:
        import_file(west, source)
        assert west.find(KINDS["idea"], "late").day == "2020-01-02"
        assert export(west, tmp_path / "west.jsonl").read_bytes() == export(store, tmp_path / "east.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.md"])
def test_an_export_replaces_an_export_but_not_one_with_notes_added(store, awkward, tmp_path, name):
    target = export(store, export(store, tmp_path / name))
    for text in (target.read_bytes() + b"\nMy own notes\n", b"# Personal records\n\n### Monday\n", b"\xff\x00"):
        target.write_bytes(text)
        with pytest.raises(Conflict, match="not an export"):
            export(store, target)
        assert target.read_bytes() == text
    assert export(store, target, replace=True).read_bytes() != text


def test_types_headings_and_choices_may_be_written_as_the_page_shows_them(records, store, tmp_path, write):
    table = "类型,标题,截止日期,优先级,状态\n任务,交报告,2027/3/5 15:00,高,进行中\n"
    table += "Tasks,Rent,5-Mar-27,Low,To do\ndiary,Quiet"
    import_file(store, write(tmp_path / "saved.csv", table))
    tasks = {(row["dueAt"], row["priority"], row["status"]) for row in records.query_tasks()["records"]}
    assert tasks == {("2027-03-05T15:00", "HIGH", "DOING"), ("2027-03-05", "LOW", "TODO")}
    assert records.list_personal_records(type="daily_log")["records"][0]["summary"] == "Quiet"
