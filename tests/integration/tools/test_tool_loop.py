"""The loop of calls and results, in every dialect."""

import json
import threading

import pytest

from tests.support.backend import Backend
from tests.support.model import Reply, chunk, sse
from tests.support.sidecar import RpcError, eventually
from tests.support.tool_calls import call, play, tools_of

ADD = {
    "name": "add",
    "description": "Add two numbers.",
    "inputSchema": {
        "type": "object",
        "properties": {"a": {"type": "integer", "maximum": 100}, "b": {"type": "integer"}},
        "required": ["a", "b"],
        "additionalProperties": False,
    },
}


def equip(sidecar):
    sidecar.call("registerTools", tools=[ADD])
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "allow"}
    sidecar.handlers["runClientTool"] = lambda params: {"text": str(sum(params["arguments"].values()))}
    return sidecar


@pytest.fixture(params=["openai", "anthropic", "backend"])
def environment(request, model, tmp_path):
    if request.param != "backend":
        yield model.environment(request.param)
    else:
        with Backend(tmp_path / "backend", model.environment("anthropic")) as backend:
            yield backend.environment()


def exchanged(request):
    """The ids of the calls, and each result's id and text, as the provider received them."""
    calls, results = [], []
    for message in request.messages:
        blocks = message["content"] if isinstance(message["content"], list) else []
        calls += [made["id"] for made in message.get("tool_calls", ())]
        calls += [block["id"] for block in blocks if block["type"] == "tool_use"]
        results += [(block["tool_use_id"], block["content"]) for block in blocks if block["type"] == "tool_result"]
        results += [(message["tool_call_id"], message["content"])] if message["role"] == "tool" else []
    assert calls == [call_id for call_id, _ in results]
    return [text for _, text in results]


