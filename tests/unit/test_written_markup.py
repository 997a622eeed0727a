"""However a reply is cut into deltas, it reads the same."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.providers.think_tags import ThinkTags
from pillion.providers.written_calls import WrittenCalls
from pillion_protocol.dialog import Delta, ToolSpec

CALL = json.dumps({"name": "f", "arguments": {"a": "1"}})
TAGGED, RUN = f"<tool_call>\n{CALL}\n</tool_call>", [("f", {"a": "1"})]
PIECES = ["<think>", "</think>", "<", "</th", "\n", " ", "a", "{", '"name"', "```", "<tool_call>", "<function=", TAGGED]


def cut(text, size):
    return [Delta(type="text", text=text[start : start + size]) for start in range(0, len(text), size)]


def text_of(events, kind="text"):
    return "".join(event.text for event in events if event.type == kind)


def read_calls(text, size):
    reader = WrittenCalls([ToolSpec(name="f")])
    events = [*(event for delta in cut(text, size) for event in reader.feed(delta)), *reader.finish()]
    calls = [(event.name, event.arguments) for event in events if event.type == "toolCall"]
    return text_of(events), calls, any(event.type == "warning" for event in events)


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(1, 40))
def test_only_a_leading_think_tag_is_reasoning(text, size):
    tags = ThinkTags()
    events = [*(event for delta in cut(text, size) for event in tags.feed(delta)), *tags.flush()]
    thought, answer = "", text
    if text.lstrip().startswith("<think>"):
        thought, _, answer = text.lstrip().removeprefix("<think>").partition("</think>")
        answer = answer.lstrip()
    assert (text_of(events, "reasoning"), text_of(events)) == (thought, answer)


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(1, 40))
def test_text_is_lost_only_to_a_call(text, size):
    shown, calls, _ = result = read_calls(text, size)
    assert text.startswith(shown) if calls else shown == text
    assert result[1:] == read_calls(text, 10_000)[1:]


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_which_written_calls_are_run(size):
    run = {
        TAGGED: ("", RUN),
        f"Look.\n{TAGGED}\n{TAGGED}\n": ("Look.", RUN * 2),
        f" {CALL}": ("", RUN),
        CALL.replace("arguments", "parameters"): ("", RUN),
        "<tool_call>\n<function=f>\n<parameter=a>\n1\n</parameter>\n</function>\n</tool_call>": ("", RUN),
    }
    for text, expected in run.items():
        assert read_calls(text, size) == (*expected, False), text
    unclear = [
        f"{TAGGED}\nis how.",
        TAGGED.replace('"f"', '"g"'),
        TAGGED[:25],
        f"```\n{TAGGED}",
        '[TOOL_CALLS]f{"a":1}',
    ]
    for text in unclear:
        assert read_calls(text, size) == (text, [], True), text
    for text in ['{"name": "f", "age": 3}', '{"name": "Ada", "arguments": {}}', "Qwen uses `<tool_call>` tags."]:
        assert read_calls(text, size) == (text, [], False), text
