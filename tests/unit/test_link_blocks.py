import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pillion.rules.additions import new_parts, set_apart
from pillion.rules.links.block import as_body, find_blocks, own_text, with_block

texts = st.lists(st.sampled_from(["a", "规则", "\n", "\r\n", "\r", " ", "\ufeff", "<!-- x -->", "```"])).map("".join)
bodies = st.lists(st.sampled_from(["b", "\n", " ", "<!-- pillion:end -->", "<!-- pillion:begin -->"])).map("".join)


@given(texts, bodies, bodies)
@example("a\r", "b", "bb")
def test_a_block_comes_and_goes_without_a_trace(text, first, second):
    linked = with_block(with_block(text, as_body(first)), as_body(second))
    blocks, is_whole = find_blocks(linked)
    assert is_whole
    assert [(block.body, block.is_edited) for block in blocks] == [(as_body(second), False)] * bool(as_body(second))
    assert linked.startswith(text)
    assert own_text(linked) == text


def test_text_after_the_block_keeps_its_own_line():
    assert own_text(with_block("Before.", "Rule.\n") + "After.\n") == "Before.\nAfter.\n"
    assert own_text(with_block("Before.\n", "Rule.\n") + "After.\n") == "Before.\nAfter.\n"


def test_a_block_that_lost_its_last_marker_is_known_by_its_digest():
    damaged = with_block("Own.\n", "One.\nTwo.\n").replace("<!-- pillion:end -->\n", "Mine.\n")
    assert own_text(damaged) == "Own.\nMine.\n"
    assert not find_blocks(damaged.replace("Two", "2"))[1]


@pytest.mark.parametrize(
    ("text", "known", "new"),
    [
        ("- Use tabs\n- Be brief\n", "* Use  tabs\n", "- Be brief"),
        ("Use tabs.\nBe brief.\n", "Be brief.\n", "Use tabs."),
        (
            "# Claude\n## Git\n- Rebase\n- Sign\n## Tone\n- Dry\n",
            "# Codex\n## Git\n- Rebase\n## Tone\n- Dry",
            "# Claude\n## Git\n- Sign",
        ),
        ("## Go\n- Use tabs\n", "## Make\n- Use tabs\n", "## Go\n- Use tabs"),
        ("Never:\n- force-push\n\nBe brief.", "- force-push\n\nBe brief.", "Never:\n- force-push"),
        ("Run\n```\na.\n\nb.\n```\n\nKnown.", "b.\n\nKnown.", "Run\n```\na.\n\nb.\n```"),
        ("Use tabs", "Use tabs in Go only", "Use tabs"),
    ],
)
def test_only_what_is_new_is_added_and_it_keeps_its_meaning(text, known, new):
    assert new_parts(text, known) == new
    assert new_parts(text, f"{known}\n\n{set_apart(new, known, 'More')}\n") == ""
