"""The strict vendors refuse what the real ones do, or the tests on them would show nothing."""

import copy
import json

import httpx

from tests.support.vendors import Anthropic


def test_anthropic_binds_thinking_to_all_that_came_before_it(model):
    model.vendor = Anthropic()

    def post(body, **headers):
        return httpx.post(f"{model.url}/messages", json=body, headers={"anthropic-version": "2023-06-01", **headers})

    body = {"system": "S", "max_tokens": 9, "messages": [{"role": "user", "content": "one"}]}
    for text in ("two", "three", "four"):
        events = [json.loads(line[6:]) for line in post(body).text.splitlines() if line]
        [signature] = [event["delta"]["signature"] for event in events if "signature" in event.get("delta", {})]
        content = [{"type": "thinking", "thinking": "", "signature": signature}, {"type": "text", "text": "ok"}]
        body["messages"] += [{"role": "assistant", "content": content}, {"role": "user", "content": text}]

    def changed(change):
        change(other := copy.deepcopy(body))
        return other

    stale = [
        {**body, "system": "T"},
        {**body, "tools": [{"name": "f", "input_schema": {"type": "object"}}]},
        changed(lambda other: other["messages"][0].update(content="1")),
        changed(lambda other: other["messages"][3]["content"].pop(0)),
    ]
    assert all("bound to a different conversation" in post(other).text for other in stale)
    assert post(changed(lambda other: other["messages"][1]["content"].pop(0))).is_success
    dropping = {
        **stale[0],
        "thinking": {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}},
    }
    assert post(dropping).status_code == 400
    assert post(dropping, **{"anthropic-beta": "thinking-binding-controls-2026-08-01"}).is_success
