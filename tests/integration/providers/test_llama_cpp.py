"""A small model gets the personal rules in a system message of their own, wherever its template allows."""

import pytest

from tests.support.vendors import LlamaCpp

RULES = "Always answer in French.\n\n```sh\nmake test\n```"


def system_messages(request):
    return [message["content"] for message in request.body["messages"] if message["role"] == "system"]


def test_the_rules_stand_in_a_second_system_message_and_the_conversation_only_appends(start, model, workspace, write):
    write(workspace / "AGENTS.md", "Use tabs.")
    sidecar = start(LlamaCpp())
    sidecar.call("saveRules", content=RULES)
    for text in ("Hi", "Again"):
        sidecar.call("sendMessage", text=text, conversationId="c")
    rest, rules = system_messages(model.last)
    assert rest.startswith("Platform policy")
    assert rest.endswith("Use tabs.\n```")
    assert "French" not in rest
    assert rules.startswith("Local date")
    assert rules.endswith(f"every reply.\n\n{RULES}")
    assert model.last.body["messages"][:3] == model.requests[0].body["messages"]

    sidecar.call("toggleRules")
    sidecar.call("sendMessage", text="Hi")
    assert b"French" not in model.last.raw
    assert len(system_messages(model.last)) == 1


@pytest.mark.parametrize(
    "traits", [*({"second_system": way} for way in ("drop", "drop with tools", "raise")), {"parameters": 8 * 10**9}]
)
def test_a_template_that_would_lose_them_and_a_large_model_get_one_message(start, model, traits):
    sidecar = start(vendor := LlamaCpp(**traits))
    sidecar.call("saveRules", content=RULES)
    sidecar.call("sendMessage", text="Hi")
    assert (len(system_messages(model.last)), model.refused) == (1, [])
    assert RULES in vendor.prompt_of(model.last)
