"""What only the vendors' own hosts are sent. No test may reach them, so the encoded bodies are checked."""

from pillion.providers.config import Provider, ProviderTable
from pillion.providers.dialects import dialect_for
from pillion.providers.presets import PRESETS
from pillion_protocol.dialog import DialogRequest

LONG_ID = "call_" + "x" * 80
ROUND = [
    {"role": "assistant", "toolCalls": [{"id": LONG_ID, "name": "f"}]},
    {"role": "tool", "toolCallId": LONG_ID, "content": "done"},
]
REQUEST = DialogRequest.model_validate({"messages": [{"role": "user", "content": "hi"}, *ROUND, *ROUND]})


def encode(name):
    preset = PRESETS[name]
    provider = Provider(name, preset.kind, preset.base_url, "m", ProviderTable(max_output_tokens=9))
    return dialect_for(provider).encode(provider, REQUEST, "system")


def test_openai_gets_short_ids_and_the_newer_name_of_the_limit():
    body = encode("openai")
    call_id = body["messages"][2]["tool_calls"][0]["id"]
    assert (len(call_id), body["messages"][3]["tool_call_id"], body["max_completion_tokens"]) == (40, call_id, 9)
    other = encode("deepseek")
    assert (other["messages"][3]["tool_call_id"], other["max_tokens"]) == (LONG_ID, 9)


def test_anthropic_gets_unique_ids_and_a_prompt_cache():
    body = encode("anthropic")
    first, first_result, second, second_result = (message["content"][0] for message in body["messages"][1:])
    assert first["id"] == first_result["tool_use_id"] != second["id"] == second_result["tool_use_id"]
    assert body["cache_control"] == {"type": "ephemeral"}
