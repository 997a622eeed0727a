import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.sync.merge import MAX_MERGED_LINES, merge_text


@pytest.mark.parametrize(
    ("base", "local", "remote", "merged"),
    [
        ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"),
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb", "a\nB", "a\nb\nc", "a\nB\nc"),
        ("a\nb\n", "b\n", "a\nB\n", "B\n"),
        ("a\n", "a\nlocal\n", "a\nremote\n", "a\nremote\nlocal\n"),
        ("a\nb\nc\n", "A\nB\nc\n", "A\nb\nC\n", "A\nB\nC\n"),
        ("a\nb", "A\nb\n", "a\nB", "A\nB\n"),
        ("a\nb\n", "```\nx\n```\na\nb\n", "a\nb\n```\ny\n```\n", "```\nx\n```\na\nb\n```\ny\n```\n"),
        ("", " \n", "rules", "rules"),
        ("", "rules", "\n", "rules"),
        ("a\nb\n", "a\nX\n", "a\nY\n", None),
        ("a\nb\n", "a\n", "a\nB\n", None),
        ("a\nb\n", "", "a\nB\n", None),
        ("a\nb\nc\n", "c\n", "a\nnew\nb\nc\n", None),
        ("a\n", "a\nx\ny\n", "a\nx\nz\n", None),
        ("a\u2028b\n", "A\u2028b\n", "a\u2028B\n", None),
        ("", "mine", "theirs", None),
        # One side deletes or edits a line that the other only moves.
        ("a\nb\nc\nd\n", "b\nc\nd\n", "b\nc\nd\na\n", None),
        ("# A\na\nb\n# B\nc\n", "# A\nb\n# B\nc\n", "# A\nb\n# B\nc\na\n", None),
        ("a\nb\nc\nd\n", "b\nc\nd\n", "a\nc\nd\nb\n", "c\nd\nb\n"),
        ("1. a\n2. b\n3. c\n", "1. a\n3. c\n", "1. a\n3. c\n4. b\n", None),
        ("- a\n- b\n- c\n", "- b\n- c\n", "- b\n- c\n  * a\n", None),
        ("1. a\n2. b\nc\n", "1. new\n2. a\n3. b\nc\n", "1. a\n2. b\nC\n", "1. new\n2. a\n3. b\nC\n"),
        # A line must stay under the heading, the outer item and the fence that its author saw.
        ("a\n", "a\nNever force-push\n", "a\n## Scratch projects\nx\n", None),
        ("a\n", "a\n绝不强推\n", "a\n仅限测试项目：\nx\n", None),
        ("a\n", "a\nNever force-push\n", "a\n\nScratch\n=======\nx\n", None),
        ("a\n", "a\nNever force-push\n", "a\n**Scratch**\nx\n", None),
        ("a\nb\n", "a\nb\nNever force-push\n", "a\n# Scratch\nb\n", None),
        ("- a\n", "- a\n  - of a\n", "- a\n- b\n", None),
        ("a\nb\n", "a\nnew\nb\n", "```\na\nb\n```\n", None),
        ("a\n", "a\n# L\nl\n", "a\n# R\nr\n", "a\n# R\nr\n# L\nl\n"),
        ("# A\na\nb\n", "# A\na\nl\nb\n", "# A\na\nb\n# R\nr\n", "# A\na\nl\nb\n# R\nr\n"),
    ],
)
def test_examples(base, local, remote, merged):
    assert merge_text(base, local, remote) == merged


def test_very_long_texts_are_left_to_the_user():
    base = "".join(f"{number}\n" for number in range(MAX_MERGED_LINES))
    assert merge_text(base, f"first\n{base}", f"{base}last\n") is None


@given(st.lists(st.tuples(st.sampled_from(["local", "remote"]), st.sampled_from(["keep", "change", "delete", "add"]))))
def test_edits_to_different_lines_all_count(plan):
    texts = dict.fromkeys(("base", "local", "remote", "merged"), "title\n")
    for number, (author, action) in enumerate(plan):
        line = f"rule {number}\n"
        edited = {"keep": line, "change": f"changed {line}", "delete": "", "add": f"{line}after {line}"}[action]
        for name in texts:
            texts[name] += edited if name in (author, "merged") else line
    merged = merge_text(texts["base"], texts["local"], texts["remote"])
    # Two additions may come in either order.
    assert sorted(merged.splitlines()) == sorted(texts["merged"].splitlines())
    assert [line for line in merged.splitlines() if line.startswith("rule")] == [
        line for line in texts["merged"].splitlines() if line.startswith("rule")
    ]


@given(*[st.lists(st.sampled_from(["a", "b", "c", "d", "e", ""]), max_size=8).map("\n".join)] * 3)
def test_a_merge_invents_no_line_and_loses_no_new_one(base, local, remote):
    merged = merge_text(base, local, remote)
    assert (merged is None) == (merge_text(base, remote, local) is None)
    if merged is not None:
        written = {*local.split(), *remote.split()}
        assert written - set(base.split()) <= set(merged.split()) <= written
        deleted = set(base.split()) - (set(local.split()) & set(remote.split()))
        assert not deleted & set(merged.split())
