"""Servers that misbehave."""

import json
import re
import sys

import pytest

from tests.support.sidecar import PILLION, Sidecar, eventually
from tests.support.tool_calls import (
    call,
    configure,
    decide,
    is_running,
    play,
    reaches,
    scripted,
    servers_of,
    tools_of,
    warnings_of,
)


def test_bad_servers_name_their_cause_and_spare_the_rest(spawn, model, home, tmp_path):
    leak = "import os, sys; sys.exit('refused ' + os.environ['TOKEN'])"
    configure(
        home,
        noisy=scripted(chatty=True, flood=500_000, page=2, last_cursor="2"),
        hung=scripted(gate=tmp_path / "never"),
        brief={**scripted(gate=tmp_path / "never"), "timeoutSeconds": 1},
        crashing={"command": sys.executable, "args": ["-c", leak], "env": {"TOKEN": "a-private-token"}},
        missing={"command": "no-such-program", "env": {"PATH": str(tmp_path / "searched")}},
        unset={"command": "x", "args": ["${env:NOT_SET}"]},
        shapeless={"args": "x"},
        off={**scripted(), "disabled": True},
    )
    sidecar = spawn()
    assert sidecar.call("sendMessage", text="Hi")["text"] == "Good answer."
    assert len(reaches(sidecar, "noisy")["tools"]) == 9
    causes = {
        "brief": "no answer within 4 s",
        "crashing": "exit status 1; stderr: refused ***",
        "missing": f"no-such-program was not found in {tmp_path / 'searched'}.",
        "unset": "NOT_SET is not set",
        "shapeless": "args: Input should be a valid list",
    }
    for name, cause in causes.items():
        assert cause in reaches(sidecar, name, "failed")["error"]
        assert f"server {name} has failed" in warnings_of(sidecar)
    decide(sidecar, "allow")
    echo, failed, picture = play(sidecar, model, *((f"mcp__noisy__{name}", {}) for name in ("echo", "fail", "picture")))
    assert (echo["isError"], failed["text"]) == (False, "MCP server noisy: the scripted server will not.")
    assert picture["text"] == "[image/png image of about 3000 bytes, which cannot be shown here]"
    assert [servers_of(sidecar)[name]["status"] for name in ("hung", "off")] == ["starting", "disabled"]
    assert "a-private-token" not in json.dumps(sidecar.notifications) + (home / "logs/pillion.log").read_text()


def test_a_server_that_dies_mid_call_says_so_and_comes_back_when_needed(spawn, home):
    configure(home, s=scripted())
    sidecar = spawn()
    pid = call(sidecar, "mcp__s__pid")["text"]
    assert call(sidecar, "mcp__s__pid")["text"] == pid
    waiting = sidecar.start("callTool", name="mcp__s__sleep", arguments={"seconds": 100})
    for result in (call(sidecar, "mcp__s__die"), sidecar.finish(waiting, 20)):
        assert result["isError"]
        assert "exit status 7; stderr: out of luck" in result["text"]
    eventually(lambda: any("exit status 7" in json.dumps(change) for change in sidecar.heard("mcpServersChanged")))
    assert int(call(sidecar, "mcp__s__pid")["text"]) != int(pid)
    reaches(sidecar, "s")


def test_a_slow_call_times_out_is_withdrawn_and_leaves_the_server_up(spawn, home):
    configure(home, s={**scripted(), "timeoutSeconds": 1})
    sidecar = spawn()
    assert "no answer within 1 s" in call(sidecar, "mcp__s__sleep", seconds=100)["text"]
    eventually(lambda: len(json.loads(call(sidecar, "mcp__s__echo")["text"])) == 4)


def test_a_changed_list_is_followed(spawn, home):
    configure(home, s=scripted())
    sidecar = spawn()
    call(sidecar, "mcp__s__grow")
    eventually(lambda: "mcp__s__grown" in sidecar.heard("mcpServersChanged")[-1]["servers"][0]["tools"])
    assert "mcp__s__grown" in tools_of(sidecar)


def test_names_are_valid_unique_and_the_same_in_any_order(spawn, model, home, write):
    odd = ["a.b", "a_b", "x" * 70, "x" * 69 + "y", "查找"]
    listed = {"笔记": odd, "日记": odd, "plain": odd, "a": ["b__c"], "a__b": ["c"]}
    runs = []
    for order in (list(listed), list(listed)[::-1]):
        configure(home, **{name: scripted(label=name, tools=listed[name]) for name in order})
        sidecar = spawn()
        names = [tool for name in order for tool in reaches(sidecar, name)["tools"]]
        runs.append({name: tuple(json.loads(call(sidecar, name)["text"])[:2]) for name in names})
    assert runs[0] == runs[1]
    assert sorted(runs[0].values()) == sorted((server, tool) for server, tools in listed.items() for tool in tools)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in runs[0])
    assert runs[0]["mcp__plain__a_b"] == ("plain", "a_b")
    write(home / "config.toml", '[tools]\ndeny = ["mcp__笔记__*"]\n')
    sidecar.call("sendMessage", text="Hi")
    assert {runs[0][name][0] for name in model.last.tool_names if name in runs[0]} == listed.keys() - {"笔记"}


