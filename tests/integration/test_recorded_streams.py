import itertools
import random

import pytest

from tests.support.corpus import read_corpus
from tests.support.model import Reply


@pytest.mark.parametrize("api", ["openai", "anthropic", "responses"])
def test_every_recorded_stream_gives_its_text_calls_and_error(api, spawn, model):
    sidecar = spawn(model.environment(api))
    model.default = Reply("")
    cuts = random.Random(1)
    if api == "responses":
        recordings = read_corpus("responses.jsonl")
    else:
        recordings = [recording for recording in read_corpus("streams.jsonl") if recording["api"] == api]
    assert recordings
    for recording in recordings:
        body = recording["body"].encode()
        places = [0, *sorted(cuts.sample(range(len(body)), 20)), len(body)]
        model.script(Reply(raw=[body[start:end] for start, end in itertools.pairwise(places)]))
        sidecar.notifications.clear()
        reply = sidecar.start("sendMessage", text="go").result(60)
        text = reply["error"]["data"]["partialText"] if "error" in reply else reply["result"]["text"]
        expected = recording["expected"]
        if expected["text"].startswith("<think>"):
            thought, _, answer = expected["text"].removeprefix("<think>").partition("</think>")
            assert "".join(event["text"] for event in sidecar.events("reasoning")) == thought
            expected["text"] = answer.lstrip()
        assert {
            "text": text,
            "toolCalls": [{"name": e["name"], "arguments": e["arguments"]} for e in sidecar.events("toolCall")],
            "error": "error" in reply,
        } == expected, recording["source"]
        assert "".join(event["text"] for event in sidecar.events("text")) == text
