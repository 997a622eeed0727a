"""Reading and changing JSON with comments."""

import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.core.errors import Unreadable
from pillion.core.jsonc import parse_object, rewritten

PATH = Path("mcp.json")
WRITTEN = """// Mine
{
    "servers": {
        "a": {"url": "http://a//b"}, // the first
        // "off": {"command": "x"},
        b: {'args': [1, /* why */ 2]} // the second
    }
}
"""
OBJECTS = st.recursive(
    st.sampled_from([1, True, None, '"}, //', "字", [], [{"a": 1}, 2]]),
    lambda inner: st.dictionaries(st.sampled_from("abc"), inner),
).filter(lambda value: isinstance(value, dict))


def changed(text, change):
    new = parse_object(text, PATH)
    change(new["servers"])
    return rewritten(text, parse_object(text, PATH), new)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_change_touches_nothing_else(line_end):
    for change, old, new in (
        (lambda servers: servers["a"].update(url="x"), '"http://a//b"', '"x"'),
        (lambda servers: servers.update(c=1), "]} // the second\n", ']}, // the second\n        "c": 1\n'),
        (lambda servers: servers.pop("a"), '"a": {"url": "http://a//b"},', ""),
    ):
        expected = WRITTEN.replace(old, new).replace("\n", line_end)
        assert changed(WRITTEN.replace("\n", line_end), change) == expected


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]), st.sampled_from(["", " /* , */", " // },\n"]))
def test_any_change_reads_back(old, new, indent, comment):
    text = json.dumps(old, indent=indent, separators=(f"{comment},{comment}", ":"))
    assert json.dumps(parse_object(rewritten(text, old, new), PATH), sort_keys=True) == json.dumps(new, sort_keys=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": }', "line 2, column 6"),
        ('{"a": [{"b": 1, b: 2}]}', "the key b is there twice"),
        ("[]", "one JSON object"),
        ("[" * 100_000, "not valid JSON"),
        ("{" + "/* " * 100_000, "not valid JSON"),
        ('"\\' * 100_000, "not valid JSON"),
    ],
    ids=range(6),
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(Unreadable, match=cause):
        parse_object(text, PATH)


def test_a_large_file_with_a_comment_takes_little_work():
    text = "// mine\n" + json.dumps({f"s{n}": {"command": "x", "args": ["a"] * 20} for n in range(1000)})
    before = time.process_time()
    assert len(parse_object(text, PATH)) == 1000
    assert time.process_time() - before < 1
