"""`run_command`: its output, its life, and when it asks."""

import itertools
import re
import sys
import time

import psutil
import pytest

from tests.support.model import Reply
from tests.support.shell import PYTHON, Sleepers, command, commit_all, git, needs_sandbox, run
from tests.support.sidecar import eventually
from tests.support.tool_calls import call, decide, play, questions

pytestmark = needs_sandbox
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def test_output_status_and_folder(sidecar, workspace):
    (workspace / "第3季度 a").mkdir()
    result = run(sidecar, r"pwd; echo oops >&2; printf '1%%\r\033[32m100%%\033[0m\r\n\377'; exit 3", cwd="第3季度 a")
    assert result == {
        "isError": True,
        "text": f"{workspace / '第3季度 a'}\noops\n100%\n\ufffd\n[Exit code 3]",
        "data": {"exitCode": 3, "sandboxed": True},
    }
    assert run(sidecar, "cat; test -t 0 || test -t 1 || echo x > /dev/tty || echo none")["text"].endswith(
        "none\n[Exit code 0]"
    )
    assert [run(sidecar, "true", cwd=cwd)["data"]["kind"] for cwd in ("..", "absent")] == ["invalid", "notFound"]
    assert "The nearest is 第3季度 a" in run(sidecar, "true", cwd="第 3 季度 a")["text"]
    assert "set background" in run(sidecar, "sleep 100 & echo started")["text"]


def test_output_is_shown_while_the_command_runs_and_passes_the_guard(sidecar, model, workspace, write):
    write(workspace / "notes.txt", f"token {TOKEN}\n")
    script = "head -c 15 notes.txt; tail -c +16 notes.txt; until test -e go; do sleep 0.02; done; echo done"
    model.script(Reply(calls=[command(script)]))
    turn = sidecar.start("sendMessage", text="Go", mode="auto")
    eventually(lambda: sidecar.events("toolOutput"))
    write(workspace / "go", "")
    sidecar.finish(turn)
    shown = "".join(event["text"] for event in sidecar.events("toolOutput"))
    assert shown == "token [secret hidden by Pillion]\ndone\n"
    assert model.last.messages[-1]["content"] == f"{shown}[Exit code 0]"


def test_a_failing_test_is_found_fixed_run_green_and_undone(sidecar, model, workspace, write):
    write(workspace / "add.py", "def add(a, b):\n    return a - b\n")
    write(workspace / "check.py", "from add import add\nassert add(1, 2) == 3\n")
    commit_all(workspace)
    check = command(f"{PYTHON} -B check.py")
    fix = command("sed 's/-/+/' add.py > fixed && mv fixed add.py && git diff")
    results = play(sidecar, model, check, fix, check, mode="auto", conversationId="c")
    assert [result["data"]["exitCode"] for result in results] == [1, 0, 0]
    assert ("AssertionError" in results[0]["text"], "+    return a + b" in results[1]["text"]) == (True, True)
    assert sidecar.call("undoChanges", conversationId="c")["restored"] == [str(workspace / "add.py")]
    assert (git(workspace, "status", "-s"), sidecar.asked) == ("", [])


def test_long_output_keeps_both_ends_and_the_rest_can_be_read(sidecar):
    text = run(sidecar, "seq 100000")["text"]
    assert (text[:4], text[-20:], len(text) < 21_000) == ("1\n2\n", "100000\n[Exit code 0]", True)
    head, result_id, offset = re.match(r'(.*)\n\[Truncated.*"id": "(\w+)", "offset": (\d+)', text, re.DOTALL).groups()
    more = call(sidecar, "read_tool_result", id=result_id, offset=int(offset))["text"]
    assert (head + more).split()[:5000] == [str(number) for number in range(1, 5001)]


def test_a_flood_reaches_neither_the_client_nor_the_model_whole(sidecar, model):
    [result] = play(sidecar, model, command("yes 0123456789 | head -c 50000000; echo; echo last"), mode="auto")
    shown = "".join(event["text"] for event in sidecar.events("toolOutput"))
    assert (len(shown) < 3_000_000, shown[-5:], result["text"][-18:]) == (True, "last\n", "last\n[Exit code 0]")


keeps_track = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a process in a new session is lost")


@keeps_track
@pytest.mark.parametrize("unsandboxed", [False, True])
def test_no_descendant_outlives_a_command(sidecar, model, unsandboxed):
    sleepers = Sleepers()
    decide(sidecar, "allow")
    for end in ("cancel", "stop"):
        model.script(Reply(calls=[command(sleepers.script, unsandboxed=unsandboxed, background=end == "stop")]))
        turn = sidecar.start("sendMessage", text="Go")
        eventually(lambda: len(sleepers.alive()) == 2)
        if end == "cancel":
            sidecar.notify("$/cancelRequest", id=turn.id)
        else:
            sidecar.finish(turn)
            call(sidecar, "check_command", id="1", stop=True)
        eventually(lambda: not sleepers.alive())
    assert "timed out after 1 s" in run(sidecar, sleepers.script, unsandboxed=unsandboxed, timeout_seconds=1)["text"]
    eventually(lambda: not sleepers.alive())


@keeps_track
@pytest.mark.parametrize("end", ["kill", "close"])
def test_no_descendant_outlives_the_sidecar(sidecar, end):
    sleepers = Sleepers()
    for unsandboxed in (False, True):
        arguments = {"command": sleepers.script, "unsandboxed": unsandboxed, "background": end == "close"}
        sidecar.start("callTool", name="run_command", arguments=arguments)
    eventually(lambda: len(sleepers.alive()) == 4)
    getattr(sidecar, end)()
    eventually(lambda: not sleepers.alive())


