import copy
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.core.toml_edit import with_value

SHAPES = [
    "",
    "# one",
    "# one\n[a.x]  # two\nk = 1\n\n# three\n[a.y]\nk = 'z' # four\n[b]\nk = [\n  1, # ]\n  2,\n]\n",
    "a = { x = { k = 1 }, y.k = 2 } # one\n# two\n[b]",
    "a.x.k = 1\nb.k = 2\n# one\na . \"y\" . 'k' = 3",
    "[a]\r\nx.k = 1\r\n# one\r\ny = { k = 2 }\r\n",
    '[a.x]\nk = """\n[b]\nk = \\"""\n"""""\n[b]\nk = \'\'\'#\'\'\'\'\n# one\n[a.y.z]\nk = 1979-05-27 07:32:00\n[a]\n',
]
KEYS = ["k", "a x k", "a x n", "a y k", "a y z k", "a 新.1 k", "a 新.1 z k", "b k", "c k"]
VALUES = st.one_of(st.none(), st.booleans(), st.integers(0, 1), st.text(), st.lists(st.text(max_size=3), max_size=2))
CHANGES = st.one_of(
    st.tuples(st.sampled_from(KEYS), VALUES),
    st.tuples(st.sampled_from(["a", "a x", "a y", "a 新.1"]), st.sampled_from([None, {}])),
)


def leaves(table, above=()):
    found = {}
    for key, value in table.items():
        found |= leaves(value, (*above, key)) if isinstance(value, dict) else {(*above, key): repr(value)}
    return found


@pytest.mark.parametrize("text", SHAPES)
@given(changes=st.lists(CHANGES, max_size=5))
def test_a_change_touches_one_value_and_no_comment_line(text, changes):
    comments = [line for line in text.splitlines() if line.startswith("#")]
    expected = leaves(tomllib.loads(text))
    for written, value in changes:
        keys = tuple(written.split())
        text = with_value(text, keys, copy.deepcopy(value))
        if value is None:
            expected = {other: kept for other, kept in expected.items() if other[: len(keys)] != keys}
        elif value != {}:
            expected[keys] = repr(value)
        assert leaves(tomllib.loads(text)) == expected
    assert [line.rstrip("\r") for line in text.split("\n") if line.startswith("#")] == comments


@pytest.mark.parametrize(
    ("text", "keys", "value", "result"),
    [
        ("[a]\n  k  =  1  # why\n", "a k", 2, "[a]\n  k  =  2  # why\n"),
        ("[a]\nk = 'same'\n", "a k", "same", "[a]\nk = 'same'\n"),
        ("[a]\nk = 1\n\n# b's\n[b]\n", "a n", 2, "[a]\nk = 1\nn = 2\n\n# b's\n[b]\n"),
        ("k = 1\n\n[a]\nk = 1\n\n# b's\n[b]\n", "a", None, "k = 1\n\n# b's\n[b]\n"),
        ("[a]\r\nk = 1", "a n", "\x1b\\e", '[a]\r\nk = 1\r\nn = "\\u001b\\\\e"\r\n'),
        ("a = {x = 1} # why\n", "a y k", 2, "a = { x = 1, y = { k = 2 } } # why\n"),
    ],
)
def test_examples(text, keys, value, result):
    assert with_value(text, tuple(keys.split()), value) == result
