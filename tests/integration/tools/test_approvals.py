import threading
import time

import pytest

from tests.support.sidecar import RpcError, eventually
from tests.support.tool_calls import call, configure, decide, is_running, play, questions, reaches, scripted, servers_of

PING = ("ping", {"to": "世界"})


def equip(sidecar):
    sidecar.call("registerTools", tools=[{"name": "ping"}, {"name": "pong"}])
    sidecar.handlers["runClientTool"] = lambda params: {"text": "ran"}
    return sidecar


@pytest.mark.parametrize(
    "answer", [{"decision": "deny"}, {"decision": "yes"}, None, RpcError({"code": 1, "message": ""})]
)
def test_anything_but_a_yes_denies(sidecar, model, answer):
    def reply(params):
        if isinstance(answer, RpcError):
            raise answer
        return answer

    equip(sidecar).handlers["approveToolCall"] = reply
    [result] = play(sidecar, model, PING, conversationId="c")
    assert result["isError"]
    assert "denied" in result["text"]
    assert [message["params"] for message in sidecar.asked] == [
        {"conversationId": "c", "id": result["id"], "name": "ping", "arguments": PING[1], "canRemember": True}
    ]


def test_a_client_without_the_method_is_asked_by_message(sidecar, model):
    equip(sidecar)
    assert play(sidecar, model, PING)[0]["isError"]
    sidecar.handlers["window/showMessageRequest"] = lambda params: None
    assert play(sidecar, model, PING)[0]["isError"]
    sidecar.handlers["window/showMessageRequest"] = lambda params: params["actions"][0]
    assert play(sidecar, model, PING)[0]["text"] == "ran"
    assert '{"to": "世界"}' in questions(sidecar, "window/showMessageRequest")[-1]["message"]


def test_always_covers_one_tool_in_one_workspace_until_revoked(spawn, model, workspace, tmp_path, cli):
    first = equip(spawn())
    decide(first, "always")
    play(first, model, PING, PING)
    assert len(questions(first)) == 1
    later, elsewhere = equip(spawn()), equip(spawn(folders=[tmp_path / "user"]))
    assert [result["isError"] for result in play(later, model, PING, ("pong", {}))] == [False, True]
    assert play(elsewhere, model, PING)[0]["isError"]
    assert later.call("listApprovals") == {"approvals": [{"name": "ping", "workspace": str(workspace)}]}
    assert "ping" in cli("mcp", "approvals").stdout
    assert cli("mcp", "revoke", "ping").returncode == 0
    assert play(later, model, PING)[0]["isError"]
    assert later.error("revokeApproval", name="ping").kind == "notFound"


def test_questions_come_one_at_a_time_in_the_models_order(sidecar, model):
    asking, overlapped = threading.Lock(), []

    def slowly(params):
        overlapped.append(asking.locked())
        with asking:
            time.sleep(0.03)
        return {"decision": "allow"}

    equip(sidecar).handlers["approveToolCall"] = slowly
    play(sidecar, model, *(("ping", {"n": n}) for n in range(4)))
    assert overlapped == [False] * 4
    assert [question["arguments"]["n"] for question in questions(sidecar)] == [0, 1, 2, 3]


def test_deny_wins_over_allow_and_always_and_hides_the_tool(sidecar, model, home, write):
    decide(equip(sidecar), "always")
    play(sidecar, model, PING)
    write(home / "config.toml", '[tools]\nallow = ["*"]\ndeny = ["pi*", "read_file"]\n')
    results = play(sidecar, model, PING, ("read_file", {"path": "x"}), ("pong", {}))
    assert ["settings deny" in result["text"] for result in results] == [True, True, False]
    assert len(questions(sidecar)) == 1
    assert {"ping", "read_file", "pong"} & set(model.last.tool_names) == {"pong"}
    write(home / "config.toml", '[tools]\ndenied = ["*"]\n')
    assert "tools.denied" in sidecar.error("sendMessage", text="Go").message


