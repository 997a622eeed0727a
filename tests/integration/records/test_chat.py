"""The requirement's examples as chats, with a scripted model, through the real process."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from pillion.records.catalogue import BY_NAME
from tests.support.model import Reply
from tests.support.records import Records, ids
from tests.support.sidecar import RpcError, eventually


@pytest.fixture
def records(sidecar):
    return Records.of(sidecar)


@pytest.fixture
def say(sidecar, model):
    """Each step is a round of the model: a call, or a function from the last result's text to a call."""

    def turn(text, *steps):
        def reply(step):
            return lambda request: Reply(calls=[step(request.messages[-1]["content"]) if callable(step) else step])

        model.script(*map(reply, steps))
        sidecar.call("sendMessage", text=text, conversationId="chat")
        return sidecar.events("toolResult")[-1]

    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "allow"}
    return turn


def shown_id(text):
    return re.search('"id":"(.+?)"', text)[1]


def get(type_name):
    return lambda text: ("get_personal_record", {"type": type_name, "id": shown_id(text)})


def change(tool, **arguments):
    def call(text):
        got = json.loads(text)
        key = (
            {"task_id": got["row"]["id"]} if tool == "complete_task" else {"type": got["type"], "id": got["row"]["id"]}
        )
        return tool, {**key, "expected_revision": got["revision"], **arguments}

    return call


def test_recording_and_asking(say, records, sidecar, model, spawn):
    film = {"category": "movie", "action": "watched", "title": "灵媒", "rating": 7.5}
    book = {"category": "book", "action": "read", "title": "失控", "note": "读了半本"}
    say("今天看了《灵媒》，7.5 分", ("record_experience", film))
    say("读了半本《失控》", ("record_experience", book))
    say(
        "Forge 今天定位了中文错位问题",
        ("record_project_log", {"project": "Forge", "title": "定位了 streaming 中文错位问题"}),
    )
    say("周末检查博客证书", ("create_task", {"title": "检查博客的 HTTPS 证书", "due_in": "this-weekend"}))
    [task] = records.query_tasks()["records"]
    assert date.fromisoformat(task["dueAt"]).weekday() >= 5
    assert task["id"] in say("我有哪些事情没做？", ("query_tasks", {"statuses": ["TODO", "DOING"]}))["text"]
    assert task["id"] in say("博客证书", ("search_personal_data", {"text": "博客证书"}))["text"]
    assert "1 found" in say("那个问题", ("search_personal_data", {"text": "streaming 中文错位"}))["text"]
    review = say("本周回顾", ("generate_weekly_review", {}))["text"]
    assert all(fact in review for fact in ("灵媒", "7.5", "失控", '"project":"Forge"', "HTTPS"))
    # One round for the call and one for the answer, and no question to the user.
    assert (len(model.requests), sidecar.asked) == (16, [])
    sidecar.kill()
    assert Records.of(spawn()).query_experiences(text="灵媒")["records"][0]["rating"] == 7.5


def test_correcting(say, records, sidecar):
    film = records.record_experience(category="movie", action="watched", title="灵媒", rating=7.5)
    records.record_daily_log(summary="重复的一条")
    task, idea = records.create_task(title="检查证书"), records.create_idea(title="写一篇想法")
    [project] = ids(records.create_project(name="博客"))

    def search(text):
        return "search_personal_data", {"text": text}

    say(
        "刚才那部电影评分改成 8 分",
        search("灵媒"),
        get("experience"),
        change("update_personal_record", patch={"rating": 8}),
    )
    say("这条记重复了，删掉", search("重复"), get("daily_log"), change("delete_personal_record"))
    say("证书检查已经完成", search("证书"), get("task"), change("complete_task"))
    relate = change("update_personal_record", patch={"relatedProjectId": project})
    say("把那个想法关联到博客项目", search("想法"), get("idea"), relate)
    assert records.get(film)["row"]["rating"] == 8
    assert records.found("重复") == []
    assert records.get(task)["row"]["status"] == "DONE"
    assert records.get(idea)["row"]["relatedProjectId"] == project
    questions = [asked["params"] for asked in sidecar.asked]
    assert len(questions) == 4
    assert "-rating: 7.5\n+rating: 8\n" in questions[0]["diff"]
    assert '-summary: "重复的一条"' in questions[1]["diff"]


def test_a_denied_change_leaves_the_record(say, records, sidecar):
    idea = records.create_idea(title="keep me")
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "deny"}
    lookup = ("get_personal_record", {"type": "idea", "id": ids(idea)[0]})
    assert say("delete it", lookup, change("delete_personal_record"))["isError"]
    assert (records.get(idea), records.found("keep")) == (idea, ids(idea))


