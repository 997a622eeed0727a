"""A misspelt field in a client's answer is named, and never passes for an answer without it."""

import pytest

from tests.support.sidecar import eventually
from tests.support.tool_calls import configure, play, scripted

VOLUME = {"name": "volume", "description": "Sets it.", "inputSchema": {"type": "object"}}


def test_the_models_arguments_do_not_run_when_the_edited_ones_are_misspelt(sidecar, model):
    ran = []
    sidecar.call("registerTools", tools=[VOLUME])
    sidecar.handlers["runClientTool"] = ran.append
    sidecar.handlers["approveToolCall"] = lambda call: {"decision": "allow", "args": {"level": 7}}
    [result] = play(sidecar, model, ("volume", {"level": 11}))
    assert (ran, result["isError"], "args: Unknown field" in result["text"]) == ([], True, True)


@pytest.mark.parametrize("answer", [{"content": "7"}, {"text": "Failed", "error": True}])
def test_a_tools_result_loses_no_field(sidecar, model, answer):
    sidecar.call("registerTools", tools=[VOLUME | {"approval": "never"}])
    sidecar.handlers["runClientTool"] = lambda call: answer
    [result] = play(sidecar, model, ("volume", {}))
    assert (result["isError"], f"{[*answer][-1]}: Unknown field" in result["text"]) == (True, True)


def test_a_form_is_not_sent_without_its_values(spawn, model, home):
    configure(home, shop=scripted(tools=["ask"]))
    sidecar = spawn()
    eventually(lambda: sidecar.call("listMcpServers")["servers"][0]["status"] == "ready", 60)
    sidecar.handlers["askUser"] = lambda form: {"action": "accept", "content": {"cups": 2}}
    [result] = play(sidecar, model, ("mcp__shop__ask", {}), allow=["mcp__shop__ask"])
    assert result["text"].startswith("cancel")
    assert "content: Unknown field" in str(sidecar.notifications)
