"""What models really write, and servers that write nothing."""

import json

from tests.support.chatting import READ, say, streamed, warnings
from tests.support.model import Reply, Vendor, chunk, sse

CALL = json.dumps({"name": READ[0], "arguments": READ[1]})


def test_leading_thoughts_are_reasoning_and_stay_out_of_the_history(sidecar, model):
    model.script(Reply(["\n<th", "ink>Hm", ".</thi", "nk>\n\nUse <think>", " tags."]))
    assert say(sidecar)["text"] == streamed(sidecar, "text") == "Use <think> tags."
    say(sidecar)
    assert (streamed(sidecar, "reasoning"), model.last.messages[1]["content"]) == ("Hm.", "Use <think> tags.")


def test_a_call_written_as_text_is_run_or_explained(start, model):
    sidecar = start(Vendor())
    model.script(Reply(list(f"I will look.\n<tool_call>\n{CALL}\n</tool_call>")))
    assert say(sidecar)["text"] == "I will look.\n\nGood answer."
    assert ("4711" in model.last.messages[2]["content"], warnings(sidecar)) == (True, [])
    model.script(Reply(text := f"```json\n{CALL}\n```"))
    assert (say(sidecar)["text"], warnings(sidecar), len(sidecar.events("toolCall"))) == (text, ["toolCallAsText"], 1)
    model.script(Reply("Text\n<tool_call>{", ending="drop"))
    assert sidecar.error("sendMessage", text="hi").data["partialText"] == "Text\n<tool_call>{"


def test_arguments_that_were_encoded_twice_are_read(start, model):
    model.script(Reply(calls=[(READ[0], json.dumps(json.dumps(READ[1])))]))
    say(start(Vendor()))
    assert "4711" in model.last.messages[2]["content"]


def test_keep_alives_alone_do_not_hold_a_turn_for_ever(start, model):
    sidecar = start(Vendor(), "timeout_seconds = 0.6\n")
    model.script(Reply(raw=[b": keep-alive\n\n", *sse(chunk({"content": ""}))] * 1000, gap=0.02))
    assert "kept the connection open for 3 s" in sidecar.error("sendMessage", text="hi").message
