from hypothesis import given
from hypothesis import strategies as st

from pillion.core.positions import LineBuffer, end_of, offset_at
from pillion.hosts.lsp.client import smallest_edit

texts = st.lists(st.sampled_from(["a", "b", "字", "🙂", "\n", "\r\n", "\u2028", "\f"]), max_size=12).map("".join)


@given(texts, texts)
def test_the_end_of_a_prefix_is_its_length(before, after):
    assert offset_at(before + after, *end_of(before)) == len(before)


def test_a_position_past_the_end_means_the_end():
    assert [offset_at("ab\r\ncd", *position) for position in [(0, 9), (1, 9), (2, 0), (10**30, 0)]] == [2, 6, 6, 6]


@given(texts, texts, texts, texts)
def test_an_edit_for_the_editor_turns_the_old_text_into_the_new(head, removed, added, tail):
    old, new = head + removed + tail, head + added + tail
    edit = smallest_edit(old, new)
    start, end = (offset_at(old, **edit["range"][side]) for side in ("start", "end"))
    assert old[:start] + edit["newText"] + old[end:] == new


positions = st.tuples(st.integers(0, 5), st.integers(0, 4))
with_lone_crs = st.lists(st.sampled_from(["a", "🙂", "\n", "\r", "\f"]), max_size=10).map("".join)


@given(with_lone_crs, st.lists(st.tuples(positions, positions, with_lone_crs), max_size=5))
def test_a_buffer_takes_edits_as_the_plain_text_does(text, edits):
    buffer = LineBuffer(text)
    for one, other, added in edits:
        start, end = sorted((one, other))
        buffer.replace(start, end, added)
        text = text[: offset_at(text, *start)] + added + text[offset_at(text, *end) :]
    assert buffer.text() == text