def test_a_cancel_while_a_command_starts_is_answered_and_leaves_nothing(sidecar):
    run(sidecar, "true")
    for unsandboxed, delay in itertools.product((False, True), range(0, 30, 2)):
        arguments = {"command": "sleep 100", "unsandboxed": unsandboxed}
        request = sidecar.start("callTool", name="run_command", arguments=arguments)
        time.sleep(delay / 1000)
        sidecar.notify("$/cancelRequest", id=request.id)
        assert "error" in request.result(60)
    assert not psutil.Process(sidecar.process.pid).children()


def test_a_background_command_is_read_in_pieces_by_its_own_conversation(sidecar, model, workspace, write):
    script = "echo ready; until test -e go; do sleep 0.02; done; echo served; exit 4"
    [started] = play(sidecar, model, command(script, background=True), mode="auto", conversationId="a")
    assert started["data"] == {"exitCode": None, "sandboxed": True, "id": "1", "running": True}
    write(workspace / "go", "")
    check = ("check_command", {"id": "1", "wait_seconds": 60})
    assert play(sidecar, model, check, conversationId="b")[0]["data"]["kind"] == "notFound"
    [ended] = play(sidecar, model, check, conversationId="a")
    assert re.findall("ready|served|code 4", started["text"] + ended["text"]) == ["ready", "served", "code 4"]


def test_a_consent_covers_one_command_and_never_one_outside_the_sandbox(sidecar, model):
    decide(sidecar, "always")
    play(sidecar, model, command("echo a"), command("echo a"), command("echo b"))
    assert [each["command"] for each in sidecar.call("listApprovals")["approvals"]] == ["echo a", "echo b"]
    results = play(sidecar, model, *[command("echo a", unsandboxed=True)] * 2, command("echo c"), mode="auto")
    assert [result["data"]["sandboxed"] for result in results] == [False, False, True]
    assert [question["canRemember"] for question in questions(sidecar)] == [True, True, False, False]
    assert len(sidecar.call("revokeApproval", name="run_command", command="echo a")["approvals"]) == 1


def test_allow_and_deny_go_by_the_command(sidecar, model, home, workspace, write):
    write(home / "config.toml", '[tools]\nallow = ["run_command(echo *)"]\ndeny = ["run_command(rm *)"]\n')
    decide(sidecar, "deny")
    calls = [command("echo a"), command("echo a > b"), command("echo a", unsandboxed=True), command("echo $(rm b)")]
    assert [result["isError"] for result in play(sidecar, model, *calls)] == [False, True, True, True]
    play(sidecar, model, command("$TOOL b"), mode="auto")
    assert [question["arguments"]["command"] for question in questions(sidecar)] == ["echo a > b", "echo a", "$TOOL b"]
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "allow", "arguments": {"command": "rm b"}}
    assert "settings deny" in play(sidecar, model, command("ls"))[0]["text"]
    write(home / "config.toml", '[tools]\ndeny = ["run_command(rm *"]\n')
    assert "tools.deny" in sidecar.error("sendMessage", text="Go").message


def test_a_message_can_allow_more_for_its_own_turn(sidecar, model, home, write):
    write(home / "config.toml", '[tools]\ndeny = ["run_command(echo no)"]\n')
    decide(sidecar, "deny")
    allow, writing = ["run_command(echo *)", "write_file"], ("write_file", {"path": "a.txt", "text": "a"})
    calls = [command("echo a"), writing, command("echo a; ls"), command("echo b", unsandboxed=True), command("echo no")]
    results = play(sidecar, model, *calls, allow=allow, conversationId="c")
    assert [result["isError"] for result in results] == [False, False, True, True, True]
    assert play(sidecar, model, writing, allow=allow, mode="plan")[0]["isError"]
    play(sidecar, model, command("echo a"), conversationId="c")
    assert [question["arguments"]["command"] for question in questions(sidecar)] == ["echo a; ls", "echo b", "echo a"]
    assert "allow" in sidecar.error("sendMessage", text="Go", allow=["run_command(echo"]).message
    sidecar.call("sendMessage", text="Go", allow=["edit_*", "write_fiel"])
    [warning] = (event["message"] for event in sidecar.events("warning") if event["kind"] == "unknownTool")
    assert "write_fiel" in warning


def test_in_plan_mode_a_command_can_only_read(sidecar, model, workspace, write):
    write(workspace / "a.txt", "old")
    decide(sidecar, "allow")
    calls = [command("cat a.txt"), command("echo new > a.txt"), command("echo new > a.txt", unsandboxed=True)]
    read, written, outside = play(sidecar, model, *calls, mode="plan")
    assert (read["text"], (workspace / "a.txt").read_text(), sidecar.asked) == ("old\n[Exit code 0]", "old", [])
    assert ["plan mode is on" in result["text"].lower() for result in (written, outside)] == [True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS always has its sandbox")
@pytest.mark.parametrize("state", ["missing", "broken", "in the workspace"])
def test_without_a_sandbox_every_command_asks(spawn, model, home, workspace, tmp_path, write, state):
    folder = workspace if state == "in the workspace" else tmp_path / "bin"
    if state != "missing":
        write(folder / "bwrap", f"#!/bin/sh\necho no namespaces >&2\nexit {int(state == 'broken')}\n")
        (folder / "bwrap").chmod(0o755)
    write(home / "config.toml", '[tools]\nallow = ["*"]\n')
    sidecar = spawn({**model.environment(), "PATH": str(folder)})
    decide(sidecar, "always")
    results = play(sidecar, model, *[command(f"{PYTHON} -c 'print(1)'")] * 2, mode="auto")
    assert [result["data"] for result in results] == [{"exitCode": 0, "sandboxed": False}] * 2
    cause = "no namespaces" if state == "broken" else "not installed"
    assert [cause in question["reason"] for question in questions(sidecar)] == [True, True]
