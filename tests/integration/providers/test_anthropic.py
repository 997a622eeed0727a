from tests.support.chatting import READ, say, streamed
from tests.support.model import Reply, sse
from tests.support.vendors import Anthropic


def stream(*blocks, stop):
    starts = ({"type": "content_block_start", "index": n, "content_block": block} for n, block in enumerate(blocks))
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"input_tokens": 5, "output_tokens": 1}}
    return Reply(raw=sse(*starts, end, {"type": "message_stop"}))


def test_thinking_is_shown_and_the_limit_and_effort_fit_the_model(start, model):
    sidecar = start(Anthropic(key_header="authorization"), PILLION_API_KEY="sk-1")
    assert say(sidecar, effort="none")["usage"]["contextTokens"] == 1_000_000
    body = model.last.body
    assert (body["max_tokens"], body["output_config"], "cache_control" in body) == (128_000, {"effort": "low"}, True)
    assert (streamed(sidecar, "reasoning"), model.last.headers["authorization"]) == ("Let me think.", "Bearer sk-1")


def test_a_gateway_that_lists_nothing_teaches_by_its_refusals_once(start, model):
    vendor = Anthropic(
        model="alias", lists_limits=False, caches=False, thinking="enabled", efforts=(), output_limit=8000
    )
    say(start(vendor), effort="high")
    assert (model.last.body["max_tokens"], model.last.body["thinking"]["budget_tokens"]) == (8000, 6000)
    model.refused.clear()
    say(start(vendor), effort="high")
    assert model.refused == []


def test_a_server_that_caches_nothing_is_given_marks_on_blocks(start, model):
    sidecar = start(Anthropic())
    model.script(Reply(calls=[READ], input_tokens=9000))
    say(sidecar)
    body = model.last.body
    assert ("cache_control" in body, model.refused) == (False, [])
    assert body["system"][0]["cache_control"] == body["messages"][-1]["content"][-1]["cache_control"]


def test_thinking_that_is_refused_as_stale_costs_one_request(start, model):
    sidecar = start(vendor := Anthropic())
    vendor.adapt = lambda request, reply: Reply("Hello.", reasoning="OLD", signature="of.another.account")
    say(sidecar)
    del vendor.adapt
    say(sidecar), say(sidecar)
    assert (len(model.refused), b"OLD" in model.last.raw, model.last.raw.count(b'"signature"')) == (1, False, 1)


def test_blocks_go_back_in_their_order(spawn, model):
    def thinking(text):
        return {"type": "thinking", "thinking": text, "signature": f"S{text}"}

    def call(name):
        return {"type": "tool_use", "id": name, "name": READ[0], "input": READ[1]}

    blocks = [
        thinking(""),
        {"type": "text", "text": "One 🙂"},
        call("a"),
        thinking("b"),
        {"type": "text", "text": "Two"},
    ]
    blocks += [{"type": "redacted_thinking", "data": "X"}, call("b")]
    model.script(stream(*blocks, stop="tool_use"))
    say(spawn(model.environment("anthropic")))
    assert model.last.messages[1]["content"] == blocks


def test_a_paused_turn_goes_on(spawn, model):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "q"}}
    blocks = [{"type": "text", "text": "Searching. "}, search]
    model.script(stream(*blocks, stop="pause_turn"), stream({"type": "text", "text": "Found."}, stop="end_turn"))
    result = say(sidecar := spawn(model.environment("anthropic")))
    assert (result["text"], result["stopReason"], result["usage"]["inputTokens"]) == ("Searching. Found.", "end", 10)
    assert model.last.messages[-1] == {"role": "assistant", "content": blocks}
    model.default = stream(*blocks, stop="pause_turn")
    assert say(sidecar, conversation="d")["stopReason"] == "length"
