"""Creating, patching, deleting and undoing."""

from datetime import timedelta

import pytest

from pillion.records import index
from tests.support.records import addressed, ids

FILM = {"category": "movie", "action": "watched", "title": "灵媒"}


def test_defaults_and_tidying(records, store):
    row = records.record_experience(category=" Movie ", action="WATCHED", title=" 灵媒 ", tags=["a", " a", ""])["row"]
    given = {name: row[name] for name in ("id", "createdAt")}
    assert row == {**given, **FILM, "occurredOn": str(store.today), "rating": None, "note": "", "tags": ["a"]}
    task = records.create_task(title="t", due_at="", project=None)["row"]
    assert (task["status"], task["priority"], task["dueAt"], task["doneAt"]) == ("TODO", "MEDIUM", None, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rating": 11}, "rating must be a number from 0 to 10, not 11"),
        ({"rating": True}, "rating must be a number"),
        ({"rating": float("nan")}, "rating must be a number"),
        ({"occurred_on": "2026-02-30"}, 'occurred_on "2026-02-30" is not a real date'),
        ({"occurred_on": "2999-01-01"}, "cannot lie in the future"),
        ({"stars": 5}, 'Unknown field "stars"'),
        ({"title": "  "}, "title cannot be empty"),
        ({"title": None}, "title is required"),
        ({"title": "x" * 10_001}, "title is longer than 10,000"),
        ({"note": "a\0b"}, "note holds binary data"),
        ({"note": "\ud800"}, "note holds binary data"),
        ({"tags": "a,b"}, "tags must be a list"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(records, arguments, cause):
    failure = records.fails.record_experience(**{**FILM, **arguments})
    assert failure["kind"] == "invalid"
    assert cause in failure["text"]
    assert records.list_personal_records()["total"] == 0


def test_projects_and_websites_are_named_as_people_name_them(records):
    log = records.record_project_log(project="Forge", title="one")["row"]
    assert records.record_project_log(project="forge", title="two")["row"]["projectId"] == log["projectId"]
    site = records.register_website(name="Blog", domain="https://Blog.Example.com/")["row"]
    assert site["domain"] == "blog.example.com"
    for written in ("blog", "BLOG.example.com", site["id"]):
        assert records.create_task(title="t", website=written)["row"]["websiteId"] == site["id"]
    records.register_website(name="Blog", domain="other.example")
    assert "Several websites" in records.fails.create_task(title="t", website="Blog")["text"]
    assert records.fails.create_idea(title="i", related_project="Nowhere")["kind"] == "notFound"
    assert records.fails.create_project(name="FORGE")["kind"] == "conflict"
    assert records.fails.register_website(name="Again", domain="blog.example.com")["kind"] == "conflict"


def test_a_failed_log_leaves_no_new_project(records):
    records.fails.record_project_log(project="Ghost", title="t", date="2026-02-30")
    assert records.list_personal_records()["total"] == 0
    assert records.found("ghost") == []


def test_omitted_keeps_and_empty_clears(records):
    film = records.record_experience(**FILM, rating=7.5, note="scary", tags=["horror"])
    rated = records.update(film, rating=8)
    assert rated["row"] == {**film["row"], "rating": 8}
    cleared = records.update(rated, rating=None, note="", tags=[])
    assert cleared["row"] == {**film["row"], "rating": None, "note": "", "tags": []}
    assert records.get(film) == cleared
    assert records.found("scary horror", match="any") == []


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({}, "at least one field"),
        ({"id": "x"}, "id cannot be changed"),
        ({"createdAt": "2020-01-01"}, "createdAt cannot be changed"),
        ({"doneAt": "2020-01-01"}, "doneAt cannot be changed"),
        ({"due_at": "2020-01-01"}, 'Unknown field "due_at"'),
        ({"title": ""}, "title cannot be empty"),
        ({"title": None}, "title cannot be null"),
        ({"projectId": ""}, "null clears it"),
        ({"projectId": "Forge"}, "No project has the id"),
        ({"status": "FINISHED"}, "TODO, DOING, DONE, CANCELLED"),
        ({"dueIn": "someday"}, "dueIn must be one of"),
        ({"sourceType": "idea"}, "both"),
        ({"sourceType": None, "sourceId": "x"}, "both"),
    ],
)
def test_a_bad_patch_changes_nothing(records, patch, cause):
    records.create_project(name="Forge")
    task = records.create_task(title="t")
    assert cause in records.fails.update(task, **patch)["text"]
    assert records.get(task) == task


def test_source_is_set_and_cleared_as_a_pair(records):
    task = records.update(records.create_task(title="t"), sourceType="idea", sourceId="one")
    task = records.update(task, sourceId="two")
    assert records.fails.update(task, sourceId=None)["kind"] == "invalid"
    assert records.update(task, sourceType=None, sourceId=None)["row"]["sourceType"] is None


def test_due_at_overrides_due_in_even_when_null(records, store):
    task = records.update(records.create_task(title="t"), dueIn="tomorrow")
    assert task["row"]["dueAt"] == str(store.today + timedelta(1))
    task = records.update(task, dueIn="today", dueAt="2030/1/2")
    assert task["row"]["dueAt"] == "2030-01-02"
    task = records.update(task, dueIn="today", dueAt=None)
    assert task["row"]["dueAt"] is None
    address = {"task_id": task["row"]["id"], "expected_revision": task["revision"]}
    assert records.update_task(**address, due_in="today", due_at=None, priority="HIGH")["row"]["dueAt"] is None


