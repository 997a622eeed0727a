import threading

import pytest

from tests.support.acp import choosing
from tests.support.model import Reply, chunk, sse
from tests.support.programs import program
from tests.support.sidecar import eventually

ASK = "session/request_permission"
FILES = {"readTextFile": True, "writeTextFile": True}


def edit(old, new):
    return Reply(calls=[("edit_file", {"path": "a.txt", "old_text": old, "new_text": new})])


@pytest.fixture
def file(workspace, write):
    return write(workspace / "a.txt", "one\ntwo\n")


def test_each_session_has_the_rules_and_files_of_its_own_folder(agent, model, workspace, tmp_path, file, write):
    write(workspace / "AGENTS.md", "RULE-HERE")
    model.script(Reply(calls=[("read_file", {"path": "a.txt"})]))
    agent.prompt("hi")
    [card] = agent.cards()
    assert (card["kind"], card["status"], card["locations"]) == ("read", "completed", [{"path": str(file)}])
    assert "two" in card["content"][0]["content"]["text"]
    assert "RULE-HERE" in model.last.system
    agent.new_session(write(tmp_path / "other" / "AGENTS.md", "RULE-THERE").parent)
    agent.prompt("hi")
    assert ("RULE-HERE" in model.last.system, "RULE-THERE" in model.last.system) == (False, True)


def test_an_edit_asks_with_its_diff_and_always_is_remembered(agent, model, file):
    agent.handlers[ASK] = choosing("allow_always")
    model.script(edit("two", "2"), edit("one", "1"))
    agent.prompt("go")
    [question] = agent.asked
    diff = {"type": "diff", "path": str(file), "oldText": "one\ntwo\n", "newText": "one\n2\n"}
    assert diff in question["params"]["toolCall"]["content"]
    assert diff in agent.cards()[0]["content"]
    assert ([card["status"] for card in agent.cards()], file.read_text()) == (["completed"] * 3, "1\n2\n")


def test_any_answer_but_an_offered_allow_denies(agent, model, file):
    answers = [
        choosing("reject_once"),
        lambda request: {"outcome": {"outcome": "cancelled"}},
        lambda request: {"outcome": {"outcome": "selected", "optionId": ["allow"]}},
        lambda request: None,
        None,
    ]
    for answer in answers:
        agent.handlers = {ASK: answer} if answer else {}
        model.script(edit("two", "2"))
        assert agent.prompt("go") == "Good answer."
    assert ([card["status"] for card in agent.cards()], file.read_text()) == (["failed"] * 5, "one\ntwo\n")


def test_cancel_withdraws_the_question_and_closes_its_card(agent, model, file):
    stopped = threading.Event()
    agent.handlers[ASK] = lambda request: stopped.wait(60) and choosing("allow_once")(request)
    model.script(edit("two", "2"))
    turn = agent.start_prompt("go")
    [question] = eventually(lambda: agent.asked)
    agent.cancel()
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    assert agent.heard("$/cancel_request") == [{"requestId": question["id"]}]
    stopped.set()
    agent.prompt("again")
    assert [message["role"] for message in model.last.messages].count("tool") == 1
    assert (agent.cards()[0]["status"], file.read_text()) == ("failed", "one\ntwo\n")


def test_edits_go_through_the_editor_and_spare_unsaved_text_and_encodings(start_agent, model, workspace, file):
    agent, written, buffer = start_agent(fs=FILES), [], {"content": "one\ntwo\n"}
    agent.handlers = {
        ASK: choosing("allow_once"),
        "fs/read_text_file": lambda request: buffer,
        "fs/write_text_file": lambda request: written.append(request["content"]),
    }
    agent.new_session(workspace)

    def run():
        model.script(edit("two", "2"))
        agent.prompt("go")

    run()
    assert (written, file.read_text()) == (["one\n2\n"], "one\ntwo\n")
    buffer["content"] += "unsaved"
    run()
    assert written.pop() == "one\n2\nunsaved"
    model.script(Reply(calls=[("read_file", {"path": "a.txt"})]))
    agent.prompt("go")
    assert model.last.messages[-1]["content"] == "one\ntwo\nunsaved"
    file.write_bytes("one\r\ntwo\r\n".encode("utf-16"))
    run()
    assert (len(written), file.read_bytes()) == (1, "one\r\n2\r\n".encode("utf-16"))


def test_a_call_id_that_the_provider_repeats_gets_a_new_card(agent, model, file):
    call = {"index": 0, "id": "call_0", "function": {"name": "read_file", "arguments": '{"path": "a.txt"}'}}
    for _ in range(2):
        model.script(Reply(raw=sse(chunk({"tool_calls": [call]}, "tool_calls"))))
        agent.prompt("go")
    assert [card["status"] for card in agent.cards()] == ["completed"] * 2


def test_the_clients_mcp_servers_serve_its_session_alone_and_broken_ones_warn(start_agent, model, workspace):
    agent = start_agent()
    agent.handlers[ASK] = choosing("allow_once")
    servers = [
        {"name": "time", "command": program("mcp-server-time"), "args": [], "env": [{"name": "TZ", "value": "UTC"}]},
        {"name": "missing", "command": str(workspace / "missing"), "args": [], "env": []},
        {"name": "exotic", "type": "acp", "serverId": "1"},
    ]
    agent.new_session(workspace, mcpServers=servers)
    eventually(lambda: agent.prompt("hi") and "mcp__time__get_current_time" in model.last.tool_names, 60)
    model.script(Reply(calls=[("mcp__time__get_current_time", {"timezone": "Asia/Shanghai"})]))
    agent.prompt("time?")
    assert "+08:00" in model.last.messages[-1]["content"]
    warnings = str([card for card in agent.cards() if "_meta" in card])
    assert ("missing" in warnings, "exotic" in warnings) == (True, True)
    agent.new_session(workspace)
    agent.prompt("hi")
    assert "mcp__time__get_current_time" not in model.last.tool_names
