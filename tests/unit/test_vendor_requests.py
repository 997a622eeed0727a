"""What only the vendors' own hosts are sent, and what they charge. No test may reach them."""

import asyncio

import pytest

from pillion.core.home import Home
from pillion.providers.config import Provider, ProviderTable
from pillion.providers.dialects import dialect_for
from pillion.providers.prices import cost_of, listed_window
from pillion.providers.profiles import KnownModel, ReadyProvider
from pillion.providers.silence import keep_alive_seconds, silence_seconds
from pillion_protocol.dialog import DialogRequest, Usage

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com/v1"
LONG_ID = "call_" + "x" * 80
ROUND = [
    {"role": "assistant", "toolCalls": [{"id": LONG_ID, "name": "f"}]},
    {"role": "tool", "toolCallId": LONG_ID, "content": "done"},
]


def provider(url, model="m", kind="openai", **options):
    return Provider("p", kind, url, model, ProviderTable(**options), api_key="KEY")


@pytest.fixture
def encode(home):
    def body(chosen, effort=None):
        messages = [{"role": "user", "content": "hi"}, *ROUND, *ROUND]
        request = DialogRequest.model_validate({"messages": messages, "effort": effort})
        known = KnownModel(Home(home), chosen)
        ready = ReadyProvider.of(chosen, known).speaking(known.profile)
        return dialect_for(ready)(ready, known.profile, request, "system").encode()

    return body


def test_openai_gets_short_ids_and_the_newer_name_of_the_limit(encode):
    body = encode(provider(OPENAI, "gpt-4.1", max_output_tokens=9))
    call_id = body["messages"][2]["tool_calls"][0]["id"]
    assert (len(call_id), body["messages"][3]["tool_call_id"], body["max_completion_tokens"]) == (40, call_id, 9)
    other = encode(provider("https://api.deepseek.com/v1", max_output_tokens=9))
    assert (other["messages"][3]["tool_call_id"], other["max_tokens"]) == (LONG_ID, 9)


@pytest.mark.parametrize("model", ["gpt-5.6-sol", "gpt-6-astra", "gpt-6.1-terra"])
def test_openais_newer_models_get_responses_without_a_refusal_and_keep_their_options(encode, model):
    body = encode(provider(OPENAI, model, extra_body={"reasoning_effort": "low", "max_completion_tokens": 99}))
    assert (body["reasoning"]["effort"], body["max_output_tokens"], len(body["input"][1]["call_id"])) == ("low", 99, 64)
    assert body.keys() & {"messages", "reasoning_effort", "max_completion_tokens"} == set()


def test_anthropic_gets_unique_ids_a_prompt_cache_and_the_key_once(encode):
    body = encode(vendor := provider(ANTHROPIC, kind="anthropic"))
    first, first_result, second, second_result = (message["content"][0] for message in body["messages"][1:])
    assert first["id"] == first_result["tool_use_id"] != second["id"] == second_result["tool_use_id"]
    assert body["cache_control"] == {"type": "ephemeral"}
    assert dialect_for(vendor).headers(vendor).keys() == {"anthropic-version", "x-api-key"}


def test_claude_alone_is_asked_to_cache_at_openrouter(encode):
    models = ["anthropic/claude-opus-5.5", "openai/gpt-6-sol"]
    bodies = [encode(provider("https://openrouter.ai/api/v1", model)) for model in models]
    assert [body.get("cache_control") for body in bodies] == [{"type": "ephemeral"}, None]


def test_each_vendor_is_told_in_its_own_words_not_to_think(encode):
    switches = {
        "https://api.moonshot.cn/v1": {"thinking": {"type": "disabled"}},
        "https://api.z.ai/api/paas/v4": {"thinking": {"type": "disabled"}},
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1": {"enable_thinking": False},
        "https://generativelanguage.googleapis.com/v1beta/openai": {"reasoning_effort": "low"},
        OPENAI: {"reasoning_effort": "none"},
    }
    for url, switch in switches.items():
        assert encode(provider(url), "none") == encode(provider(url)) | switch


def test_a_listed_price_and_window_count_at_the_vendor_alone():
    usage = Usage(input_tokens=1_000_000, cached_tokens=500_000, output_tokens=100_000)
    vendor = provider(ANTHROPIC, "claude-opus-5-5", "anthropic")
    # 0.4 million at $4, 0.5 at $0.20, 0.1 written at $5, and 0.1 out at $20.
    assert asyncio.run(cost_of(vendor, usage, 100_000)) == pytest.approx(4.2)
    assert asyncio.run(listed_window(vendor)) == 1_000_000
    for other in (provider("https://llm.example.com/v1", "claude-opus-5-5"), provider(ANTHROPIC, "unheard-of")):
        assert asyncio.run(cost_of(other, usage, 0)) is None


def test_ones_own_server_may_be_silent_for_long_unless_the_settings_say_otherwise():
    limits = {
        (3600, 3600): [provider("http://127.0.0.1:11434/v1"), provider("https://192.168.1.9/v1")],
        (120, 600): [provider(OPENAI)],
        (600, 3000): [provider(OPENAI, kind="responses")],
        (120, 3600): [provider("http://127.0.0.1:8000/v1", kind="backend")],
        (7, 35): [provider("http://127.0.0.1:11434/v1", timeout_seconds=7)],
    }
    for expected, providers in limits.items():
        assert {(silence_seconds(each), keep_alive_seconds(each)) for each in providers} == {expected}