def test_calls_run_side_by_side_and_bad_ones_come_back_as_errors(spawn, model, environment):
    sidecar, both = equip(spawn(environment)), threading.Barrier(2, timeout=30)
    sidecar.handlers["runClientTool"] = lambda params: (both.wait(), {"text": str(sum(params["arguments"].values()))})[
        1
    ]
    good = [("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4})]
    bad = [("addd", {}), ("add", {"a": 101, "bb": 1}), ("add", '{"a": 1, "b"'), ("add", "[1]")]
    model.script(Reply("Adding. ", calls=good + bad), Reply("Done."))
    result = sidecar.call("sendMessage", text="Add")
    assert (result["text"], result["stopReason"]) == ("Adding. \n\nDone.", "end")
    assert "add" in model.requests[0].tool_names
    three, seven, unknown, invalid, broken, not_object = exchanged(model.last)
    assert (three, seven) == ("3", "7")
    assert "no tool named addd (did you mean add?)" in unknown
    assert all(fault in invalid for fault in ("a is out of range", "b is required", "unknown field bb"))
    assert "not run" in broken and "not run" in not_object  # noqa: PT018
    assert len(sidecar.events("toolCall")) == 6
    assert sorted(event["isError"] for event in sidecar.events("toolResult")) == [False] * 2 + [True] * 4


def test_rounds_are_capped(spawn, model, environment, home, write):
    write(home / "config.toml", "[tools]\nmax_rounds = 3\n")
    sidecar = equip(spawn(environment))
    model.default = Reply(calls=[("add", {"a": 1, "b": 1})])
    assert sidecar.call("sendMessage", text="Loop", conversationId="c")["stopReason"] == "toolLimit"
    assert len(model.requests) == 3
    model.default = Reply("Stopped.")
    sidecar.call("sendMessage", text="Enough", conversationId="c")
    assert exchanged(model.last) == ["2"] * 3


@pytest.mark.parametrize("stage", ["arguments", "approveToolCall", "runClientTool"])
@pytest.mark.parametrize(("kind", "how"), [("openai", "cancel"), ("anthropic", "kill")])
def test_every_stored_call_has_one_result_after_a_cancel_or_a_kill(spawn, model, workspace, stage, kind, how):
    (workspace / "a.txt").write_text("read in time")
    sidecar, stuck, release = equip(spawn(model.environment(kind))), threading.Event(), threading.Event()
    sidecar.handlers[stage] = lambda params: (stuck.set(), release.wait(60))
    calls = [("read_file", {"path": "a.txt"}), ("add", {"a": 1, "b": 2}), ("add", {"a": 2, "b": 2})]
    model.script(Reply("Working.", calls=calls, ending="hang" if stage == "arguments" else "done"))
    turn = sidecar.start("sendMessage", text="Go", conversationId="c")
    eventually(
        lambda: sidecar.events("text") if stage == "arguments" else stuck.is_set() and sidecar.events("toolResult")
    )
    if how == "cancel":
        sidecar.notify("$/cancelRequest", id=turn.id)
        assert turn.result(30)["error"]["code"] == -32800
        assert stage == "arguments" or sidecar.heard("$/cancelRequest")
    else:
        sidecar.kill()
        sidecar = spawn(model.environment(kind))
    release.set()
    sidecar.call("sendMessage", text="Again", conversationId="c")
    results = exchanged(model.last)
    assert results[:1] == ([] if stage == "arguments" else ["read in time"])
    assert ["stopped" in text for text in results[1:]] == ([] if stage == "arguments" else [True, True])


def delta(**fields):
    function = {key: fields.pop(key) for key in ("name", "arguments") if key in fields}
    return chunk({"tool_calls": [{**fields, "function": function}]})


def test_untidy_deltas_become_the_calls_that_were_meant(sidecar, model):
    equip(sidecar)
    deltas = [
        delta(index=0, id="one", name="add", arguments='{"a":1,'),
        delta(index=0, id="", name="", arguments='"b":1}'),
        delta(index=0, id="two", name="add", arguments='{"a":2,'),
        delta(id=None, name=None, arguments='"b":2}'),
        delta(id="three", name="list_files", arguments=""),
    ]
    model.script(Reply(raw=sse(*deltas, chunk(finish="stop"), "[DONE]")))
    sidecar.call("sendMessage", text="Go")
    assert exchanged(model.last) == ["2", "4", "No files."]


def test_half_a_call_is_never_run(sidecar, model):
    equip(sidecar)
    half = delta(index=0, id="one", name="add", arguments='{"a":1,"b":1')
    model.script(Reply(raw=sse(half, chunk(finish="length"), "[DONE]")))
    assert sidecar.call("sendMessage", text="Go")["stopReason"] == "length"
    model.script(Reply("Adding.", calls=[("add", {"a": 1, "b": 1})], ending="eof"))
    assert sidecar.error("sendMessage", text="Go").kind == "streamInterrupted"
    model.script(Reply(raw=sse(chunk({"content": "No call."}), chunk(finish="tool_calls"), "[DONE]")))
    assert sidecar.call("sendMessage", text="Go")["stopReason"] == "end"
    assert not sidecar.asked


def test_reasoning_goes_back_with_its_call_to_its_own_provider_only(spawn, model):
    sidecar, signature = equip(spawn()), {"google": {"thought_signature": "signed"}}
    made = delta(index=0, id="functions.add:0", name="add", arguments='{"a":1,"b":1}', extra_content=signature)
    model.script(Reply(raw=sse(chunk({"reasoning_content": "pondering"}), made, chunk(finish="tool_calls"), "[DONE]")))
    sidecar.call("sendMessage", text="Go", conversationId="c")
    spawn().call("sendMessage", text="After a restart", conversationId="c")
    for request in model.requests[1:]:
        assert request.messages[1]["reasoning_content"] == "pondering"
        assert request.messages[1]["tool_calls"][0]["extra_content"] == signature
    spawn(model.environment("anthropic")).call("sendMessage", text="Elsewhere", conversationId="c")
    assert exchanged(model.last) == ["2"]
    assert not any(word in model.last.raw for word in (b"pondering", b"signed", b"functions.add:0"))


def test_registering_replaces_the_clients_tools_or_changes_nothing(sidecar):
    equip(sidecar)
    refused = [{"name": "read_file"}, {"name": "a b"}, {"name": "mcp__a__b"}, {"name": "ok"}]
    for tool in [*refused, {"name": "x", "inputSchema": {"type": "string"}}]:
        assert sidecar.error("registerTools", tools=[{"name": "ok"}, tool]).code == -32602
    assert tools_of(sidecar, "client") == {"add": {**ADD, "source": "client"}}
    assert call(sidecar, "add", a=1, b=2) == {"isError": False, "text": "3"}
    assert call(sidecar, "add", a="one", b=2)["data"] == {"kind": "invalid"}
    assert [message["method"] for message in sidecar.asked] == ["runClientTool"]
    sidecar.call("registerTools", tools=[])
    assert call(sidecar, "add", a=1, b=2)["data"] == {"kind": "notFound"}


def test_a_client_tool_that_fails_is_an_error_result(sidecar, model):
    def refuse(params):
        raise RpcError({"code": 1, "message": "no terminal is open"})

    equip(sidecar).handlers["runClientTool"] = refuse
    [result] = play(sidecar, model, ("add", {"a": 1, "b": 2}))
    assert (result["isError"], result["text"]) == (True, "no terminal is open")
    sidecar.handlers["runClientTool"] = lambda params: [1]
    assert "not a tool result" in call(sidecar, "add", a=1, b=2)["text"]
    sidecar.handlers["runClientTool"] = lambda params: {"data": {"sum": 3}}
    assert json.loads(call(sidecar, "add", a=1, b=2)["text"]) == {"sum": 3}
