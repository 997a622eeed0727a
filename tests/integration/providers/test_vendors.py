"""A day's kind of conversation on each vendor's rules."""

import pytest

from tests.support.backend import Backend
from tests.support.chatting import PIXEL, READ, refusal, say, streamed, warnings
from tests.support.model import Reply, Vendor
from tests.support.vendors import Anthropic, DeepSeek, Gemini, Kimi, Ollama, OpenAi, Vllm

VENDORS = {
    "Chat Completions": lambda: OpenAi(model="gpt-4.1", efforts=()),
    "Responses": lambda: OpenAi(kind="responses"),
    "Anthropic": Anthropic,
    "older Claude": lambda: Anthropic(model="claude-haiku-4-5", thinking="enabled", efforts=(), output_limit=64_000),
    "DeepSeek": DeepSeek,
    "Kimi": Kimi,
    "Gemini": Gemini,
    "Ollama": lambda: Ollama(capabilities=("completion", "tools", "thinking")),
    "vLLM": lambda: Vllm(parses_tools=True),
}


@pytest.mark.parametrize("name", VENDORS)
def test_a_conversation_with_tools_is_never_refused(start, model, name):
    """It begins on another model, whose call has no reasoning or signature, and has a rule edit."""
    sidecar = start(vendor := VENDORS[name](), f"[providers.other]\nbase_url = '{model.url}'\nmodel = 'mock'\n")
    model.vendor = Vendor()
    model.script(Reply(calls=[READ]))
    say(sidecar, model="other")
    model.vendor = vendor
    model.script(Reply("Looking.", calls=[READ, READ], reasoning="PLAN"), Reply(calls=[READ]), Reply("It is 4711."))
    assert say(sidecar, "What is the code?")["text"] == "Looking.\n\nIt is 4711."
    assert model.last.raw.count(b"The gate code") >= 2
    sidecar.call("saveRules", content="Be brief.")
    for effort in ("none", "low", "medium", "high", "max"):
        model.script(Reply(calls=[READ]))
        assert say(sidecar, effort=effort)["stopReason"] == "end"
    assert "Be brief." in model.last.system
    assert ([words for _, words in model.refused], warnings(sidecar)) == ([], [])
    assert ("PLAN" in streamed(sidecar, "reasoning")) == (name not in ("Chat Completions", "older Claude", "Gemini"))


@pytest.mark.parametrize("vendor", [DeepSeek, Gemini])
def test_what_a_model_of_unknown_name_wants_back_is_learnt_once(start, model, vendor):
    for _ in range(2):
        sidecar = start(strict := vendor(model="alias"))
        strict.adapt = lambda request, reply: reply
        model.script(Reply(calls=[READ]))
        assert say(sidecar)["text"] == "Good answer."
    assert len(model.refused) == 1


def test_empty_reasoning_goes_back_to_a_server_that_sent_the_field(start, model):
    model.script(Reply(calls=[READ], reasoning=""))
    say(start(DeepSeek(model="alias")))
    assert (model.last.messages[1]["reasoning_content"], model.refused) == ("", [])


def test_a_server_that_refuses_tools_chats_with_one_warning_and_one_refusal(start, model):
    sidecar = start(Vllm())
    assert [say(sidecar)["text"] for _ in range(2)] == ["Good answer."] * 2
    assert warnings(sidecar) == ["noTools"]
    assert say(start(Vllm()), conversation="d")["usage"]["contextTokens"] == 32_768
    assert len(model.refused) == 1
    # Its operator has restarted it with tools and another window.
    say(start(Vllm(parses_tools=True, window=65_536)), conversation="e")
    assert "read_file" in model.last.tool_names


def test_a_model_without_tools_reads_earlier_calls_as_text(start, model):
    model.script(Reply(calls=[READ]))
    say(start(Vllm(parses_tools=True)))
    say(start(Vllm()))
    assert [message["role"] for message in model.last.messages] == ["user", "assistant"] * 2 + ["user"]
    assert ("read_file" in model.last.messages[1]["content"], "4711" in model.last.messages[2]["content"]) == (
        True,
    ) * 2


def test_through_a_backend_tools_and_images_are_left_out_with_a_warning(spawn, model, tmp_path):
    model.vendor = Vllm()
    with Backend(tmp_path / "backend", model.environment()) as backend:
        sidecar = spawn(backend.environment())
        assert say(sidecar)["usage"]["contextTokens"] == 32_768
        assert say(sidecar, images=[PIXEL])["text"] == "Good answer."
    assert warnings(sidecar) == ["noTools", "imagesLeftOut"]


def test_a_rate_limit_costs_no_image(sidecar, model):
    model.default = Reply.json(429, {"error": {"message": "Image tokens exceed your provisioned throughput"}})
    model.default.headers["Retry-After"] = "0"
    sidecar.error("sendMessage", text="hi", conversationId="c", images=[PIXEL])
    model.script(refusal(403, "Your key may not use image models"), Reply("Seen."))
    sidecar.error("sendMessage", text="hi", conversationId="c")
    say(sidecar)
    assert PIXEL["data"].encode() in model.last.raw


def test_usage_has_the_cached_share_the_window_and_the_providers_own_price(start, model):
    sidecar = start(Kimi(), "[providers.p.prices.kimi-k3]\ninput = 2\noutput = 10\ncache_read = 0.5\n")
    counts = {"input_tokens": 3000, "cached_tokens": 2000, "output_tokens": 100}
    model.script(Reply(calls=[READ], **counts), Reply("Done.", **counts))
    assert say(sidecar)["usage"] == {
        "inputTokens": 6000,
        "cachedTokens": 4000,
        "outputTokens": 200,
        "cost": pytest.approx(0.008),
        "contextTokens": 262_144,
        "usedTokens": 3100,
    }
    assert len(model.lookups) == 1
