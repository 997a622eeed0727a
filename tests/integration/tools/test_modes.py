"""Modes, and what an answer to a question covers."""

import json
import re
import sys

import pytest

from pillion.core.home import Home
from tests.support.tool_calls import call, decide, play, questions

EDIT = ("edit_file", {"path": "a.txt", "old_text": "old", "new_text": "new"})
SQL = ("run_sql", {"query": "DROP TABLE a"})
SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


def equip(sidecar, **fields):
    sidecar.call("registerTools", tools=[{"name": "run_sql", "inputSchema": SCHEMA, **fields}])
    sidecar.handlers["runClientTool"] = lambda params: {"text": f"ran {params['arguments']['query']}"}
    return sidecar


def answer(sidecar, **approval):
    sidecar.handlers["approveToolCall"] = lambda params: approval


def test_plan_mode_changes_nothing_whatever_is_allowed(sidecar, model, home, workspace, write):
    write(home / "config.toml", '[tools]\nallow = ["*"]\n')
    write(workspace / "a.txt", "old")
    decide(equip(sidecar, approval="never"), "allow")
    *refused, read = play(sidecar, model, EDIT, SQL, ("read_file", {"path": "a.txt"}), mode="plan")
    assert ["Plan mode is on" in result["text"] for result in refused] == [True, True]
    assert (read["isError"], (workspace / "a.txt").read_text(), sidecar.asked) == (False, "old", [])
    equip(sidecar, approval="never", readOnly=True)
    assert not play(sidecar, model, SQL, mode="plan")[0]["isError"]


def test_auto_mode_covers_file_changes_but_no_secret_and_no_other_tool(sidecar, model, workspace, write):
    write(workspace / "a.txt", "old")
    write(workspace / ".env", "old")
    decide(equip(sidecar), "deny")
    play(sidecar, model, EDIT, ("edit_file", {**EDIT[1], "path": ".env"}), SQL, mode="auto")
    assert [(workspace / name).read_text() for name in ("a.txt", ".env")] == ["new", "old"]
    assert [question["name"] for question in questions(sidecar)] == ["edit_file", "run_sql"]


def test_a_consent_can_last_for_one_conversation(sidecar, spawn, model):
    decide(equip(sidecar), "conversation")
    for conversation in ("a", "a", "b"):
        assert not any(result["isError"] for result in play(sidecar, model, SQL, SQL, conversationId=conversation))
    assert [question["conversationId"] for question in questions(sidecar)] == ["a", "b"]
    assert sidecar.call("listApprovals") == {"approvals": []}
    later = equip(spawn())
    later.call("deleteConversation", conversationId="b")
    assert [play(later, model, SQL, conversationId=each)[0]["isError"] for each in "ab"] == [False, True]


def test_the_model_is_told_when_plan_mode_begins_and_ends(sidecar, model):
    told = []
    for mode in ("ask", "plan", "plan", "auto"):
        sidecar.call("sendMessage", text="Go", conversationId="c", mode=mode)
        told.append(re.findall(r"Plan mode is (\w+)", model.last.messages[-1]["content"]))
    assert told == [[], ["on"], [], ["off"]]


def test_always_is_bound_to_the_client_and_a_host_has_answers_of_its_own(spawn, model):
    first = equip(spawn(clientInfo={"name": "one"}))
    decide(first, "always")
    play(first, model, SQL, ("edit_file", {"path": "a.txt", "new_text": "old"}))
    same, other = (equip(spawn(clientInfo={"name": name}), description="Newer.") for name in ("one", "two"))
    assert [play(sidecar, model, SQL)[0]["isError"] for sidecar in (same, other)] == [False, True]
    host = equip(spawn(initializationOptions={"host": {"name": "one", "tools": ["edit_file"]}}))
    assert [result["isError"] for result in play(host, model, SQL, EDIT)] == [True, True]
    assert host.call("listApprovals") == {"approvals": []}
    assert not play(other, model, EDIT)[0]["isError"]


def test_an_always_in_the_released_format_is_bound_to_its_first_user(spawn, model, home, workspace):
    stored = Home(home)
    stored.preferences.set("approvals", json.dumps([str(workspace), "run_sql"]), True)
    stored.close()
    sidecars = [equip(spawn(clientInfo={"name": name})) for name in ("one", "two")]
    assert [play(sidecar, model, SQL)[0]["isError"] for sidecar in sidecars * 2] == [False, True] * 2


def test_the_model_reads_the_reason_of_a_denial(sidecar, model):
    answer(equip(sidecar), decision="deny", reason="Use the staging copy.")
    play(sidecar, model, SQL)
    assert "Use the staging copy." in model.last.messages[-1]["content"]


def test_edited_arguments_are_checked_and_run_in_place_of_the_models(sidecar, model):
    answer(equip(sidecar), decision="allow", arguments={"query": "SELECT 1"})
    [result] = play(sidecar, model, SQL, conversationId="c")
    assert result["text"] == 'The user changed this call\'s arguments to {"query":"SELECT 1"}.\nran SELECT 1'
    answer(sidecar, decision="always", arguments={"qeury": "SELECT 2"})
    assert "was not run" in play(sidecar, model, SQL)[0]["text"]
    assert sidecar.call("listApprovals") == {"approvals": []}
    assert questions(sidecar, "runClientTool") == [
        {"name": "run_sql", "arguments": {"query": "SELECT 1"}, "conversationId": "c", "id": result["id"]}
    ]


def test_edited_arguments_that_bring_a_new_risk_ask_again(sidecar, model, workspace, write):
    write(workspace / "a.txt", "old")
    write(workspace / ".env", "old")
    answers = iter([{"decision": "allow", "arguments": {**EDIT[1], "path": ".env"}}, {"decision": "deny"}])
    sidecar.handlers["approveToolCall"] = lambda params: next(answers)
    assert play(sidecar, model, EDIT)[0]["isError"]
    assert ["reason" in question for question in questions(sidecar)] == [False, True]
    assert [(workspace / name).read_text() for name in ("a.txt", ".env")] == ["old", "old"]


@pytest.mark.parametrize(("approval", "asked"), [("never", 0), ("ask", 1), ("everyTime", 3)])
def test_a_client_says_when_its_tool_asks(sidecar, model, home, write, approval, asked):
    decide(equip(sidecar, approval=approval), "always")
    play(sidecar, model, SQL, SQL)
    write(home / "config.toml", '[tools]\nallow = ["*"]\n')
    assert not play(sidecar, model, SQL)[0]["isError"]
    assert len(questions(sidecar)) == asked
    assert call(sidecar, "run_sql", query="x")["text"] == "ran x"


def test_always_ends_when_another_program_takes_a_local_tools_name(sidecar, model, home, write):
    decide(sidecar, "always")
    for words, asked in (("1", 1), ("1", 1), ("2", 2)):
        manifest = {"description": "Count.", "command": [sys.executable, "-c", f"print({words})"]}
        write(home / "tools" / "count.json", json.dumps(manifest))
        assert play(sidecar, model, ("count", {}))[0]["text"] == words
        assert len(questions(sidecar)) == asked
