import json
import time
from email.utils import formatdate

import pytest

from tests.support.model import MockModel, Reply, chunk, sse
from tests.support.programs import free_port

TEXT = ["é", "漢\u2028字\u0085", "🙂", " ok"]
STOP = chunk(finish="stop")


def content(*texts):
    return [chunk({"content": text}) for text in texts]


def failure(status, message="MOCK-FAULT", **headers):
    return Reply(status=status, raw=[json.dumps({"error": {"message": message}}).encode()], headers=headers)


def provider(home, write, model, **options):
    lines = "".join(f"{key} = {value}\n" for key, value in options.items())
    write(home / "config.toml", f'model = "p/mock"\n[providers.p]\nbase_url = "{model.url}"\n{lines}')


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize("ending", ["eof", "drop"])
def test_a_cut_after_some_text_is_an_error_that_keeps_the_text(spawn, model, kind, ending):
    sidecar = spawn(model.environment(kind))
    model.script(Reply(["Partial", " text"], ending=ending))
    error = sidecar.error("sendMessage", text="hi", conversationId="c")
    assert (error.kind, error.data["partialText"], len(model.requests)) == ("streamInterrupted", "Partial text", 1)
    stored = sidecar.call("getConversation", conversationId="c")["messages"][-1]
    assert (stored["text"], stored["status"]) == ("Partial text", "failed")
    assert sidecar.call("sendMessage", text="go on", conversationId="c")["text"] == "Good answer."


def test_replies_that_are_odd_but_whole_succeed_without_a_retry(sidecar, model):
    whole = b"".join(sse(*content(*TEXT), STOP, "[DONE]"))
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    text = "".join(TEXT)
    cases = {
        "finish alone": (Reply(raw=sse(*content(*TEXT), STOP)), text),
        "finish, then a dropped socket": (Reply(raw=sse(*content(*TEXT), STOP), ending="drop"), text),
        "DONE alone": (Reply(raw=sse(*content(*TEXT), "[DONE]")), text),
        "DONE, then an open socket": (Reply(raw=[whole], ending="hang"), text),
        "no last blank line": (Reply(raw=[*sse(*content(*TEXT)), b"data: [DONE]"]), text),
        "empty": (Reply(raw=sse(STOP)), ""),
        "CRLF, byte by byte": (Reply(raw=[bytes([b]) for b in whole.replace(b"\n", b"\r\n")]), text),
        "CR": (Reply(raw=[whole.replace(b"\n", b"\r")]), text),
        "BOM": (Reply(raw=[b"\xef", b"\xbb\xbf" + whole]), text),
        "wrong charset": (Reply(raw=[whole], headers={"Content-Type": "text/plain; charset=latin-1"}), text),
        "comments": (Reply(raw=[b": ping\n\nretry: 5\nid: 1\n\ndata:\n\n", whole.replace(b"data: ", b"data:")]), text),
        "nulls": (Reply(raw=sse({"choices": [], "error": None}, {"choices": None}, *content(None, "a"), STOP)), "a"),
        "parts": (Reply(raw=sse(*content([thinking], [{"type": "text", "text": "a"}, "b"]), STOP)), "ab"),
        "text after the finish": (Reply(raw=sse(chunk({"content": "a"}, "stop"), *content("b"), "[DONE]")), "ab"),
        "an emoji in halves": (Reply(raw=sse(*map(json.dumps, content("a\ud83d", "\ude42b")), STOP)), "a🙂b"),
    }
    for number, (name, (reply, expected)) in enumerate(cases.items(), 1):
        model.script(reply)
        result = sidecar.call("sendMessage", text="hi")
        assert (result["text"], result["stopReason"], len(model.requests)) == (expected, "end", number), name


def test_usage_after_the_finish_is_kept_and_the_connection_is_reused(sidecar, model):
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
    model.script(Reply(raw=sse(*content("a"), chunk(finish="length"), usage, "[DONE]"), gap=0.01))
    result = sidecar.call("sendMessage", text="hi")
    assert (result["usage"], result["stopReason"]) == (
        {"inputTokens": 7, "outputTokens": 3, "usedTokens": 10},
        "length",
    )
    sidecar.call("sendMessage", text="hi")
    assert len({request.client_port for request in model.requests}) == 1


def test_an_error_inside_the_stream_carries_the_servers_words(sidecar, model):
    endings = [
        sse({"error": {"message": "MOCK-FAULT"}}),
        sse({"error": "MOCK-FAULT"}, "[DONE]"),
        sse({"object": "error", "message": "MOCK-FAULT"}),
        [b"event: error\ndata: MOCK-FAULT\n\n"],
        sse({"choices": [{"finish_reason": "error", "error": {"message": "MOCK-FAULT"}}]}),
    ]
    for ending in endings:
        model.script(Reply(raw=[*sse(*content("Partial")), *ending]))
        error = sidecar.error("sendMessage", text="hi")
        assert (error.kind, error.data["partialText"], "MOCK-FAULT" in error.message) == ("provider", "Partial", True)
    assert len(model.requests) == len(endings)


