import json

import pytest

from tests.support.folders import holders_of
from tests.support.model import Reply
from tests.support.sidecar import RpcError, eventually

PIXEL = {"mimeType": "image/png", "data": "iVBORw0KGgo="}


def texts(sidecar, conversation_id="c"):
    return [message["text"] for message in sidecar.call("getConversation", conversationId=conversation_id)["messages"]]


def say(sidecar, text, **params):
    return sidecar.call("sendMessage", text=text, conversationId="c", **params)


def test_a_conversation_resumes_after_a_restart_and_in_another_window(spawn, model):
    first, second = spawn(), spawn()
    conversation_id = first.call("sendMessage", text="  My   first\nquestion")["conversationId"]
    for sidecar, text in [(second, "two"), (first, "three"), (spawn(), "four")]:
        sidecar.call("sendMessage", text=text, conversationId=conversation_id)
    assert [message["content"] for message in model.last.messages][2::2] == ["two", "three", "four"]
    [listed] = second.call("listConversations")["conversations"]
    assert (listed["conversationId"], listed["title"]) == (conversation_id, "My first question")
    assert eventually(lambda: second.heard("conversationsChanged"))


def test_search_finds_any_language_and_takes_no_syntax(sidecar):
    for name, text in {"zh": "周五和房东谈了续租", "fr": "Un CAFÉ à 100% [bio]", "code": 'a*b OR "c_d"'}.items():
        sidecar.call("sendMessage", text=text, conversationId=name)
    expected = {
        "房东": ["zh"],
        "租": ["zh"],
        "房东续租": ["zh"],
        "谈了续租": ["zh"],
        "房东涨价": [],
        "续租 周五": ["zh"],
        "café": ["fr"],
        "%": ["fr"],
        "[bio]": ["fr"],
        "*": ["code"],
        'OR "c_': ["code"],
        "?": [],
        "房东 café": [],
        "good ANSWER": ["code", "fr", "zh"],
    }
    for query, names in expected.items():
        assert [c["conversationId"] for c in sidecar.call("listConversations", query=query)["conversations"]] == names


def test_export_and_delete(sidecar, home):
    say(sidecar, "SECRET-QUESTION")
    markdown = sidecar.call("exportConversation", conversationId="c")["markdown"]
    assert markdown == "# SECRET-QUESTION\n\n## You\n\nSECRET-QUESTION\n\n## Pillion\n\nGood answer.\n"
    sidecar.call("deleteConversation", conversationId="c")
    for method in ("getConversation", "exportConversation", "deleteConversation"):
        assert sidecar.error(method, conversationId="c").kind == "notFound"
    assert not holders_of("SECRET-QUESTION", home)
    say(sidecar, "afresh")
    assert texts(sidecar) == ["afresh", "Good answer."]


def test_edit_and_retry_branch_without_losing_the_old_messages(sidecar, model):
    model.script(*map(Reply, ["A1", "A2", "A3", "edited answer", "retried answer"]))
    _, second, _ = (say(sidecar, text) for text in ("Q1", "Q2", "Q3"))
    edited = say(sidecar, "Q2 edited", replaceFrom=second["userMessageId"])
    assert [message["content"] for message in model.last.messages] == ["Q1", "A1", "Q2 edited"]
    say(sidecar, "", replaceFrom=edited["messageId"])
    assert texts(sidecar) == ["Q1", "A1", "Q2 edited", "retried answer"]
    branches = sidecar.call("getConversation", conversationId="c")["messages"][2]["branches"]
    assert branches[:2] == [second["userMessageId"], edited["userMessageId"]]
    sidecar.call("selectBranch", conversationId="c", messageId=branches[0])
    say(sidecar, "Q4")
    assert [message["content"] for message in model.last.messages] == ["Q1", "A1", "Q2", "A2", "Q3", "A3", "Q4"]
    assert sidecar.error("sendMessage", text="x", conversationId="other", replaceFrom=branches[0]).kind == "notFound"


def test_a_repeated_receipt_is_given_once_and_on_the_latest_replies(sidecar):
    first, *_ = (say(sidecar, "hi")["receipt"] for _ in range(15))
    sidecar.call("saveRules", content="Be brief.")
    last = say(sidecar, "hi")["receipt"]
    replies = sidecar.call("getConversation", conversationId="c")["messages"][1::2]
    assert [reply.get("receipt") for reply in replies] == [first, *[None] * 5, *[first] * 9, last]
    assert len({reply["receiptId"] for reply in replies}) == 2


def test_images_reach_both_dialects_and_survive_a_retry(spawn, model):
    first = say(spawn(), "What is this?", images=[PIXEL])
    url = {"url": "data:image/png;base64,iVBORw0KGgo="}
    assert model.last.messages[0]["content"][1] == {"type": "image_url", "image_url": url}
    sidecar = spawn(model.environment("anthropic"))
    say(sidecar, "", replaceFrom=first["messageId"])
    source = {"type": "base64", "media_type": "image/png", "data": PIXEL["data"]}
    assert model.last.messages[0]["content"][1] == {"type": "image", "source": source}
    assert sidecar.error("sendMessage", text="x", images=[{**PIXEL, "data": "no base64"}]).code == -32602


def test_a_refused_image_does_not_spoil_later_turns(sidecar, model):
    model.script(Reply(status=400, raw=[b"no images"]))
    sidecar.error("sendMessage", text="look", images=[PIXEL], conversationId="c")
    say(sidecar, "never mind")
    assert [(m["role"], m["content"]) for m in model.last.messages][::2] == [
        ("user", "look\n\n[An image was left out here.]"),
        ("user", "never mind"),
    ]


