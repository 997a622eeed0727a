"""`pillion acp` under two clients that other people wrote."""

import json
import os
import shlex
import subprocess

import psutil
import pytest

from tests.support.model import Reply
from tests.support.programs import TOOLS_PATH, program, require_isolation
from tests.support.shell import PYTHON, command, commit_all, git, needs_sandbox
from tests.support.sidecar import PILLION, eventually

EDIT = Reply(calls=[("edit_file", {"path": "a.txt", "old_text": "two", "new_text": "2"})])


@pytest.fixture
def acpx(model, workspace):
    require_isolation()

    def run(*words):
        line = [program("acpx"), "--agent", shlex.join([*PILLION, "acp"]), *map(str, words)]
        environment = {**os.environ, **model.environment(), "PATH": TOOLS_PATH}
        return subprocess.run(
            line, env=environment, cwd=workspace, input="", capture_output=True, encoding="utf-8", timeout=120
        )

    return run


def test_acpx_saves_a_rule_and_sees_it_applied_and_a_retry_stays_out_of_the_answer(acpx, model):
    assert "Answer in French." in acpx("exec", "/rules set Answer in French.").stdout
    model.script(Reply(status=429, headers={"Retry-After": "0"}))
    done = acpx("--format", "quiet", "exec", "hi")
    assert (done.returncode, done.stdout.strip()) == (0, "Good answer.")
    assert "Answer in French." in model.last.system
    model.script(Reply(status=429, headers={"Retry-After": "0"}))
    assert "Warning: " in acpx("exec", "hi").stdout


def test_acpx_denies_and_approves_an_edit(acpx, model, workspace, write):
    file = write(workspace / "a.txt", "one\ntwo\n")
    for policy, text in [("--deny-all", "one\ntwo\n"), ("--approve-all", "one\n2\n")]:
        model.script(EDIT)
        assert "edit_file a.txt" in acpx(policy, "exec", "go").stdout
        assert file.read_text() == text


def test_acpx_brings_an_mcp_server_that_its_first_prompt_can_use(acpx, model, tmp_path, write):
    servers = {"mcpServers": [{"name": "time", "command": program("mcp-server-time"), "args": []}]}
    model.script(Reply(calls=[("mcp__time__get_current_time", {"timezone": "Asia/Shanghai"})]))
    done = acpx("--mcp-config", write(tmp_path / "mcp.json", json.dumps(servers)), "--approve-all", "exec", "time?")
    assert done.returncode == 0, done.stderr
    assert "+08:00" in model.last.messages[-1]["content"]


def processes_of(home):
    """Those started in this test's environment, however far they have detached."""
    found = psutil.process_iter(["environ"], ad_value={})
    return [each for each in found if (each.info["environ"] or {}).get("PILLION_HOME") == str(home)]


def test_acpx_continues_a_session_that_it_made_in_an_earlier_process(acpx, model, home):
    assert acpx("sessions", "new").returncode == 0
    try:
        for text in ("first", "second"):
            assert "Good answer." in acpx("--ttl", "1", "prompt", text).stdout
            # acpx keeps the agent until it has been idle, and refuses a prompt while it shuts it down.
            eventually(lambda: not processes_of(home), 60)
        assert [message["content"] for message in model.last.messages] == ["first", "Good answer.", "second"]
        assert "first" in acpx("sessions", "list").stdout
    finally:
        acpx("sessions", "close")


@needs_sandbox
def test_from_acpx_a_failing_test_is_found_fixed_run_green_and_undone(acpx, model, home, workspace, write):
    source = write(workspace / "calc.py", "def add(a, b):\n    return a - b\n")
    test = "class Add(unittest.TestCase):\n    def test_add(self):\n        assert calc.add(2, 1) == 3\n"
    write(workspace / "test_calc.py", f"import unittest, calc\n{test}")
    commit_all(workspace)
    run_tests = Reply(calls=[command(f"{PYTHON} -B -m unittest")])
    fix = Reply(calls=[("edit_file", {"path": "calc.py", "old_text": "a - b", "new_text": "a + b"})])
    model.script(run_tests, fix, run_tests, Reply("Fixed."))
    assert acpx("sessions", "new").returncode == 0
    try:
        shown = acpx("--ttl", "1", "--approve-all", "prompt", "Make the tests pass").stdout
        red, _, green = (message["content"] for message in model.last.messages if message["role"] == "tool")
        assert ("FAILED" in red, "\nOK" in green, "a + b" in source.read_text()) == (True, True, True)
        assert all(text in shown for text in ("FAILED", "Fixed.", "Files changed: 1", "calc.py")), shown
        eventually(lambda: not processes_of(home), 60)
        assert "calc.py" in acpx("--ttl", "1", "prompt", "/undo").stdout
        assert (git(workspace, "status", "--porcelain"), len(model.requests)) == ("", 4)
        eventually(lambda: not processes_of(home), 60)
    finally:
        acpx("sessions", "close")


class Editor:
    """A client for the Python SDK, which calls these with its own models."""

    def __init__(self):
        self.updates = []

    async def session_update(self, session_id, update, **meta):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **meta):
        from acp import schema

        chosen = next(option for option in options if option.kind == "allow_once")
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen.option_id))

    def text(self, variant):
        return "".join(update.content.text for update in self.updates if update.session_update == variant)


async def test_the_python_sdk_saves_a_rule_approves_an_edit_and_loads_the_session(model, workspace, write):
    import acp
    from acp.schema import TextContentBlock

    file, cwd = write(workspace / "a.txt", "one\ntwo\n"), str(workspace)
    environment = {**os.environ, **model.environment()}

    async with acp.spawn_agent_process(first := Editor(), *PILLION, "acp", env=environment) as (agent, _):
        assert (await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)).agent_info.name == "pillion"
        session_id = (await agent.new_session(cwd=cwd, mcp_servers=[])).session_id
        await agent.prompt(session_id=session_id, prompt=[TextContentBlock(text="/rules add Answer in French.")])
        model.script(EDIT)
        reply = await agent.prompt(session_id=session_id, prompt=[TextContentBlock(text="go")])
        assert (reply.stop_reason, file.read_text()) == ("end_turn", "one\n2\n")
        assert "Answer in French." in model.last.system
    assert first.text("agent_message_chunk").endswith("Good answer.")

    async with acp.spawn_agent_process(second := Editor(), *PILLION, "acp", env=environment) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        [listed] = (await agent.list_sessions(cwd=cwd)).sessions
        await agent.load_session(cwd=cwd, session_id=listed.session_id, mcp_servers=[])
    assert (second.text("user_message_chunk"), second.text("agent_message_chunk")) == ("go", "Good answer.")