def test_done_at_is_set_kept_and_cleared(records, load, store):
    load(("task", {"id": "old", "title": "t", "status": "DONE", "doneAt": "2020-05-06"}))
    task = records.get_personal_record(type="task", id="old")
    assert records.complete_task(task_id="old", expected_revision=task["revision"]) == task
    task = records.update(task, status="DONE", title="renamed")
    assert task["row"]["doneAt"] == "2020-05-06"
    task = records.update_task(task_id="old", expected_revision=task["revision"], status="DOING")
    assert task["row"]["doneAt"] is None
    assert records.complete_task(task_id="old", expected_revision=task["revision"])["row"]["doneAt"] == str(store.today)


def test_a_revision_is_a_fingerprint_of_the_content(records):
    post = records.create_blog_post(title="first", summary="s")
    post_id, stale = post["row"]["id"], post["revision"]
    changed = records.update_blog_post(post_id=post_id, expected_revision=stale, title="second", summary="")
    assert changed["row"]["summary"] == ""
    assert records.fails.update_blog_post(post_id=post_id, expected_revision=stale, title="x")["kind"] == "conflict"
    assert records.fails.delete(post)["kind"] == "conflict"
    assert records.update(changed, title="first", summary="s")["revision"] == stale


def test_references_block_a_delete_and_nothing_cascades(records):
    project = records.create_project(name="Forge")
    log = records.record_project_log(project="Forge", title="log")
    others = [
        records.create_task(title="task", project="Forge", source_type="project", source_id=ids(project)[0]),
        records.create_blog_post(title="post", related_project="Forge"),
        records.create_idea(title="idea", related_project="Forge"),
        records.create_task(title="sourced", source_type="project", source_id=ids(project)[0]),
    ]
    records.create_task(title="another type", source_type="idea", source_id=ids(project)[0])
    failure = records.fails.delete(project)
    assert (failure["kind"], failure["total"]) == ("referenced", 5)
    assert [reference["id"] for reference in failure["references"]] == ids(log, *others)
    records.delete(log)
    for other in others:
        pointers = ("projectId", "relatedProjectId", "sourceType", "sourceId")
        records.update(other, **{name: None for name in pointers if name in other["row"]})
    assert records.delete(project) == {"type": "project", "row": project["row"]}
    assert records.list_personal_records()["total"] == 5


def link_between(one, other):
    return {"from_type": one["type"], "from_id": ids(one)[0], "to_type": other["type"], "to_id": ids(other)[0]}


def test_links_go_with_either_end_and_come_back_with_both(records):
    idea, task = records.create_idea(title="idea"), records.create_task(title="task")
    links = records.link_personal_records(**link_between(idea, task))["links"]
    assert records.link_personal_records(**link_between(idea, task))["links"] == links
    assert records.get(task)["links"] == links
    records.delete(idea)
    assert "links" not in records.get(task)
    records.delete(task)
    for record in (idea, task):
        records.undo_personal_change(type=record["type"], id=ids(record)[0])
    assert records.get(idea)["links"] == links
    assert records.fails.unlink_personal_records(**link_between(idea, task), relation_type="x")["kind"] == "notFound"
    assert records.unlink_personal_records(**link_between(task, idea))["links"] == links
    assert records.fails.link_personal_records(**link_between(idea, idea))["kind"] == "invalid"


def test_undo_steps_back_one_change_at_a_time(records):
    first = records.create_idea(title="first")
    second = records.update(first, title="second")
    records.delete(second)
    assert records.undo_personal_change() == {**second, "undone": "delete"}
    assert records.undo_personal_change() == {**first, "undone": "update"}
    assert records.fails.undo_personal_change()["kind"] == "notFound"
    assert (records.found("first"), records.found("second")) == (ids(first), [])


def test_undo_waits_until_it_fits_again(records):
    log = records.record_project_log(project="Forge", title="log")
    records.delete(log)
    records.delete(records.get_personal_record(type="project", id=log["row"]["projectId"]))
    assert "No project has the id" in records.fails.undo_personal_change(type="project_log", id=ids(log)[0])["text"]
    usurper = records.create_project(name="Forge")
    assert records.fails.undo_personal_change()["kind"] == "conflict"
    records.delete(usurper, permanent=True)
    assert [records.undo_personal_change()["type"] for _ in range(2)] == ["project", "project_log"]


def test_a_change_is_permanent_after_seven_days(records, store):
    for title, age in (("recent", "-167 hours"), ("ancient", "-169 hours")):
        records.delete(idea := records.create_idea(title=title))
        store.run("UPDATE changes SET made_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?) WHERE id = ?", age, *ids(idea))
    assert records.undo_personal_change()["row"]["title"] == "recent"
    assert records.fails.undo_personal_change()["kind"] == "notFound"
    assert store.value("SELECT count(row) FROM changes") == 0


def test_a_failure_half_way_rolls_back_the_row_its_links_and_the_index(records, monkeypatch):
    idea, task = records.create_idea(title="before"), records.create_task(title="task")
    records.link_personal_records(**link_between(idea, task))
    stored, remove = records.get(idea), index.remove

    def remove_and_fail(*arguments):
        remove(*arguments)
        raise OSError

    monkeypatch.setattr(index, "remove", remove_and_fail)
    for attempt in (
        lambda: records.update(idea, title="after"),
        lambda: records.delete_personal_record(**addressed(idea)),
    ):
        with pytest.raises(OSError):  # noqa: PT011
            attempt()
        assert records.get(idea) == stored
        assert (records.found("before"), records.found("after")) == (ids(idea), [])
    assert records.fails.undo_personal_change()["kind"] == "notFound"
