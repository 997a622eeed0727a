import pytest

from tests.support.acp import AcpAgent
from tests.support.model import Reply, chunk, sse
from tests.support.sidecar import RpcError, eventually

PIXEL = {"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="}


def values(options):
    return {option["id"]: option["currentValue"] for option in options}


def test_the_handshake_answers_any_version_with_ours_and_comes_first(model, workspace):
    with AcpAgent(model.environment()) as agent:
        assert agent.error("session/new", cwd=str(workspace), mcpServers=[]).code == -32600
        assert agent.error("initialize", {}).code == -32602
        result = agent.call("initialize", protocolVersion=7)
        assert (result["protocolVersion"], result["agentCapabilities"]["loadSession"]) == (1, True)
        assert agent.close() == 0
    agent.check_schema()


def test_bad_requests_get_their_codes_and_the_session_goes_on(agent, workspace):
    agent.write_raw(b"{not json\n\r\n[]\n")
    agent.notify("session/cancel", sessionId=["x"])
    agent.notify("_vendor/unknown")
    assert agent.error("session/unknown", {}).code == -32601
    assert "cwd" in agent.error("session/new", cwd="relative", mcpServers=[]).message
    assert agent.error("session/new", cwd=str(workspace / "missing"), mcpServers=[]).code == -32602
    assert agent.error("session/prompt", sessionId="other", prompt=[]).code == -32002
    assert agent.error("session/load", sessionId="other", cwd=str(workspace), mcpServers=[]).code == -32002
    assert agent.error("session/list", cursor="nonsense").code == -32602
    for prompt in ([], "hi", [{"type": "text"}], [{"type": "audio", "data": "AA==", "mimeType": "audio/wav"}]):
        assert agent.error("session/prompt", sessionId=agent.session_id, prompt=prompt).code == -32602
    assert [message["error"]["code"] for message in agent.unmatched] == [-32700, -32600]
    assert agent.prompt("hi") == "Good answer."


def test_a_new_process_replays_the_whole_conversation_and_continues_it(agent, start_agent, model, workspace):
    thinking = sse(chunk({"reasoning_content": "Hmm."}), chunk({"content": "Seen."}, "stop"), "[DONE]")
    model.script(Reply("Looking.", calls=[("no_such_tool", {"query": "q"})]), Reply(raw=thinking))
    attached = {"type": "resource", "resource": {"uri": (workspace / "a.py").as_uri(), "text": "x = 1"}}
    agent.prompt("看看", attached, PIXEL)
    assert agent.updates("session_info_update")[0]["title"] == "看看 @a.py"
    agent.kill()

    again = start_agent()
    again.load_session(agent.session_id, workspace)
    chunks = [(u["sessionUpdate"], u["content"]["type"]) for u in again.updates() if "messageId" in u]
    assert chunks == [
        ("user_message_chunk", "text"),
        ("user_message_chunk", "resource_link"),
        ("user_message_chunk", "image"),
        ("agent_message_chunk", "text"),
        ("agent_thought_chunk", "text"),
        ("agent_message_chunk", "text"),
    ]
    assert (again.text(), again.cards()) == ("Looking.Seen.", agent.cards())
    again.prompt("more")
    assert [message["role"] for message in model.last.messages] == ["user", "assistant", "tool", "assistant", "user"]


def test_a_session_with_no_message_loads_and_resume_replays_nothing(agent, start_agent, model, workspace):
    other = start_agent()
    other.load_session(agent.session_id, workspace)
    other.prompt("first")
    agent.load_session(agent.session_id, workspace, "session/resume")
    assert agent.text() == ""
    agent.prompt("second")
    assert model.last.messages[0]["content"] == "first"


def test_loading_a_session_that_is_answering_stops_it_and_keeps_its_text(agent, model, workspace):
    model.script(Reply("Half", ending="hang"))
    turn = agent.start_prompt("hi")
    eventually(agent.text)
    agent.load_session(agent.session_id, workspace)
    assert (agent.finish(turn), agent.text()) == ({"stopReason": "cancelled"}, "HalfHalf")


