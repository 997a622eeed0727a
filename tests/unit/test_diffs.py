"""Diffs, with git as the judge, and line ends."""

import random
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from pillion.core.diffs import differences, unified_diff
from pillion.core.text import with_lf
from pillion.tools.workspace.line_ends import replace_keeping_ends, with_ends_of
from tests.support.programs import program


def test_git_applies_a_diff_to_give_the_new_text(tmp_path):
    chance, diffs, expected = random.Random(2), [], {}
    for number in range(200):
        old = chance.choices(["a\n", "b\n", "}\n", "\n", "c\r\n"], k=chance.randrange(40))
        new = [chance.choice([line] * 12 + ["", "new\n", line + "a\n"]) for line in old]
        old, new = ("".join(lines) + chance.choice(["", "end"]) for lines in (old, new))
        (tmp_path / str(number)).write_bytes(old.encode())
        diffs.append(unified_diff(old, new, f"a/{number}", f"b/{number}"))
        expected[str(number)] = new.encode()
    subprocess.run(
        [program("git"), "apply", "--whitespace=nowarn"], input="".join(diffs).encode(), cwd=tmp_path, check=True
    )
    assert {name: (tmp_path / name).read_bytes() for name in expected} == expected


def test_a_long_file_of_repeating_lines_shows_only_what_changed():
    old = ["{", "old", "dev", "},"] * 25_000
    found = differences(old, ["new" if line == "old" else line for line in old])
    assert found == [(place, place + 1, place, place + 1) for place in range(1, 100_000, 4)]


def test_line_ends_that_an_edit_only_passes_over_stay():
    table = 'id,note\r\n1,"two\nlines"\r\n2,x\r\n'
    assert replace_keeping_ends(table, '1,"two\nlines"\n2,x', '1,"two\nlines"\n2,y\n3,z') == table[:-3] + "y\r\n3,z\r\n"
    assert replace_keeping_ends(table, 'two\nlines"\n', 'TWO\nLINES"\n') == table.replace("two\nlines", "TWO\nLINES")
    script = 'printf "a\rb"\nend\n'
    assert replace_keeping_ends(script, 'b"\nend', 'b"\nmore\nend') == 'printf "a\rb"\nmore\nend\n'
    assert with_ends_of(script, 'first\nprintf "a\nb"\nend\n') == "first\n" + script


lines = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["\n", "\r\n", "\r"])).map("".join)).map("".join)


@given(lines, lines)
def test_keeping_line_ends_changes_nothing_else(old, new):
    assert with_ends_of(old, with_lf(old)) == old
    assert with_lf(with_ends_of(old, with_lf(new))) == with_lf(new)
