"""A summary loses nothing."""

import pytest

from tests.support.model import Reply
from tests.support.sidecar import RpcError


@pytest.fixture
def small(spawn, model, home, write):
    """A sidecar whose model is known to take 4,000 tokens."""
    write(home / "config.toml", f'[providers.p]\nbase_url = "{model.url}"\ncontext_tokens = 4000\n')
    return spawn({})


def say(sidecar, text, **params):
    return sidecar.call("sendMessage", text=text, conversationId="c", **params)


def asks_for_summary(request):
    return "Summarise the conversation" in str(request.messages[-1]["content"])


def answering(summary):
    return lambda request: summary if asks_for_summary(request) else Reply("Fine.")


@pytest.mark.parametrize("summary", [Reply(""), Reply(" \n"), Reply(reasoning="Hm."), Reply("<think>Hm.</think>")])
def test_a_summary_without_text_replaces_nothing(sidecar, model, summary):
    say(sidecar, "The code is 4711.")
    model.default = answering(summary)
    assert "no summary" in sidecar.error("compactConversation", conversationId="c").message
    say(sidecar, "Which code?")
    assert b"4711" in model.last.raw


def test_compacting_on_request_shortens_the_next_request_and_keeps_the_history(sidecar, model):
    say(sidecar, "The code is 4711.", context=[{"title": "Schema", "text": "THE-SCHEMA"}])
    model.default = answering(Reply("THE-SUMMARY"))
    sidecar.call("compactConversation", conversationId="c")
    say(sidecar, "Go on.")
    assert [text in model.last.raw for text in (b"4711", b"THE-SUMMARY", b"THE-SCHEMA")] == [False, True, True]
    assert len(sidecar.call("getConversation", conversationId="c")["messages"]) == 4


def test_a_summary_in_mid_turn_keeps_the_request_word_for_word(small, model, workspace, write):
    write(workspace / "long.txt", "A line of some length.\n" * 100)
    reads = iter([Reply(calls=[("read_file", {"path": "long.txt"})])] * 8)
    model.default = lambda request: Reply("Vague.") if asks_for_summary(request) else next(reads, Reply("Done."))
    say(small, "Count the lines, and answer in Latin.")
    assert "compacted" in [event["kind"] for event in small.events("warning")]
    assert all(b"answer in Latin" in request.raw for request in model.requests if not asks_for_summary(request))


def test_an_oversize_paste_is_refused_with_no_summary_and_stays_in_the_history(small, model):
    say(small, "The code is 4711.")
    overflow = Reply.json(400, {"error": {"message": "This model's maximum context length is 4000 tokens."}})
    model.default = lambda request: overflow if len(request.raw) > 16_000 else Reply("Fine.")
    with pytest.raises(RpcError) as refusal:
        say(small, paste := "word " * 20_000)
    assert refusal.value.kind == "tooLarge"
    say(small, "Never mind.")
    assert b"4711" in model.last.raw
    assert not any(map(asks_for_summary, model.requests))
    assert paste in [message["text"] for message in small.call("getConversation", conversationId="c")["messages"]]


def test_a_window_learnt_from_a_refusal_outlasts_a_restart(spawn, model):
    overflow = Reply.json(400, {"error": {"message": "This model's maximum context length is 6000 tokens."}})
    model.default = lambda request: overflow if len(request.raw) > 21_000 else Reply("Fine.")
    for _ in range(3):
        with spawn() as sidecar:
            for _ in range(8):
                say(sidecar, "words " * 400)
    assert sum(len(request.raw) > 21_000 for request in model.requests) == 1


def test_a_preview_says_when_a_summary_would_come_first(small, model):
    model.default, forecasts, summarised = answering(Reply("Short.")), [], []
    for _ in range(6):
        forecasts.append(small.call("previewRequest", text="字" * 600, conversationId="c")["summaryFirst"])
        before = len(model.requests)
        say(small, "字" * 600)
        summarised.append(any(map(asks_for_summary, model.requests[before:])))
    assert forecasts == summarised
    assert set(forecasts) == {True, False}


def test_a_summary_that_is_cut_off_is_asked_for_again_and_replaces_nothing(sidecar, model):
    say(sidecar, "The code is 4711.")
    model.default = answering(Reply("The code is", stop_reason="length"))
    sidecar.error("compactConversation", conversationId="c")
    assert b"Use at most" in model.last.raw
    say(sidecar, "Which code?")
    assert b"4711" in model.last.raw
