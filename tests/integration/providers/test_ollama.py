import asyncio
import contextlib
import os

import pytest

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.providers.models import Models
from tests.support.chatting import PIXEL, refusal, say, warnings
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


def test_a_server_that_was_not_up_yet_is_asked_again(start, model):
    sidecar = start(vendor := Ollama())
    vendor.look_up = vendor.refusal = lambda request: None if request.raw else refusal(502, "Bad gateway")
    model.script(refusal(401, "Not yet"))
    sidecar.error("sendMessage", text="hi")
    del vendor.look_up, vendor.refusal
    say(sidecar, PAGE)
    assert (model.last.path, vendor.cuts) == ("/api/chat", 0)


def test_a_cloud_model_is_not_on_this_machine(model, home):
    async def profile():
        models = Models(Home(home))
        provider = models.choose(None)
        async with contextlib.AsyncExitStack() as exits:
            exits.push_async_callback(models.close)
            await exits.enter_async_context(models.connect(provider, Client(), print))
            return models.profile(provider)

    for remote_host in (None, "https://ollama.com:443"):
        model.vendor = Ollama(remote_host=remote_host)
        os.environ.update(model.environment())
        assert asyncio.run(profile()).on_this_machine == (remote_host is None)


def test_a_missing_model_is_named_with_its_remedy(start):
    assert "ollama pull large" in start(Ollama(), name="ollama").error("sendMessage", text="hi", model="large").message
