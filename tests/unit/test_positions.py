from hypothesis import given
from hypothesis import strategies as st

from pillion.core.positions import end_of, offset_at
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
