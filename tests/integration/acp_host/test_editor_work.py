"""Commands, modes, undo and the questions that come with them."""

import sys

import pytest

from tests.support import loop_watch
from tests.support.acp import AcpAgent, choosing, picking
from tests.support.environment import ROOT
from tests.support.model import Reply
from tests.support.shell import command, needs_sandbox
from tests.support.sidecar import eventually
from tests.support.tool_calls import configure

ASK, ELICIT = "session/request_permission", "elicitation/create"
WRITE = Reply(calls=[("write_file", {"path": "new.txt", "text": "new\n"})])
SHOP = {
    "name": "shop",
    "command": sys.executable,
    "args": ["-P", str(ROOT / "tests/support/whole_server.py")],
    "env": [],
}


def last_result(model):
    return model.last.messages[-1]["content"]


def test_a_final_newline_shows_as_a_change_and_a_new_file_has_no_old_text(agent, model, workspace, write):
    write(workspace / "a.txt", "one")
    agent.handlers[ASK] = choosing("allow_once")
    model.script(Reply(calls=[("edit_file", {"path": "a.txt", "old_text": "one", "new_text": "one\n"})]), WRITE)
    agent.prompt("go")
    for cards in ([each["params"]["toolCall"] for each in agent.asked], agent.cards()):
        diffs = [part for card in cards for part in card["content"] if part["type"] == "diff"]
        assert [(diff["oldText"], diff["newText"]) for diff in diffs] == [("one", "one\n"), (None, "new\n")]


@pytest.mark.parametrize("has_terminal", [False, True])
def test_output_shows_while_the_command_runs(start_agent, model, workspace, has_terminal):
    agent = start_agent(_meta={"terminal_output": has_terminal})
    agent.handlers[ASK] = choosing("allow_once")
    agent.new_session(workspace)
    printing = r"printf '%s\r' $((9*9))-redrawn; echo $((6*7))-early"
    script = f"{printing}; until [ -e go ]; do sleep 0.05; done; : {'x' * 200}; exit 3"
    model.script(Reply(calls=[command(script)]))
    turn = agent.start_prompt("go")
    eventually(lambda: "42-early" in str(agent.updates("tool_call_update")), 60)
    question = agent.asked[0]["params"]["toolCall"]["content"][-1]
    assert (agent.cards()[0]["status"], script in question["content"]["text"]) == ("in_progress", True)
    assert "81-redrawn" not in str(agent.cards()[0]["content"])
    (workspace / "go").touch()
    agent.finish(turn)
    card = agent.cards()[0]
    assert card["status"] == "failed"
    if has_terminal:
        [shown] = card["content"]
        assert agent.updates("tool_call")[0]["_meta"]["terminal_info"]["terminal_id"] == shown["terminalId"]
        assert card["_meta"]["terminal_exit"] == {"terminal_id": shown["terminalId"], "exit_code": 3, "signal": None}
    else:
        assert "42-early" in card["content"][0]["content"]["text"]


def test_modes_the_turns_files_undo_and_redo(agent, model, workspace):
    file = workspace / "new.txt"
    assert "✓ plan" in agent.prompt("/mode plan")
    model.script(WRITE)
    agent.prompt("go")
    assert not file.exists()
    agent.call("session/set_mode", sessionId=agent.session_id, modeId="auto")
    eventually(lambda: [each["currentModeId"] for each in agent.updates("current_mode_update")][-1:] == ["auto"])
    model.script(WRITE)
    assert (agent.prompt("go"), agent.asked) == ("Good answer.", [])
    summary = agent.cards()[-1]
    assert ("/undo" in summary["title"], summary["locations"]) == (True, [{"path": str(file)}])
    model.requests.clear()
    assert "+new" in agent.prompt("/changes")
    assert "did you mean /undo" in agent.prompt("/udno")
    assert ("new.txt" in agent.prompt("/undo"), file.exists()) == (True, False)
    assert "nothing to undo" in agent.prompt("/undo")
    agent.prompt("/redo")
    assert file.read_text() == "new\n"
    file.write_text("mine")
    assert ("left as they are" in agent.prompt("/undo new.txt"), file.read_text()) == (True, "mine")
    assert model.requests == []


def test_a_stopped_turn_names_its_files_and_a_retry_offers_their_undo(agent, model, workspace):
    agent.prompt("/mode auto")
    model.script(WRITE, Reply("Half", ending="hang"))
    turn = agent.start_prompt("go")
    eventually(lambda: "Half" in agent.text(), 60)
    agent.cancel()
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    assert "Files changed: 1" in agent.cards()[-1]["title"]
    agent.handlers[ASK] = choosing("reject_once")
    assert (agent.prompt("/retry"), (workspace / "new.txt").exists()) == ("", True)
    agent.handlers[ASK] = choosing("allow_once")
    assert (agent.prompt("/retry"), (workspace / "new.txt").exists()) == ("Good answer.", False)
    [question] = model.last.messages
    assert question["content"].endswith("go")


