"""Usage, effort, compacting, set-up, and what a session is given when it opens."""

import pytest

from tests.support.model import Reply
from tests.support.sidecar import RpcError, eventually
from tests.support.terminal import Terminal


@pytest.fixture
def providers(model, home, write):
    def configure(*names, default=None):
        table = f'kind = "openai"\nbase_url = "{model.url}"\ncontext_tokens = 50000\n'
        tables = (
            f'[providers.{name}]\n{table}model = "{name}-1"\nprices."{name}-1" = {{input = 1000, output = 2000}}\n'
            for name in names
        )
        write(home / "config.toml", (f'model = "{default}"\n' if default else "") + "".join(tables))

    return configure


def test_usage_effort_and_compacting(start_agent, model, providers, workspace):
    providers("a")
    agent = start_agent({}, session={"compaction": {}, "tokenUsage": {}})
    agent.new_session(workspace)
    agent.call("session/set_config_option", sessionId=agent.session_id, configId="effort", value="high")
    model.default = Reply("Fine.", input_tokens=1000, output_tokens=500, cached_tokens=800)
    agent.prompt("The code is 4711.")
    agent.prompt("And?")
    assert model.last.body["reasoning_effort"] == "high"
    update = agent.updates("usage_update")[-1]
    assert (update["used"], update["size"], update["cost"]) == (1500, 50000, {"amount": 4, "currency": "USD"})
    assert update["cumulativeUsage"]["cachedReadTokens"] == 1600
    assert [each["usage"]["totalTokens"] for each in agent.updates("token_usage")] == [1500, 1500]
    assert agent.prompt("/usage").splitlines() == [
        "- Last turn: 1,000 tokens in, 500 out · 80% from the cache · $2.0000",
        "- Whole conversation: 2,000 tokens in, 1,000 out · 80% from the cache · $4.0000",
        "- Window: 3% of 50,000 tokens",
    ]

    model.default = Reply("")
    with pytest.raises(RpcError, match="no summary"):
        agent.prompt("/compact")
    model.default = Reply("THE-SUMMARY")
    agent.prompt("/compact")
    statuses = [each["status"] for each in agent.updates("compaction_update")]
    assert statuses == ["in_progress", "failed", "in_progress", "completed"]
    agent.prompt("Go on.")
    assert (b"4711" in model.last.raw, b"THE-SUMMARY" in model.last.raw) == (False, True)

    model.default = Reply("Fine.", input_tokens=30_000)
    for _ in range(2):
        agent.prompt("word " * 16_000)
    assert [each["status"] for each in agent.updates("compaction_update")[4:]] == ["in_progress", "completed"]


def test_a_session_opens_without_a_default_model_and_a_loaded_one_keeps_its_own(
    start_agent, model, providers, workspace
):
    providers("a", "b")
    agent = start_agent({}, auth={"terminal": True})
    [option] = (each for each in agent.new_session(workspace)["configOptions"] if each["id"] == "model")
    assert [each["name"] for each in option["options"]] == ["a/a-1", "b/b-1", "Choose a model"]
    assert "/model" in str(eventually(agent.cards)[0])
    with pytest.raises(RpcError) as refusal:
        agent.prompt("hi")
    assert (refusal.value.code, model.requests) == (-32000, [])
    agent.prompt("/model b")
    agent.prompt("hi")

    providers("a", "b", default="a")
    agent.load_session(agent.session_id, workspace)
    agent.prompt("more")
    assert model.last.body["model"] == "b-1"
    providers("a", default="a")
    agent.load_session(agent.session_id, workspace)
    with pytest.raises(RpcError, match="no provider b"):
        agent.prompt("more")
    assert len(model.requests) == 2


def test_set_up_is_offered_as_terminal_authentication(agent, workspace):
    assert agent.initialize()["authMethods"] == []
    [method] = agent.initialize(auth={"terminal": True})["authMethods"]
    with Terminal("acp", *method["args"], env={}, cwd=workspace) as terminal:
        terminal.expect("deepseek")
    assert agent.call("authenticate", methodId=method["id"]) == {}


def test_a_system_prompt_and_a_title_given_before_the_first_message(agent, model, workspace):
    prompt = {"mode": "append", "content": [{"type": "text", "text": "EDITORS-OWN"}]}
    with pytest.raises(RpcError) as refusal:
        agent.new_session(workspace, systemPrompt={**prompt, "mode": "override"})
    assert refusal.value.code == -32602
    agent.new_session(workspace, systemPrompt=prompt)
    agent.call("session/set_title", sessionId=agent.session_id, title=" Early  title ")
    agent.prompt("hi")
    assert "EDITORS-OWN" in model.last.system

    def title():
        return agent.call("session/list")["sessions"][0]["title"]

    assert title() == "Early title"
    agent.prompt("/rename 新标题")
    assert (title(), agent.updates("session_info_update")[-1]["title"]) == ("新标题", "新标题")
    assert agent.error("session/set_title", sessionId=agent.session_id, title=" ").code == -32602
    agent.call("session/close", sessionId=agent.session_id)
    agent.call("session/set_title", sessionId=agent.session_id, title="Closed")
    assert title() == "Closed"
