import pytest

from tests.support.acp import choosing
from tests.support.sidecar import RpcError, eventually
from tests.support.slow_hub import slow_hub


@pytest.fixture
def hub():
    with slow_hub() as server:
        yield server


def test_a_download_asks_first_shows_its_progress_and_can_be_cancelled(start_agent, hub, workspace):
    pytest.importorskip("xllamacpp")
    agent = start_agent(hub.environment)
    agent.new_session(workspace)
    agent.handlers["session/request_permission"] = choosing("reject_once")
    with pytest.raises(RpcError) as refusal:
        agent.prompt("hi")
    assert (refusal.value.kind, hub.downloads) == ("notConfigured", 0)
    assert "tiny.gguf (0.5 GB)" in agent.asked[0]["params"]["toolCall"]["title"]

    agent.handlers["session/request_permission"] = choosing("allow_once")
    turn = agent.start_prompt("hi")
    eventually(lambda: any("% " in card["title"] and card["status"] == "in_progress" for card in agent.cards()), 60)
    agent.cancel()
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    assert ([card["status"] for card in agent.cards()], agent.text()) == (["failed", "completed", "failed"], "")