def test_a_denial_with_a_reason_a_consent_for_the_conversation_and_trust(start_agent, model, workspace, write, sidecar):
    write(workspace / "AGENTS.md", "Use tabs.")
    agent = start_agent(elicitation={"form": {}})
    agent.new_session(workspace)
    agent.handlers = {
        ASK: picking("explain"),
        ELICIT: lambda _: {"action": "accept", "content": {"reason": "Use b.txt"}},
    }
    model.script(WRITE)
    agent.prompt("go")
    assert ("Use b.txt" in last_result(model), (workspace / "new.txt").exists()) == (True, False)

    other = Reply(calls=[("write_file", {"path": "other.txt", "text": "x"})])
    search = Reply(calls=[("search_personal_data", {"text": "diary"})])
    for option, first, second in [("conversation", WRITE, other), ("trust", search, search)]:
        agent.handlers[ASK] = picking(option)
        agent.asked.clear()
        model.script(first, second)
        agent.prompt("go")
        assert len(agent.asked) == 1
    assert (workspace / "other.txt").exists()
    assert sidecar.call("getWorkspace")["folders"][0]["trusted"]


def test_an_mcp_servers_questions_reach_the_editor(start_agent, model, workspace, home):
    configure(home, shop={"command": SHOP["command"], "args": SHOP["args"]})
    agent = start_agent(elicitation={"form": {}, "url": {}})
    answers = iter([{"size": "L", "cups": 99}, {"size": "L", "cups": 2, "extras": ["milk"]}, {}])
    agent.handlers = {ASK: choosing("allow_once"), ELICIT: lambda _: {"action": "accept", "content": next(answers)}}
    agent.new_session(workspace)
    properties = {
        "size": {"type": "string", "enum": ["S", "L"]},
        "cups": {"type": "integer", "maximum": 5},
        "extras": {"type": "array", "items": {"type": "string", "enum": ["milk", "ice"]}},
    }
    model.script(Reply(calls=[("mcp__shop__ask", {"schema": {"type": "object", "properties": properties}})]))
    agent.prompt("go")
    assert '"cups":2' in last_result(model)
    first, second = (each["params"] for each in agent.asked if each["method"] == ELICIT)
    assert ("shop" in first["message"], len(second["message"]) > len(first["message"])) == (True, True)
    model.script(Reply(calls=[("mcp__shop__visit", {"url": f"{model.url}/pay"})]))
    agent.prompt("go")
    assert (agent.asked[-1]["params"]["url"], "accept" in last_result(model)) == (f"{model.url}/pay", True)

    plain = start_agent()
    plain.handlers[ASK] = lambda request: picking(request["options"][1]["optionId"])(request)
    plain.new_session(workspace)
    model.script(
        Reply(calls=[("mcp__shop__ask", {"schema": {"type": "object", "properties": {"size": properties["size"]}}})])
    )
    plain.prompt("go")
    assert '"size":"L"' in last_result(model)


@needs_sandbox
def test_the_main_paths_make_no_blocking_call_on_the_loop(model, workspace, write, tmp_path):
    log, file = write(tmp_path / "blocking.log", ""), write(workspace / "a.txt", "one\n")
    watched = (sys.executable, "-P", loop_watch.__file__, "acp")
    with AcpAgent({**model.environment(), "LOOP_WATCH_LOG": str(log)}, watched) as agent:
        agent.initialize(fs={"readTextFile": True, "writeTextFile": True})
        # Until then no request can be waiting. That it is not empty shows that the watch works.
        assert log.read_text()
        log.write_text("")
        agent.handlers[ASK] = choosing("allow_once")
        session_id = agent.new_session(workspace, mcpServers=[SHOP])["sessionId"]
        edit = ("edit_file", {"path": "a.txt", "old_text": "one", "new_text": "1"})
        model.script(Reply(calls=[edit, command("echo made | tee made.txt")]))
        agent.prompt("go", {"type": "resource_link", "uri": file.as_uri(), "name": "a.txt"})
        assert file.read_text() == "1\n"
        for word in ("changes", "undo", "redo", "retry", "usage", "compact", "rename It", "rules add Be brief"):
            agent.prompt(f"/{word}")
        for word in ("rules explain", "rules off", "skills", "scope database", "model", "model env", "udno"):
            agent.prompt(f"/{word}")
        agent.load_session(session_id, workspace)
        agent.call("session/list", cwd=str(workspace))
        agent.call("session/delete", sessionId=session_id)
        assert not log.read_text(), "\n".join(sorted(set(log.read_text().splitlines())))
