import pytest

from tests.support.chatting import PIXEL, say, warnings
from tests.support.vendors import Ollama

PAGE = "A line about pears.\n" * 1000


def windows(model):
    return [request.body["options"]["num_ctx"] for request in model.requests]


@pytest.mark.parametrize(("kind", "name"), [("openai", "ollama"), ("openai", "mine"), ("ollama", "p")])
def test_the_window_grows_as_needed_and_nothing_is_cut(start, model, kind, name):
    sidecar = start(vendor := Ollama(kind=kind), "extra_body = { temperature = 0.2 }\n", name=name)
    say(sidecar, tools=[]), say(sidecar, PAGE, tools=[])
    assert say(sidecar, conversation="d", tools=[])["usage"]["contextTokens"] == 32_768
    say(start(vendor, name=name), conversation="e", tools=[])
    assert (windows(model), vendor.cuts, model.refused) == ([4096, 16_384, 16_384, 16_384], 0, [])
    assert model.requests[0].body["options"]["temperature"] == 0.2


def test_a_prompt_that_is_longer_than_it_looked_gets_a_larger_window(start, model):
    sidecar = start(vendor := Ollama(bytes_per_token=1))
    assert say(sidecar, PAGE, tools=[])["text"] == "Good answer."
    assert (windows(model), vendor.cuts, warnings(sidecar)) == ([16_384, 32_768], 0, [])
    assert sidecar.error("sendMessage", text=PAGE * 2, tools=[]).kind == "tooLarge"


def test_a_window_that_memory_cannot_hold_brings_a_summary(start, model):
    sidecar = start(vendor := Ollama(memory=16_384))
    assert [say(sidecar, PAGE, tools=[])["text"] for _ in range(3)] == ["Good answer."] * 3
    assert (warnings(sidecar), vendor.cuts, len(model.refused)) == (["compacted"], 0, 1)


def test_abilities_come_from_the_server_without_a_refusal(start, model):
    sidecar = start(Ollama(capabilities=("completion",)))
    say(sidecar, images=[PIXEL], effort="high")
    assert (sorted(warnings(sidecar)), model.refused) == (["imagesLeftOut", "noTools"], [])
    say(start(Ollama(capabilities=("completion", "vision", "thinking"))), effort="none")
    assert (model.last.messages[0]["images"], model.last.body["think"]) == ([PIXEL["data"]], False)


def test_a_missing_model_is_named_with_its_remedy(start):
    assert "ollama pull large" in start(Ollama(), name="ollama").error("sendMessage", text="hi", model="large").message