def test_an_image_outlasts_a_failure_that_it_did_not_cause(sidecar, model):
    model.script(Reply(status=401))
    sidecar.error("sendMessage", text="look", images=[PIXEL], conversationId="c")
    say(sidecar, "try again")
    assert PIXEL["data"].encode() in model.last.raw


@pytest.mark.parametrize("by", ["$/cancelRequest", "cancelTurn"])
def test_cancel_hangs_up_and_keeps_what_was_streamed(sidecar, model, by):
    model.script(Reply("So far", ending="hang"))
    turn = sidecar.start("sendMessage", text="hi", conversationId="c")
    eventually(lambda: sidecar.events("text"))
    sidecar.call(by, conversationId="c") if by == "cancelTurn" else sidecar.notify(by, id=turn.id)
    assert turn.result(20)["error"]["code"] == -32800
    assert model.last.hung_up.wait(20)
    say(sidecar, "go on")
    assert texts(sidecar) == ["hi", "So far", "go on", "Good answer."]


def test_one_turn_at_a_time_but_conversations_run_side_by_side(spawn, model):
    first, second = spawn(), spawn()
    model.script(Reply("Slow", ending="hang"))
    turn = first.start("sendMessage", text="hi", conversationId="c")
    eventually(lambda: first.events("text"))
    for sidecar in (first, second):
        assert sidecar.error("sendMessage", text="me too", conversationId="c").kind == "busy"
        assert sidecar.error("deleteConversation", conversationId="c").kind == "busy"
        assert sidecar.call("sendMessage", text="elsewhere")["text"] == "Good answer."
    assert not turn.done()
    first.kill()
    say(second, "after the crash")
    assert [message["role"] for message in model.last.messages] == ["user", "assistant", "user"]


def small_context(limit):
    def reply(request):
        if len(json.dumps(request.messages)) > limit:
            error = {"error": {"type": "exceed_context_size_error", "message": "the request exceeds the context size"}}
            return Reply(status=400, raw=[json.dumps(error).encode()])
        return Reply("THE-SUMMARY" if b"Summarise the conversation" in request.raw else "An answer. " * 20)

    return reply


def test_an_overflow_is_summarised_and_the_rules_and_history_stay(spawn, model):
    sidecar = spawn()
    sidecar.call("saveRules", content="MY-RULE")
    model.default = small_context(6000)
    for number in range(25):
        say(sidecar, f"Question {number}: " + "words " * 100)
    assert "compacted" in [event["kind"] for event in sidecar.events("warning")]
    assert len(texts(sidecar)) == 50
    say(spawn(), "last")
    assert ("MY-RULE" in model.last.system, "THE-SUMMARY" in model.last.messages[0]["content"]) == (True, True)
    assert model.last.messages[-1]["content"] == "last"


def test_a_request_of_too_many_bytes_is_summarised_too(sidecar, model):
    say(sidecar, "first " * 4000)
    model.script(Reply(status=413, raw=[b"<html>Too large</html>"]))
    assert say(sidecar, "second")["text"] == "Good answer."
    assert "summary" in model.last.messages[0]["content"]


def test_a_known_context_size_is_never_exceeded(spawn, model, home, write):
    write(home / "config.toml", f'[providers.p]\nbase_url = "{model.url}"\ncontext_tokens = 4000\n')
    sidecar = spawn({})
    for _ in range(20):
        say(sidecar, "字" * 400)
    assert max(len(request.raw) for request in model.requests) < 4000 * 3.3
    assert sidecar.events("warning")[0]["kind"] == "compacted"


def test_a_message_that_can_never_fit_is_refused_and_the_next_one_works(sidecar, model):
    model.default = small_context(6000)
    with pytest.raises(RpcError) as refusal:
        say(sidecar, "x" * 2_000_000)
    assert refusal.value.kind == "tooLarge"
    assert say(sidecar, "shorter")["stopReason"] == "end"
    assert len(model.requests) < 10


@pytest.mark.parametrize(
    "words",
    [
        "input length and `max_tokens` exceed context limit: 1900 + 8192 > 9000, decrease input length",
        "The decoder prompt (length 9100) is longer than the maximum model length of 9000.",
        "Please reduce the length of the messages or completion.",
        "prompt token count of 9100 exceeds the limit of 9000",
        "Prompt 超长",
    ],
)
def test_each_vendors_words_for_an_overflow_are_understood(sidecar, model, words):
    say(sidecar, "first " * 4000)
    model.script(Reply(status=400, raw=[json.dumps({"error": {"message": words}}).encode()]))
    assert say(sidecar, "second")["text"] == "Good answer."
    assert "summary" in model.last.messages[0]["content"]


def test_no_blank_message_reaches_the_model(sidecar, model, workspace):
    first = say(sidecar, "first")
    say(sidecar, " \n", replaceFrom=first["messageId"])
    assert [message["content"] for message in model.last.messages] == ["first"]
    error = sidecar.error("sendMessage", text="", conversationId="c", files=[{"uri": (workspace / "gone").as_uri()}])
    assert (error.code, len(model.requests), texts(sidecar)) == (-32602, 2, ["first", "Good answer."])


def test_the_model_is_told_the_local_date(spawn, model):
    days = [
        spawn({**model.environment(), "PILLION_TIMEZONE": zone}).call("previewRequest")["system"].splitlines()[-1]
        for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago")
    ]
    assert "Pacific/Kiritimati" in days[0]
    assert days[0].split(",")[0] > days[1].split(",")[0]