def test_sessions_are_conversations_listed_by_folder_in_pages(agent, sidecar, workspace, tmp_path):
    for number in range(100):
        sidecar.call("sendMessage", text=f"chat {number}", conversationId=f"c{number}")
    agent.prompt("newest here")
    assert sidecar.call("getConversation", conversationId=agent.session_id)["title"] == "newest here"
    agent.new_session(tmp_path)
    agent.prompt("elsewhere")

    (link := tmp_path / "link").symlink_to(workspace)
    first = agent.call("session/list", cwd=str(link))
    last = agent.call("session/list", cwd=str(link), cursor=first["nextCursor"])
    titles = [session["title"] for session in first["sessions"] + last["sessions"]]
    assert titles == ["newest here", *(f"chat {number}" for number in reversed(range(100)))]
    assert "nextCursor" not in last
    assert agent.call("session/list")["sessions"][0]["cwd"] == str(tmp_path)
    agent.load_session("c7", workspace)
    assert agent.text("user_message_chunk") == "chat 7"


def test_a_refused_prompt_is_left_out_of_the_next_request(agent, model):
    refusal = Reply(raw=sse(chunk({"content": "No."}, "content_filter"), "[DONE]"))
    model.script(Reply("Yes."), refusal, refusal)
    agent.prompt("第一问")
    for _ in range(2):
        assert agent.finish(agent.start_prompt("被拒的", PIXEL)) == {"stopReason": "refusal"}
    agent.prompt("/rules")
    agent.prompt("换个问题")
    agent.prompt("再问")
    assert [sent["content"] for sent in model.last.messages] == ["第一问", "Yes.", "换个问题", "Good answer.", "再问"]


def test_close_stops_the_turn_and_delete_erases_the_conversation(agent, start_agent, model, workspace):
    model.script(Reply("Half", ending="hang"))
    turn = agent.start_prompt("hi")
    eventually(agent.text)
    agent.call("session/close", sessionId=agent.session_id)
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    with pytest.raises(RpcError, match="no session"):
        agent.prompt("again")
    assert len(agent.call("session/list")["sessions"]) == 1
    for _ in range(2):
        agent.call("session/delete", sessionId=agent.session_id)
    assert agent.call("session/list") == {"sessions": []}
    for method in ("session/load", "session/resume"):
        assert start_agent().error(method, sessionId=agent.session_id, cwd=str(workspace), mcpServers=[]).code == -32002


def test_config_options_pick_the_model_the_scope_and_the_switch(start_agent, sidecar, model, workspace):
    sidecar.call("saveRules", content="RULE-GLOBAL")
    sidecar.call("saveRules", content="RULE-SQL", scope="database")
    agent = start_agent()
    first = values(agent.new_session(workspace)["configOptions"])
    assert (first["rules"], first["scope"]) == ("on", "global")

    def choose(option, value):
        return agent.call("session/set_config_option", sessionId=agent.session_id, configId=option, value=value)

    choose("model", "mock-large")
    assert values(choose("scope", "database")["configOptions"])["model"] == f"{first['model']}-large"
    agent.prompt("hi")
    assert (model.last.body["model"], "RULE-SQL" in model.last.system) == ("mock-large", True)
    choose("rules", "off")
    agent.prompt("hi")
    assert "RULE-" not in model.last.system
    for option, value in [("rules", "maybe"), ("scope", "../x"), ("colour", "red")]:
        with pytest.raises(RpcError, match="is not one of"):
            choose(option, value)

    sidecar.call("toggleRules", enabled=True)
    update = eventually(lambda: agent.updates("config_option_update"))[-1]
    assert values(update["configOptions"])["rules"] == "on"


def test_a_broken_config_is_named_by_the_turn_and_can_be_mended(start_agent, workspace, home, write):
    config = write(home / "config.toml", "[rules\n")
    agent = start_agent()
    agent.new_session(workspace)
    with pytest.raises(RpcError, match=r"config\.toml"):
        agent.prompt("hi")
    config.unlink()
    assert agent.prompt("hi") == "Good answer."
