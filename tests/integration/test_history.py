"""Searching, exporting and erasing conversations, and what they have used."""

import contextlib
import sqlite3

import pytest
from markdown_it import MarkdownIt

from tests.support.model import Reply
from tests.support.sidecar import eventually


def say(sidecar, text, name="c", **params):
    return sidecar.call("sendMessage", text=text, conversationId=name, **params)


def found(sidecar, query):
    return sidecar.call("listConversations", query=query)["conversations"]


def test_search_takes_punctuation_phrases_accents_and_parts_of_words(sidecar):
    texts = {
        "weather": "北京明天的天气怎么样",
        "phrase": "Plan the Kubernetes migration",
        "apart": "A migration to Kubernetes",
        "cafe": "Meet at the Café ＡＢＣ",
    }
    for name, text in texts.items():
        say(sidecar, "Hello", name)
        say(sidecar, text, name)
    sidecar.call("renameConversation", conversationId="cafe", title="Lunch  plans")
    expected = {
        "北京，天气": ["weather"],
        "天气？": ["weather"],
        "北京,天气": ["weather"],
        '"Kubernetes migration"': ["phrase"],
        "“kubernetes migration”": ["phrase"],
        "bernet migr": ["apart", "phrase"],
        "migration,kubernetes": ["apart", "phrase"],
        "cafe abc": ["cafe"],
        "lunch plans": ["cafe"],
        "NEAR( hello": [],
    }
    assert {query: [each["conversationId"] for each in found(sidecar, query)] for query in expected} == expected


def test_a_hit_on_another_branch_names_its_message_and_its_words(sidecar):
    first = say(sidecar, f"Intro.\n{'filler ' * 40}the zebra crossing")
    say(sidecar, "Something else", replaceFrom=first["userMessageId"])
    [hit] = found(sidecar, "zebra")
    assert (hit["messageId"], hit["passage"][-18:]) == (first["userMessageId"], "the zebra crossing")
    opened = sidecar.call("selectBranch", conversationId="c", messageId=hit["messageId"])
    assert "zebra" in opened["messages"][0]["text"]


@pytest.mark.parametrize("cut", ["```python\nprint(", "~~~~\na\n```", "- item\n  ```\n  code", "<!-- note", "<pre>\na"])
def test_a_reply_that_stops_inside_a_block_swallows_no_later_turn_of_the_export(sidecar, model, cut):
    model.script(Reply(cut))
    say(sidecar, "One")
    say(sidecar, "Two")
    tokens = MarkdownIt().parse(sidecar.call("exportConversation", conversationId="c")["markdown"])
    assert sum(token.type == "heading_open" for token in tokens) == 5


def test_a_deletion_waits_for_no_reader_and_its_text_is_gone_once_the_reader_is(sidecar, home):
    def on_disk():
        files = (path for path in home.glob("state.db*") if not path.name.endswith("erasing"))
        return any(b"xylophone" in path.read_bytes().lower() for path in files)

    say(sidecar, "The xylophone secret")
    say(sidecar, "Unrelated", "other")
    assert found(sidecar, "xylophone")
    with contextlib.closing(sqlite3.connect(home / "state.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM messages").fetchall()
        sidecar.call("deleteConversation", conversationId="c")
        assert say(sidecar, "Still works", "other")["text"]
        assert found(sidecar, "xylophone") == []
        reader.rollback()
        eventually(lambda: not (home / "state.db-erasing").exists())
    assert not on_disk()


def test_usage_is_totalled_and_outlasts_its_conversation(sidecar, workspace):
    say(sidecar, "One", "a")
    say(sidecar, "Two", "b")
    sidecar.call("deleteConversation", conversationId="a")
    report = sidecar.call("getUsage", by="workspace", days=1)
    counts = {"requests": 2, "inputTokens": 20, "outputTokens": 4, "cachedTokens": 0, "unpricedRequests": 2}
    assert report == {"rows": [{"name": str(workspace), **counts}], "total": {"name": "", **counts}}


def test_a_killed_sidecar_has_kept_what_it_streamed(spawn, model):
    model.script(Reply("Streamed so far", ending="hang"))
    (doomed := spawn()).start("sendMessage", text="Go", conversationId="c")
    other = spawn()
    eventually(lambda: found(other, "streamed"))
    doomed.kill()
    last = other.call("getConversation", conversationId="c")["messages"][-1]
    assert (last["text"], last["status"]) == ("Streamed so far", "cancelled")


def test_a_failure_keeps_its_reason_and_an_empty_reply_is_pointed_out(sidecar, model):
    model.script(Reply.json(401, {"error": {"message": "Bad key"}}), Reply(""))
    failure = sidecar.error("sendMessage", text="One", conversationId="c")
    assert sidecar.call("getConversation", conversationId="c")["messages"][-1]["failure"] == failure.message
    assert found(sidecar, "One")[0]["failed"]
    say(sidecar, "Two")
    assert [event["kind"] for event in sidecar.events("warning")] == ["emptyReply"]
