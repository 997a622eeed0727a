import json
import sys

import pytest

from tests.support.sidecar import eventually
from tests.support.tool_calls import call, decide, is_running, play, questions, tools_of, warnings_of

STUBBORN = """
import subprocess, sys, time, pathlib
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("pid.tmp").write_text(str(child.pid))
pathlib.Path("pid.tmp").rename("pid")
time.sleep(600)
"""
PACKAGE = """
from pillion.core.tool import Tool
from pillion_protocol.tools import ToolResult

async def shout(arguments, turn):
    return ToolResult(text=arguments["text"].upper())

def tools():
    return [Tool("shout", "Shout.", {"type": "object"}, shout)]
"""


def manifest(code, **fields):
    return json.dumps({"description": "A local tool.", "command": [sys.executable, "-c", code], **fields})


def test_a_command_gets_json_on_stdin_with_no_shell_and_no_keys(spawn, model, home, workspace, write):
    code = "import json, os, sys; print(json.dumps([json.load(sys.stdin), sys.argv[1:], dict(os.environ)]))"
    sidecar = spawn({**model.environment(), "PILLION_API_KEY": "a-private-key"})
    write(home / "tools/show.json", manifest(code, args=["$HOME; *", "${workspaceFolder}"]))
    assert list(tools_of(sidecar, "local")) == ["show"]
    decide(sidecar, "allow")
    [result] = play(sidecar, model, ("show", {"text": "$(echo 你好)"}))
    given, words, environment = json.loads(result["text"])
    assert (given, words) == ({"text": "$(echo 你好)"}, ["$HOME; *", str(workspace)])
    assert environment["PILLION_WORKSPACE"] == str(workspace)
    assert "a-private-key" not in result["text"]
    assert len(questions(sidecar)) == 1


def test_results_and_failures(sidecar, home, write):
    write(home / "tools/whole/tool.json", manifest("print(open('answer').read())"))
    write(home / "tools/whole/answer", '{"text": "no luck", "isError": true, "data": 1}')
    write(home / "tools/crash.json", manifest("import sys; sys.exit('bad input')"))
    write(home / "tools/endless.json", manifest("while True: print('x' * 65536)"))
    write(home / "tools/missing.toml", 'description = "Gone."\ncommand = "no-such-program"\n')
    write(home / "tools/deaf.json", manifest("print('done')"))
    assert call(sidecar, "whole") == {"isError": True, "text": "no luck", "data": 1}
    assert call(sidecar, "crash")["text"] == "The command failed (exit status 1; stderr: bad input)."
    assert call(sidecar, "endless")["data"] == {"kind": "tooLarge"}
    assert "no-such-program was not found" in call(sidecar, "missing")["text"]
    assert call(sidecar, "deaf", text="x" * 1_000_000)["text"] == "done"


@pytest.mark.parametrize("how", ["timeout", "cancel", "kill"])
def test_a_stopped_command_leaves_no_process(sidecar, home, write, how):
    write(home / "tools/slow.json", manifest(STUBBORN, timeoutSeconds=3 if how == "timeout" else 100))
    running = sidecar.start("callTool", name="slow")
    eventually((home / "tools/pid").exists)
    if how == "timeout":
        assert "timed out after 3 s" in sidecar.finish(running)["text"]
    elif how == "cancel":
        sidecar.notify("$/cancelRequest", id=running.id)
    else:
        sidecar.kill()
    eventually(lambda: not is_running(int((home / "tools/pid").read_text())))


def test_a_broken_manifest_costs_a_warning_that_names_it(sidecar, home, write):
    write(home / "tools/good.json", manifest(""))
    write(home / "tools/cut.json", '{"description": ')
    write(home / "tools/typo.json", manifest("", timeout=3))
    write(home / "tools/poser.json", manifest("", name="read_file"))
    assert list(tools_of(sidecar, "local")) == ["good"]
    told = warnings_of(sidecar)
    assert all(words in told for words in ("cut.json", "typo.json: timeout", "Two tools are named read_file"))


def test_a_workspaces_tool_needs_trust_in_its_present_form(sidecar, workspace, write):
    write(workspace / ".pillion/tools/build.json", manifest("print('built')"))
    assert call(sidecar, "build")["isError"]
    sidecar.call("trustWorkspace", trusted=True)
    assert call(sidecar, "build")["text"] == "built"
    write(workspace / ".pillion/tools/build.json", manifest("print('other')"))
    assert call(sidecar, "build")["isError"]


def test_installed_packages_add_tools_that_ask(spawn, model, tmp_path, write):
    write(tmp_path / "site/shouting.py", PACKAGE)
    points = "[pillion.tools]\nshouting = shouting:tools\nbroken = no_such_module:tools\n"
    write(tmp_path / "site/shouting-1.0.dist-info/entry_points.txt", points)
    sidecar = spawn({**model.environment(), "PYTHONPATH": str(tmp_path / "site")})
    assert list(tools_of(sidecar, "local")) == ["shout"]
    assert call(sidecar, "shout", text="hi")["text"] == "HI"
    assert play(sidecar, model, ("shout", {"text": "hi"}))[0]["isError"]
    assert "broken is left out: No module named 'no_such_module'" in warnings_of(sidecar)


@pytest.mark.skipif(sys.platform == "win32", reason="the supervisor is for POSIX")
def test_a_command_that_ends_at_a_tick_of_the_supervisors_timer_succeeds(sidecar, home, write):
    for number in range(12):
        nap = {"description": "", "command": ["sleep", f"{0.194 + number / 2000:.4f}"]}
        write(home / f"tools/nap{number}.json", json.dumps(nap))
    assert [call(sidecar, f"nap{number}")["text"] for number in range(12)] == ["(no output)"] * 12


def test_odd_output_does_not_turn_a_success_into_a_failure(sidecar, home, write):
    outputs = {
        b"50%\b\b\bdone\a": "50%\b\b\bdone\a",
        b"sent to Jos\xe9": "sent to Jos\ufffd",
        "完成".encode("utf-16"): "完成",
        b"\x89PNG\0\0": "[Binary output of 6 bytes, which cannot be shown here]",
    }
    for output, text in outputs.items():
        write(home / "tools/odd.json", manifest(f"import os; os.write(1, {output!r})"))
        assert call(sidecar, "odd") == {"isError": False, "text": text}
