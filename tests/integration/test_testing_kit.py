"""`pillion_client.testing`, as the author of an application's tests uses it."""

import json
import os
import re
import subprocess
import sys

import httpx
import pytest

from pillion_client import SidecarError
from pillion_client.testing import Reply, ScriptedModel, started
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.rules import SaveRulesParams
from tests.support.environment import ROOT
from tests.support.sidecar import Sidecar

SERVE = [sys.executable, "-m", "pillion_client.testing"]


async def test_a_sidecar_shares_nothing_with_the_person(tmp_path, workspace, home, monkeypatch):
    monkeypatch.setenv("PILLION_API_KEY", "THEIR-KEY")
    with ScriptedModel(["Hello."]) as model:
        async with started(model, workspace) as sidecar:
            await sidecar.save_rules(SaveRulesParams(content='说 "hi"'))
            result = await sidecar.send_message(SendMessageParams(text="Hi"))
    assert (result.text, len(model.requests), '说 "hi"' in model.last.text) == ("Hello.", 1, True)
    assert "THEIR-KEY" not in str(model.last.headers)
    assert (home.exists(), list(workspace.iterdir())) == (False, [])


async def test_faults_and_mistakes_in_the_script(workspace):
    async def fails(words):
        with pytest.raises(SidecarError, match=words) as caught:
            await sidecar.send_message(SendMessageParams(text="Hi"))
        return caught.value

    script = [Reply.error(503, "Busy."), lambda request: request.path, Reply("Part", ending="drop"), lambda _: 1 / 0]
    with ScriptedModel(script) as model:
        async with started(model, workspace) as sidecar:
            assert (await sidecar.send_message(SendMessageParams(text="Hi"))).text == "/v1/chat/completions"
            cut = await fails(".")
            assert (cut.kind, cut.data["partialText"]) == ("streamInterrupted", "Part")
            await fails("ZeroDivisionError")
            await fails("no reply left for request 5")
    with pytest.raises(TypeError, match="'text'"):
        ScriptedModel([{"text": "Hello."}])


def test_the_command_serves_a_test_in_another_language(tmp_path, workspace, write):
    script = write(tmp_path / "script.json", '\ufeff[{"calls": [{"name": "list_files"}]}, "你好"]')
    with subprocess.Popen([*SERVE, script, "--watch-stdin"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        served = json.loads(process.stdout.readline())
        control = served["control"]
        with Sidecar(served["environment"]) as sidecar:
            sidecar.initialize(workspace)
            assert sidecar.call("sendMessage", text="Hi")["text"] == "你好"
            assert "0.txt" in httpx.post(f"{control}/script", json=[{"txt": "Misspelt"}]).json()["error"]
            httpx.post(f"{control}/script", json=[{"status": 402, "error": "NO-CREDIT"}]).raise_for_status()
            assert "NO-CREDIT" in sidecar.error("sendMessage", text="Again").message
        requests = httpx.get(f"{control}/requests").json()
        assert [request["body"]["messages"][-1]["role"] for request in requests] == ["user", "tool", "user"]
        httpx.post(f"{control}/reset").raise_for_status()
        assert httpx.get(f"{control}/requests").json() == []
    assert (process.returncode, os.path.exists(served["environment"]["HOME"])) == (0, False)


def test_the_manuals_tests_pass(workspace, write):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "testing.md").read_text("utf-8"), re.S)
    write(workspace / "test_manual.py", "\n".join(blocks))
    command = [sys.executable, "-m", "pytest", "-q", "--asyncio-mode=auto"]
    output = subprocess.run(command, cwd=workspace, capture_output=True, text=True).stdout
    assert "2 passed" in output, output