def test_an_odd_schema_is_repaired_or_dropped_alone(spawn, model, home):
    either = {"anyOf": [{"properties": {key: {"type": "string"}}, "required": [key]} for key in ("id", "url")]}
    remote = {"type": "object", "properties": {"a": {"$ref": "other.json"}}}
    schemas = {"either": either, "bare": None, "text": {"type": "string"}, "remote": remote}
    configure(home, s=scripted(tools=["good", 7, *({"name": k, "inputSchema": v} for k, v in schemas.items())]))
    sidecar = spawn()
    assert reaches(sidecar, "s")["tools"] == ["mcp__s__good", "mcp__s__either", "mcp__s__bare"]
    sidecar.call("sendMessage", text="Hi")
    sent = {tool["function"]["name"]: tool["function"]["parameters"] for tool in model.last.body["tools"]}
    assert sent["mcp__s__either"] == {"type": "object", "properties": {k: {"type": "string"} for k in ("id", "url")}}
    assert all(f"tool {name} of the MCP server s is left out" in warnings_of(sidecar) for name in ("text", "remote"))
    assert [call(sidecar, "mcp__s__either", **given)["isError"] for given in ({"id": "1"}, {})] == [False, True]


def test_a_huge_result_is_a_preview_that_can_be_read_on(spawn, model, home):
    configure(home, s=scripted())
    sidecar = spawn()
    decide(sidecar, "allow")
    text, pages = play(sidecar, model, ("mcp__s__big", {}))[0]["text"], []
    assert ["read_tool_result" in request.tool_names for request in model.requests] == [True, True]
    while notice := re.search(r"\n\[Truncated: .* of 2000000\. .*(\{.*\})\.\]$", text):
        assert len(text) <= 50_000
        pages.append(text[: notice.start()])
        text = call(sidecar, "read_tool_result", **json.loads(notice[1]))["text"]
    assert "".join([*pages, text]) == "".join(f"{number:09}\n" for number in range(200_000))


@pytest.mark.parametrize("how", ["close", "kill", "remove", "crash"])
def test_no_process_outlives_its_owner(spawn, home, tmp_path, how):
    configure(home, s=scripted(pids=tmp_path / "pids", linger=600))
    sidecar = spawn()
    reaches(sidecar, "s")
    family = list(map(int, (tmp_path / "pids").read_text().split()))
    assert list(map(is_running, family)) == [True] * 3
    if how == "remove":
        sidecar.call("removeMcpServer", name="s")
    elif how == "crash":
        call(sidecar, "mcp__s__die")
    else:
        getattr(sidecar, how)()
    # Only Linux can find a descendant that has left the process group.
    eventually(lambda: not any(map(is_running, family if sys.platform == "linux" else family[:2])))


def test_known_tools_are_offered_while_their_server_is_starting(spawn, model, home, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    configure(home, s=scripted(gate=gate))
    reaches(spawn(), "s")
    gate.unlink()
    sidecar = spawn()
    sidecar.handlers["approveToolCall"] = lambda params: (gate.touch(), {"decision": "allow"})[1]
    assert not play(sidecar, model, ("mcp__s__echo", {}))[0]["isError"]
    assert "mcp__s__echo" in model.requests[0].tool_names


def test_the_sdk_is_not_imported_until_a_server_must_run(model, home, workspace, tmp_path):
    configure(workspace, ".mcp.json", untrusted=scripted())
    configure(home, off={**scripted(), "enabled": False})
    record = "import atexit, sys; atexit.register(lambda: open('modules', 'w').write(str([*sys.modules])))"
    command = [*PILLION[:2], "-c", f"{record}; from pillion.cli import main; main()", "serve"]
    with Sidecar(model.environment(), command, tmp_path) as sidecar:
        sidecar.initialize(workspace)
        sidecar.call("sendMessage", text="Hi")
        assert len(servers_of(sidecar)) == 2
    modules = (tmp_path / "modules").read_text()
    assert "'pillion.tools.registry'" in modules
    assert not re.search("'(mcp|mcp_types|jsonschema|httpx2)'", modules)


def test_an_endless_line_ends_the_server_and_long_ones_do_not(spawn, home):
    configure(home, s=scripted(tools=["endless", "sized", "pid"]))
    sidecar = spawn()
    pid = int(call(sidecar, "mcp__s__pid")["text"])
    for _ in range(3):
        assert call(sidecar, "mcp__s__sized", bytes=24_000_000)["text"].startswith("字字")
    assert call(sidecar, "mcp__s__endless")["text"] == "MCP server s: it sent a message of over 64 MiB."
    assert any("over 64 MiB" in json.dumps(change) for change in sidecar.heard("mcpServersChanged"))
    assert int(call(sidecar, "mcp__s__pid")["text"]) != pid
    assert not is_running(pid)


def test_a_skill_may_require_a_tool_by_its_servers_own_name(spawn, model, home, write):
    write(home / "config.toml", "[tools]\nbudget_bytes = 1000\n")
    configure(home, a=scripted(), 笔记=scripted(tools=[*"abcdefghijk", "查找"]))
    sidecar = spawn()
    needed = reaches(sidecar, "笔记")["tools"][-1]
    listing = sidecar.call("saveSkill", id="notes", systemPrompt="Find it.", requiredTools=["mcp__笔记__查*"])
    assert listing["skills"][0]["missingTools"] == []
    sidecar.call("sendMessage", text="Hi", skills=["notes"])
    assert needed in model.last.tool_names


def test_a_change_waits_for_the_calls_before_it(spawn, model, home):
    configure(home, s=scripted(tools=["sleep", {"name": "echo", "annotations": {"readOnlyHint": False}}]))
    sidecar = spawn()
    reaches(sidecar, "s")
    decide(sidecar, "allow")
    play(sidecar, model, ("mcp__s__sleep", {"seconds": 0.5}), ("mcp__s__echo", {}))
    assert [json.loads(event["text"])[1] for event in sidecar.events("toolResult")] == ["sleep", "echo"]
