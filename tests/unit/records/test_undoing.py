"""Every change can be undone by its number and redone, and no undo takes later work with it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pillion.core.errors import Conflict, NotFound
from pillion.records import history, undoing, upkeep
from pillion.records.exporting import all_rows
from pillion.records.kinds import IDEA, KINDS
from tests.support.records import ids, sample_records


def everything(store):
    with store.reading():
        return list(all_rows(store, list(KINDS.values()), bool))


def undo(store, target=None):
    with store.writing():
        return undoing.undo(store, target).change.description


def redo(store, target=None):
    with store.writing():
        return undoing.redo(store, target).change.description


def test_an_import_is_undone_and_redone_whole_and_an_earlier_edit_stays(records, store, load):
    mine = records.update(records.create_idea(title="draft"), title="edited")
    before = everything(store)
    link = {"fromType": "idea", "fromId": ids(mine)[0], "toType": "project", "toId": "project-0"}
    load(*sample_records(120), ("relation", link))
    after = everything(store)
    assert "latest change is importing load.jsonl" in records.fails.undo_personal_change()["text"]
    assert undo(store) == "importing load.jsonl"
    assert (everything(store), records.found("needle")) == (before, [])
    assert redo(store) == "importing load.jsonl"
    assert (everything(store), len(records.found("needle"))) == (after, 1)


def test_an_import_is_not_undone_over_later_work(records, store, load):
    change = load(("project", {"id": "p", "name": "Forge"}), ("idea", {"id": "i", "title": "old"})).change
    records.update(records.get_personal_record(type="idea", id="i"), title="my own words")
    with pytest.raises(Conflict, match="First undo changing “my own words”"):
        undo(store, change)
    undo(store)
    records.create_task(title="mine", project="Forge")
    with pytest.raises(Conflict, match="mine"):
        undo(store, change)
    assert [undo(store), undo(store)] == ["adding “mine”", "importing load.jsonl"]


def test_a_numbered_undo_takes_back_that_change_or_nothing(records, store):
    idea = records.create_idea(title="one")
    second = records.update(idea, title="two")
    change = history.latest(store, None, undone=False).number
    other = records.create_task(title="later, and another record")
    third = records.update(second, title="three")
    with pytest.raises(Conflict, match="changed since"):
        undo(store, change)
    assert records.get(idea) == third
    undo(store)
    undo(store, change)
    assert (records.get(idea), records.get(other)) == (idea, other)
    with pytest.raises(Conflict, match="done already"):
        undo(store, change)


def test_a_new_change_of_a_record_ends_its_redo(records, store):
    idea = records.create_idea(title="one")
    records.update(idea, title="two")
    undo(store)
    records.update(idea, title="other")
    with pytest.raises(NotFound):
        redo(store)


@pytest.mark.parametrize("target", [None, (IDEA, "i")])
def test_what_an_undo_put_aside_is_erased_too(store, load, home, target):
    load(("idea", {"id": "i", "title": "qzjxkwv"}))
    undo(store)
    assert upkeep.purge(store, target, bool) == 1
    assert not any(b"zjxkwv" in path.read_bytes() for path in home.glob("personal.db*"))


@settings(max_examples=20, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(["add", "import", "edit", "delete"]), st.integers(0, 9)), max_size=8))
def test_any_changes_are_undone_and_redone_through_the_same_states(records, store, load, steps):
    states = [everything(store)]
    for action, number in steps:
        rows = [row for _, row in states[-1]]
        if action == "import":
            load(("idea", {"title": "a"}), ("idea", {"title": "b"}))
        elif action == "add" or not rows:
            records.create_idea(title="new")
        else:
            record = records.get_personal_record(type="idea", id=rows[number % len(rows)]["id"])
            records.delete(record) if action == "delete" else records.update(record, title=f"{record['row']['title']}!")
        states.append(everything(store))
    for step, expected in [*((undo, state) for state in states[-2::-1]), *((redo, state) for state in states[1:])]:
        step(store)
        assert everything(store) == expected


def test_the_undo_tool_does_not_pass_over_an_addition(records):
    edited = records.update(records.create_idea(title="draft"), title="edited")
    task = records.create_task(title="mistake")
    cure = f"adding “mistake”. To take it back, delete task {ids(task)[0]}."
    for named in ({}, {"type": "task", "id": ids(task)[0]}):
        assert cure in records.fails.undo_personal_change(**named)["text"]
    assert (records.get(edited), records.get(task)) == (edited, task)
    assert records.undo_personal_change(type="idea", id=ids(edited)[0])["row"]["title"] == "draft"