def test_an_identical_create_is_saved_once_in_a_turn(sidecar, model, records):
    call, reordered = ("create_idea", {"title": "a", "content": "b"}), ("create_idea", {"content": "b", "title": "a"})
    for total in (1, 2):
        model.script(Reply(calls=[call, reordered]), Reply(calls=[call]))
        sidecar.call("sendMessage", text="An idea", conversationId="chat")
        assert records.list_personal_records()["total"] == total
    assert len({shown_id(result["text"]) for result in sidecar.events("toolResult")}) == 2


def test_the_skill_and_tools_are_in_a_small_first_request_that_opens_no_database(sidecar, model, home):
    sidecar.call("sendMessage", text="hi")
    assert len(model.last.raw) < 15_000
    assert "If several records fit, ask which" in model.last.system
    assert not (home / "personal.db").exists()
    sent = [tool for tool in model.last.body["tools"] if tool["function"]["name"] in BY_NAME]
    assert len(sent) == 26
    assert len(json.dumps(sent, separators=(",", ":"))) <= 9300


def test_today_and_week_and_their_switches(sidecar, model, home, write):
    for command, tool in (("/today", "generate_daily_review"), ("/week", "generate_weekly_review")):
        sidecar.call("sendMessage", text=command)
        assert tool in model.last.messages[-1]["content"]
        assert tool in model.last.tool_names
    write(home / "config.toml", "[records]\nenable_daily_review = false")
    sidecar.call("sendMessage", text="hi")
    assert [name for name in model.last.tool_names if "review" in name] == ["generate_weekly_review"]
    assert "If several records fit" in model.last.system


def test_a_broken_file_or_setting_is_reported_and_the_chat_goes_on(sidecar, records, home, write):
    write(home / "personal.db", b"not a database" * 100)
    assert records.fails.create_idea(title="x")["kind"] == "unreadable"
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
    assert (home / "personal.db").read_bytes() == b"not a database" * 100
    write(home / "config.toml", "[records]\ndatabse_path = 'x'")
    assert "records.databse_path" in records.fails.create_idea(title="x")["text"]
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
    write(home / "config.toml", "[records]\ndatabase_path = 'elsewhere/mine.db'")
    records.create_idea(title="x")
    assert (home / "elsewhere" / "mine.db").stat().st_size


def test_a_waiting_write_holds_up_neither_a_chat_nor_a_search(sidecar, records, home):
    idea = records.create_idea(title="first")
    with closing(sqlite3.connect(home / "personal.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = [sidecar.start("callTool", name="create_idea", arguments={"title": "later"}) for _ in range(10)]
        assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
        assert records.found("first") == ids(idea)
        assert not any(call.done() for call in waiting)
    eventually(lambda: len(records.found("later")) == 10)


def test_errors_speak_the_clients_language_and_logs_hold_no_records(spawn, model, home):
    records = Records.of(spawn({**model.environment(), "PILLION_LOG_LEVEL": "debug"}, locale="zh-CN"))
    records.create_idea(title="confidential")
    assert "不是有效日期" in records.fails.record_daily_log(summary="confidential", date="2026-02-30")["text"]
    assert "confidential" not in (home / "logs" / "pillion.log").read_text("utf-8")


def test_calls_are_read_as_models_write_them_and_faults_are_named(records):
    task = records.create_task(title="t", priority="high", due_at=None, project="")["row"]
    assert (task["priority"], task["dueAt"], task["projectId"]) == ("HIGH", None, None)
    film = {"category": "movie", "action": "watched", "title": "t"}
    for fault, cause in (({"rating": 11}, "from 0 to 10"), ({"stars": 1}, "stars"), ({"title": 5}, "must be text")):
        failure = records.fails.record_experience(**{**film, **fault})
        assert (failure["kind"], cause in failure["text"]) == ("invalid", True)


def test_a_retry_saves_nothing_twice_unless_it_was_deleted(sidecar, model, records, spawn):
    swim = {"category": "sport", "action": "swam", "title": "Swim"}
    respelt = {**swim, "category": "Sport", "title": "swim ", "tags": []}

    def attempt(through, calls, **options):
        model.script(Reply(calls=[("record_experience", call) for call in calls]), Reply("Sav", ending="drop"))
        with pytest.raises(RpcError):
            through.call("sendMessage", conversationId="chat", **options)
        asked = through.call("getConversation", conversationId="chat")["messages"][0]["id"]
        return {"text": "", "replaceFrom": asked}

    retry = attempt(sidecar, [swim], text="I swam")
    retry = attempt(spawn(), [swim, respelt], **retry)
    [saved] = records.query_experiences()["records"]
    records.delete(records.get_personal_record(type="experience", id=saved["id"]))
    attempt(sidecar, [swim, {**swim, "occurred_on": "2020-01-01"}], **retry)
    assert records.query_experiences()["total"] == 2