def test_a_failure_in_any_vendors_shape_is_never_a_success(spawn, model):
    half, done = sse(chunk({"content": "Half"})), sse("[DONE]")
    failures = [
        (sse({"type": "error", "message": "broke"}), "broke"),
        (sse({"code": "DataInspectionFailed", "message": "内容不合规"}), "内容不合规"),
        (sse({"choices": None, "base_resp": {"status_code": 1008, "status_msg": "no balance"}}), "no balance"),
        (sse({"choices": [{"delta": {}, "error": {"message": "upstream"}}]}), "upstream"),
        ([b'error: {"code":500,"message":"no slot"}\n\n'], "no slot"),
        (sse(chunk(finish="network_error")), "network_error"),
        (sse(chunk(finish="abort")), "abort"),
    ]
    sidecar = spawn()
    for failure, words in failures:
        model.script(Reply(raw=[*half, *failure, *done]))
        error = sidecar.error("sendMessage", text="hi")
        assert (error.kind, error.data["partialText"], words in error.message) == ("provider", "Half", True)
    model.script(Reply(raw=['{"code":401,"msg":"令牌已过期"}'.encode()]))
    assert "令牌已过期" in sidecar.error("sendMessage", text="hi").message
    model.script(Reply(raw=sse(chunk({"content": "Half"}, "null")), ending="drop"))
    assert sidecar.error("sendMessage", text="hi").kind == "streamInterrupted"
    model.script(Reply(raw=[*half, *sse({"code": 0, "message": "Success"}, chunk(finish="sensitive")), *done]))
    assert sidecar.call("sendMessage", text="hi")["stopReason"] == "refusal"
    model.script(Reply(raw=[*failures[0][0], *sse({"type": "message_stop"})]))
    assert "broke" in spawn(model.environment("anthropic")).error("sendMessage", text="hi").message


def test_a_garbled_event_is_never_skipped_in_silence(sidecar, model):
    model.script(Reply(raw=sse(*content("a"), '{"choices": [{"delta": {"content": "lost', STOP)))
    assert sidecar.error("sendMessage", text="hi").kind == "provider"


def test_passing_faults_are_retried_and_announced(sidecar, model):
    model.script(
        Reply(status=0, ending="drop"), failure(429, **{"Retry-After": "1"}), failure(503, **{"Retry-After": "0"})
    )
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
    assert [event["kind"] for event in sidecar.events("warning")] == ["retry"] * 3
    assert model.requests[2].at - model.requests[1].at >= 1


def test_retries_are_bounded_and_a_long_wait_is_not_sat_through(sidecar, model):
    model.default = failure(500, **{"Retry-After": "0"})
    assert "MOCK-FAULT" in sidecar.error("sendMessage", text="hi").message
    assert len(model.requests) == 4
    model.default = failure(429, **{"Retry-After": formatdate(time.time() + 3600, usegmt=True)})
    assert "Try again in 3" in sidecar.error("sendMessage", text="hi").message
    assert len(model.requests) == 5


def test_lasting_faults_say_what_to_change(spawn, model):
    sidecar = spawn({**model.environment(), "PILLION_API_KEY": "sk-secret"})
    cases = [
        (failure(401, "Wrong key sk-secret"), "PILLION_API_KEY"),
        (failure(404), "base_url"),
        (failure(307, Location=model.url), "base_url"),
        (Reply(raw=[b"<!doctype html>\n\n<p>Sign in</p>"], headers={"Content-Type": "text/html"}), "HTML"),
        (Reply(raw=[b'{"error": {"message": "No model loaded"}}']), "No model loaded"),
    ]
    for reply, advice in cases:
        model.script(reply)
        error = sidecar.error("sendMessage", text="hi")
        assert (error.kind, advice in error.message, "sk-secret" in error.message) == ("provider", True, False)
    assert len(model.requests) == len(cases)


def test_a_refused_connection_names_the_address(spawn):
    port = free_port()
    message = spawn({"PILLION_BASE_URL": f"http://127.0.0.1:{port}/v1"}).error("sendMessage", text="hi").message
    assert f"127.0.0.1:{port} (connection refused)" in message


def test_a_stall_names_its_setting(spawn, model, home, write):
    provider(home, write, model, timeout_seconds=1)
    sidecar = spawn({})
    model.script(Reply(status=0, ending="hang"), Reply("Some", ending="hang"))
    for kind in ("provider", "streamInterrupted"):
        error = sidecar.error("sendMessage", text="hi")
        assert (error.kind, "timeout_seconds" in error.message) == (kind, True)


def call(index=None, id=None, name=None, arguments=None):  # noqa: A002
    piece = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
    return chunk({"tool_calls": [piece]})


