import base64

import pytest

from tests.support.model import Reply, chunk, sse
from tests.support.sidecar import RpcError, eventually


def test_reasoning_is_kept_apart_and_each_ending_has_its_stop_reason(agent, model):
    for finish, stop_reason in [("stop", "end_turn"), ("length", "max_tokens"), ("content_filter", "refusal")]:
        model.script(Reply(raw=sse(chunk({"reasoning_content": "Hm"}), chunk({"content": "a\u2028漢\n"}, finish))))
        assert agent.finish(agent.start_prompt("hi")) == {"stopReason": stop_reason}
    assert (agent.text(), agent.text("agent_thought_chunk")) == ("a\u2028漢\n" * 3, "HmHmHm")


def test_embedded_and_linked_files_reach_the_model(agent, model, workspace, home, write):
    write(home / "prompts" / "database.md", "RULE-SQL")
    linked, odd = write(workspace / "项目 a.txt", "LINKED"), write(workspace / "c#.txt", "SHARP")
    utf16 = base64.b64encode("BLOB-TEXT".encode("utf-16")).decode()
    agent.prompt(
        "Compare ",
        {"type": "resource", "resource": {"uri": f"{(workspace / 'q.sql').as_uri()}#L3:4", "text": "UNSAVED"}},
        " with",
        {"type": "resource_link", "uri": linked.as_uri(), "name": linked.name},
        {"type": "resource_link", "uri": f"file://{odd}", "name": odd.name},
        {"type": "resource_link", "uri": workspace.as_uri(), "name": "project"},
        {"type": "resource_link", "uri": f"{model.url}/page", "name": "page"},
        {"type": "resource", "resource": {"uri": "editor:///notes.txt", "blob": utf16}},
        {"type": "resource", "resource": {"uri": "editor:///p.png", "blob": "iVBORw==", "mimeType": "image/png"}},
        {"type": "resource", "resource": {"uri": "editor:///r.pdf", "blob": "AAEC"}},
    )
    text, image = model.last.messages[0]["content"]
    assert all(mark in text["text"] for mark in ("UNSAVED", "LINKED", "SHARP", "BLOB-TEXT"))
    assert f"Compare @q.sql#L3:4 with @项目 a.txt @c#.txt @project {model.url}/page @notes.txt" in text["text"]
    assert "Attached folder" in text["text"]
    assert image["image_url"]["url"] == "data:image/png;base64,iVBORw=="
    assert "RULE-SQL" in model.last.system
    [warning] = agent.cards()
    assert "r.pdf: it is binary" in warning["title"]


@pytest.mark.parametrize("capabilities", [{}, {"session": {"notices": {}}}])
def test_warnings_and_retries_are_shown_and_stay_out_of_the_answer(
    start_agent, model, workspace, home, write, capabilities
):
    write(home / "personal-rules.md", "规则".encode("gbk"))
    model.script(Reply(status=429, headers={"Retry-After": "0"}))
    agent = start_agent(**capabilities)
    agent.new_session(workspace)
    assert agent.prompt("hi") == "Good answer."
    warnings = agent.updates("notice" if capabilities else "tool_call")
    assert [warning["_meta"]["pillion"]["warning"] for warning in warnings] == ["rulesUnreadable", "retry"]
    assert "personal-rules.md" in str(warnings[0])
    assert agent.updates("tool_call" if capabilities else "notice") == []


def test_a_cut_stream_is_an_error_with_the_partial_text(agent, model):
    model.script(Reply("Partial", ending="eof"))
    with pytest.raises(RpcError) as failure:
        agent.prompt("hi")
    assert (failure.value.kind, failure.value.data["partialText"]) == ("streamInterrupted", "Partial")
    assert agent.prompt("again") == "Good answer."


def test_cancel_hangs_up_keeps_the_text_and_lets_the_next_prompt_follow_at_once(agent, model):
    agent.cancel()
    model.script(Reply("Half", ending="hang"))
    turn = agent.start_prompt("hi")
    eventually(agent.text)
    with pytest.raises(RpcError) as second:
        agent.prompt("too early")
    assert second.value.kind == "busy"
    agent.cancel()
    agent.cancel()
    assert agent.prompt("again") == "Good answer."
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    assert model.requests[0].hung_up.wait(20)
    assert [message["content"] for message in model.last.messages] == ["hi", "Half", "again"]


def test_a_cancel_right_behind_its_prompt_and_a_cancelled_request_both_stop_it(agent, model):
    model.default = Reply("Half", ending="hang")
    turn = agent.start_prompt("hi")
    agent.cancel()
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    turn = agent.start_prompt("hi")
    agent.notify("$/cancel_request", requestId=turn.id)
    assert turn.result(60)["error"]["code"] == -32800


def test_sessions_answer_side_by_side_and_stop_one_by_one(agent, model, tmp_path):
    model.script(Reply("Slow", ending="hang"))
    slow_session, slow = agent.session_id, agent.start_prompt("slow")
    eventually(agent.text)
    agent.new_session(tmp_path)
    agent.cancel()
    assert (agent.prompt("quick"), len(model.last.messages), slow.done()) == ("Good answer.", 1, False)
    agent.notify("session/cancel", sessionId=slow_session)
    assert agent.finish(slow) == {"stopReason": "cancelled"}


def test_an_editor_that_leaves_in_mid_turn_loses_nothing(agent, sidecar, model):
    model.script(Reply("Half", ending="hang"))
    agent.start_prompt("hi")
    eventually(agent.text)
    assert agent.close() == 0
    assert sidecar.call("getConversation", conversationId=agent.session_id)["messages"][-1]["text"] == "Half"
