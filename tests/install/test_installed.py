"""Run by scripts/check-install, against a `pillion` that was installed outside the checkout."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.acp import AcpAgent
from tests.support.web import SocketPeer, running_ui


@pytest.fixture
def environment(model, tmp_path):
    """With nothing on PATH, Node included."""
    return {**model.environment(), "PATH": str(tmp_path / "nothing")}


def test_chat(pillion, environment, workspace, model):
    def run(*words):
        return subprocess.check_output([pillion, *words], env={**os.environ, **environment}, cwd=workspace, text=True)

    run("rules", "set", "MY-RULE")
    assert run("chat", "/week") == "Good answer.\n"
    assert ("MY-RULE" in model.last.system, "personal-records" in model.last.system) == (True, True)
    assert run("rules", "templates")
    assert run("backend", "add-user", "first")


def test_ui(pillion, environment, workspace):
    with running_ui(environment, workspace, command=[pillion]) as url, SocketPeer(url) as tab:
        files = re.findall(r'(?:src|href)="\.?/?([^"]+)"', httpx.get(url).text)
        assert "app.js" in files
        assert {httpx.get(url.partition("?")[0] + name).status_code for name in files} == {200}
        tab.initialize()
        assert tab.call("sendMessage", text="hi")["text"] == "Good answer."


def test_acp(pillion, environment, workspace):
    with AcpAgent(environment, [pillion, "acp"], workspace) as agent:
        agent.initialize()
        agent.new_session(workspace)
        assert agent.prompt("hi") == "Good answer."


def test_the_scripted_models_command(pillion):
    command = [Path(pillion).with_name("pillion-scripted-model"), "--default", "Scripted.", "--watch-stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as served:
        environment = json.loads(served.stdout.readline())["environment"]
        assert subprocess.check_output([pillion, "chat", "hi"], env=environment, input=b"") == b"Scripted.\n"