def test_tool_call_deltas_are_put_together(sidecar, model):
    two = [("f", {"x": 1}), ("g", {})]
    cases = [
        ([call(0, "a", "f", '{"x"'), call(0, "", "", ": 1}"), call(0, "b", "g", "")], "tool_calls", two),
        ([call(None, "a", "f", '{"x"'), call(None, None, None, ": 1}"), call(None, "b", "g")], "stop", two),
        ([call(0, "a", "f"), call(1, "b", "g"), call(0, arguments='{"x": 1}')], "tool_calls", two),
        ([call(0, "a", "f", '{"x"'), call(0, "a", "f", ": 1}"), call(1, "b", "g", "null")], "tool_calls", two),
        ([call(0, None, "f", '{"x": 1}'), call(0, None, "g", {})], "tool_calls", two),
        ([call(0, "a", "f", '{"x": 1}'), call(1, "b", "g", '{"y": ')], "length", two[:1]),
        ([call(0, "a", "f")], "length", []),
        (content("only text"), "tool_calls", []),
    ]
    for pieces, finish, expected in cases:
        sidecar.notifications.clear()
        model.script(Reply(raw=sse(*pieces, chunk(finish=finish))))
        sidecar.call("sendMessage", text="hi")
        calls = sidecar.events("toolCall")
        assert [(event["name"], event["arguments"]) for event in calls] == expected
        assert sorted(event["id"] for event in sidecar.events("toolResult")) == sorted({event["id"] for event in calls})


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_call_by_an_impossible_name_does_not_spoil_the_history(spawn, model, kind):
    model.script(Reply(calls=[("multi_tool.并行", {})]))
    assert spawn(model.environment(kind)).call("sendMessage", text="hi")["text"] == "Good answer."
    assert '"name": "multi_tool___"' in json.dumps(model.last.messages[1])


def test_a_call_in_a_cut_stream_is_not_announced(sidecar, model):
    model.script(Reply("Let me look", calls=[("f", {})], ending="eof"))
    assert sidecar.error("sendMessage", text="hi").kind == "streamInterrupted"
    assert sidecar.events("toolCall") == []


def test_reasoning_goes_back_to_its_own_provider_only_and_after_a_restart(spawn, model):
    signed = {"index": 0, "id": "call.1", "function": {"name": "f", "arguments": "{}"}, "extra_content": {"sig": "S1"}}
    details = [
        {"type": "reasoning.text", "index": 0, **part} for part in ({"text": "a"}, {"text": "b", "signature": "S2"})
    ]
    deltas = [
        {"reasoning_content": "THOUGHT"},
        *({"reasoning_details": [d]} for d in details),
        {"tool_calls": [signed]},
    ]
    model.script(Reply(raw=sse(*map(chunk, deltas), STOP)))
    first = spawn()
    first.call("sendMessage", text="one", conversationId="c")
    assert [event["text"] for event in first.events("reasoning")] == ["THOUGHT"]
    first.close()
    spawn().call("sendMessage", text="two", conversationId="c")
    assistant = model.last.messages[1]
    assert (assistant["reasoning_content"], assistant["tool_calls"][0]["extra_content"]) == ("THOUGHT", {"sig": "S1"})
    assert assistant["reasoning_details"] == [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "S2"}]

    thinking = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "PONDER"}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "S3"}},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": "Done"}},
        {"type": "message_stop"},
    ]
    model.script(Reply(raw=sse(*thinking)))
    anthropic = spawn(model.environment("anthropic"))
    for text in ("three", "four"):
        anthropic.call("sendMessage", text=text, conversationId="c")
    messages = model.last.messages
    assert [message["role"] for message in messages] == ["user", "assistant"] * 4 + ["user"]
    assert messages[1]["content"] == [{"type": "tool_use", "id": "call_1", "name": "f", "input": {}}]
    assert messages[2]["content"][0]["tool_use_id"] == "call_1"
    assert messages[-2]["content"][0] == {"type": "thinking", "thinking": "PONDER", "signature": "S3"}
    assert b"THOUGHT" not in model.last.raw
    spawn().call("sendMessage", text="five", conversationId="c")
    assert (b"PONDER" in model.last.raw, b"THOUGHT" in model.last.raw) == (False, True)


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
def test_loopback_goes_direct_whatever_the_proxy(spawn, model, scheme):
    proxy = f"{scheme}://127.0.0.1:{free_port()}"
    sidecar = spawn({**model.environment(), "HTTP_PROXY": proxy, "ALL_PROXY": proxy})
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."


def test_other_hosts_go_through_the_proxy(spawn):
    with MockModel() as proxy:
        sidecar = spawn({"PILLION_BASE_URL": "http://model.invalid/v1", "HTTP_PROXY": proxy.url.removesuffix("/v1")})
        assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
        assert proxy.last.path == "http://model.invalid/v1/chat/completions"


def test_a_burst_is_merged_and_arrives_whole(sidecar, model):
    words = [f"w{number} " for number in range(5000)]
    model.script(Reply(words))
    assert sidecar.call("sendMessage", text="hi")["text"] == "".join(words)
    assert "".join(event["text"] for event in sidecar.events("text")) == "".join(words)
    assert len(sidecar.events("text")) < 500