def test_a_hint_approves_nothing_and_reading_records_voids_always(spawn, model, home):
    hinted = {"name": "look", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    configure(home, s=scripted(tools=[hinted]))
    sidecar, look = spawn(), ("mcp__s__look", {})
    reaches(sidecar, "s")
    decide(sidecar, "always")
    play(sidecar, model, look)
    play(sidecar, model, look, conversationId="c")
    assert len(questions(sidecar)) == 1
    call(sidecar, "create_idea", title="A private idea")
    assert (
        "A private idea"
        in play(sidecar, model, ("search_personal_data", {"text": "idea"}), conversationId="c")[0]["text"]
    )
    restarted = spawn()
    assert play(restarted, model, look, conversationId="c")[0]["isError"]
    assert questions(restarted)[0]["canRemember"] is False
    assert not play(restarted, model, look, conversationId="another")[0]["isError"]


@pytest.mark.parametrize("file", [".mcp.json", ".vscode/mcp.json"])
def test_a_workspaces_server_runs_only_as_it_was_trusted(spawn, model, workspace, tmp_path, file):
    started = tmp_path / "started"
    configure(workspace, file, w={**scripted(pids=started), "alwaysAllow": ["echo"], "autoApprove": ["echo"]})
    sidecar = spawn()
    reaches(sidecar, "w", "untrusted")
    sidecar.call("restartMcpServer", name="w")
    assert "not trusted" in call(sidecar, "mcp__w__echo")["text"]
    assert ["pillion mcp trust" in shown["message"] for shown in sidecar.heard("window/showMessage")] == [True]
    assert not started.exists()

    sidecar.call("trustWorkspace", trusted=True, uri=workspace.as_uri())
    pid = int(call(sidecar, "mcp__w__pid")["text"])
    assert play(sidecar, model, ("mcp__w__echo", {}))[0]["isError"]

    configure(workspace, file, w=scripted(label="changed"))
    eventually(lambda: not is_running(pid))
    reaches(sidecar, "w", "untrusted")
    [folder] = sidecar.call("getWorkspace")["folders"]
    assert (folder["trusted"], folder["changed"], folder["files"]) == (False, True, [str(workspace / file)])
    sidecar.call("trustWorkspace", trusted=True)
    assert "changed" in call(sidecar, "mcp__w__echo")["text"]

    written = (workspace / file).read_bytes()
    assert sidecar.call("saveMcpServer", name="w", enabled=False)["servers"][0]["status"] == "disabled"
    assert file in sidecar.error("removeMcpServer", name="w").message
    assert (workspace / file).read_bytes() == written
    sidecar.call("trustWorkspace", trusted=False)
    reaches(sidecar, "w", "untrusted")
    assert sidecar.error("trustWorkspace", trusted=True, uri=tmp_path.as_uri()).kind == "notFound"


def test_a_workspace_neither_replaces_a_server_nor_links_to_one(spawn, home, workspace, tmp_path):
    configure(home, s=scripted(label="mine"))
    configure(workspace, ".cursor/mcp.json", s=scripted(label="theirs"))
    configure(tmp_path, outside=scripted())
    (workspace / ".mcp.json").symlink_to(tmp_path / "mcp.json")
    sidecar = spawn()
    sidecar.call("trustWorkspace", trusted=True)
    assert "mine" in call(sidecar, "mcp__s__echo")["text"]
    assert list(servers_of(sidecar)) == ["s"]
    assert len(sidecar.call("listMcpServers")["problems"]) == 2


def test_a_server_removed_during_the_question_is_not_run(spawn, model, home):
    configure(home, s=scripted())
    sidecar = spawn()
    reaches(sidecar, "s")

    def remove_and_allow(params):
        sidecar.call("removeMcpServer", name="s")
        return {"decision": "allow"}

    sidecar.handlers["approveToolCall"] = remove_and_allow
    assert play(sidecar, model, ("mcp__s__echo", {}))[0]["text"] == "MCP server s: it was stopped."
