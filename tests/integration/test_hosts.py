"""An application that embeds Pillion shapes its turns."""

import threading

import pytest

from tests.support.model import Reply
from tests.support.sidecar import RpcError, eventually
from tests.support.tool_calls import play

QUERY = {"name": "query", "description": "Runs SQL.", "inputSchema": {"type": "object"}, "approval": "never"}


@pytest.fixture
def host(spawn):
    def start(**more):
        sidecar = spawn(initializationOptions={"host": {"name": "browser", "prompt": "HOST-PROMPT", **more}})
        sidecar.call("registerTools", tools=[QUERY])
        sidecar.handlers["runClientTool"] = lambda params: {"text": "1 row", "data": {"rows": [[1]]}}
        return sidecar

    return start


def say(sidecar, text="Hi", **params):
    return sidecar.call("sendMessage", text=text, conversationId="c", **params)


def test_a_host_has_its_prompt_and_instructions_above_the_persons_rules(host, model):
    (sidecar := host()).call("saveRules", content="MY-RULE")
    result = say(sidecar, instructions="INSTRUCTIONS")
    places = [model.last.system.index(text) for text in ("Platform policy", "HOST-PROMPT", "INSTRUCTIONS", "MY-RULE")]
    assert places == sorted(places)
    assert "You are Pillion" not in model.last.system
    assert {"host", "instructions", "personal"} <= {entry["kind"] for entry in result["receipt"] if entry["applied"]}


def test_a_host_gets_only_the_tools_that_it_names(host, model, workspace, write):
    write(workspace / "a.txt", "SECRET-TEXT")
    results = play(host(), model, ("read_file", {"path": "a.txt"}), ("search_personal_data", {"query": "diary"}))
    assert (model.last.tool_names, [result["isError"] for result in results]) == (["query"], [True, True])
    assert b"SECRET-TEXT" not in model.last.raw
    say(host(tools=["read_f*"]))
    assert sorted(model.last.tool_names) == ["query", "read_file"]


def test_a_turns_patterns_limit_what_is_offered_and_what_runs(sidecar, model):
    indirect = ("call_tool", {"name": "list_files", "arguments": {}})
    results = play(sidecar, model, ("list_files", {}), indirect, tools=["read_file"])
    assert (model.last.tool_names, [result["isError"] for result in results]) == (["read_file"], [True, True])
    say(sidecar, tools=[])
    assert model.last.tool_names == []


def test_a_host_has_its_own_conversations(host, sidecar):
    say(embedded := host(), "the host's")
    assert sidecar.call("listConversations")["conversations"] == []
    assert sidecar.error("getConversation", conversationId="c").kind == "notFound"
    assert sidecar.error("sendMessage", text="mine", conversationId="c").kind == "conflict"
    assert len(embedded.call("listConversations", query="host")["conversations"]) == 1


def test_context_is_sent_again_only_when_it_has_changed(sidecar, model):
    for schema in ("SCHEMA-1", "SCHEMA-1", "SCHEMA-2"):
        result = say(sidecar, context=[{"title": "Schema", "text": schema}])
    assert [model.last.raw.count(text) for text in (b"SCHEMA-1", b"SCHEMA-2")] == [1, 1]
    assert [entry["name"] for entry in result["receipt"] if entry["kind"] == "context"] == ["Schema"]
    preview = sidecar.call("previewRequest", conversationId="c", context=[{"title": "Schema", "text": "SCHEMA-3"}])
    assert "SCHEMA-3" in preview["appended"]


def test_a_tools_data_is_in_its_event_and_in_the_history_and_texts_do_not_run_together(host, model):
    model.script(Reply("Let me look.", [("query", {})]), Reply("One."))
    result = say(sidecar := host())
    stored = sidecar.call("getConversation", conversationId="c")["messages"][2]
    assert sidecar.events("toolResult")[0]["data"] == stored["data"] == {"rows": [[1]]}
    assert result["text"] == "Let me look.\n\nOne."
    events = sidecar.events()
    assert (events[0]["type"], events[-1]["type"]) == ("turnStarted", "turnEnded")
    assert {event["turnId"] for event in events} == {result["userMessageId"]}


def test_steering_reaches_the_next_request_of_the_running_turn(host, model):
    sidecar, steered = host(), threading.Event()
    sidecar.handlers["runClientTool"] = lambda params: {"text": str(steered.wait(30))}
    model.script(Reply(calls=[("query", {})]))
    turn = sidecar.start("sendMessage", text="Count.", conversationId="c")
    eventually(lambda: sidecar.asked)
    sidecar.call("steerTurn", conversationId="c", text="Only this year.")
    steered.set()
    sidecar.finish(turn)
    assert (len(model.requests), model.last.messages[-1]["content"]) == (2, "Only this year.")
    assert sidecar.error("steerTurn", conversationId="c", text="Late.").kind == "notFound"


def test_steering_is_kept_when_the_turn_is_stopped(sidecar, model):
    model.script(Reply("Part", ending="hang"))
    turn = sidecar.start("sendMessage", text="Go.", conversationId="c")
    eventually(lambda: sidecar.events("text"))
    sidecar.call("steerTurn", conversationId="c", text="Typed meanwhile.")
    sidecar.call("cancelTurn", conversationId="c")
    turn.result(30)
    messages = sidecar.call("getConversation", conversationId="c")["messages"]
    assert [message["text"] for message in messages] == ["Go.", "Part", "Typed meanwhile."]


def test_the_record_tools_go_with_their_skill(sidecar, model):
    sidecar.call("toggleSkill", id="personal-records", enabled=False)
    [result] = play(sidecar, model, ("search_personal_data", {"query": "diary"}))
    assert result["isError"]
    assert "search_personal_data" not in model.last.tool_names


def test_a_misspelt_param_is_refused_by_name(sidecar, host, model):
    with pytest.raises(RpcError, match="promt"):
        host(promt="Hi")
    assert "scope" in sidecar.error("sendMessage", text="Hi", scope=["database"]).message
    assert model.requests == []


def test_two_context_items_with_one_title_are_refused(sidecar, model):
    with pytest.raises(RpcError, match="title of its own"):
        say(sidecar, context=[{"title": "Table", "text": "a"}, {"title": "Table", "text": "b"}])
    assert model.requests == []
