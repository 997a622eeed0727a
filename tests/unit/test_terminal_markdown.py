import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from pillion.cli.chat.markdown import render
from pillion.cli.terminal import printable

STYLE = re.compile(r"\x1b\[[\d;]*m")
LONG = "curl " + "--flag value " * 20 + "\tend"


def shown(text):
    return render(printable(text), Console(file=io.StringIO(), force_terminal=True, color_system="standard", width=40))


@pytest.mark.parametrize(
    ("text", "bold"), [("**注意：**这里", "注意："), ("见**“附录”**一节", "“附录”"), ("**Note:** here", "Note:")]
)
def test_emphasis_needs_no_space_in_chinese(text, bold):
    assert (f"\x1b[1m{bold}\x1b[0m" in shown(text), "*" in shown(text)) == (True, False)


def test_a_lone_asterisk_stays():
    assert shown("长 * 宽，`a*b*c`，2 ** 3").count("*") == 5


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\me\.config, C:\_work\$BIN",
        r"\\server\share\#1 %APPDATA%\_cache",
        r"\(a_1\), \[x^2\], \{a\}, \d+\.\d+",
        "2*3*4 and a*(b+c)*d",
        '__init__.py, __name__ == "__main__"',
        "src/**/*.ts and lib/**/*.js",
        "**/*.ts, **/*.js, a/*.c, b/*.h",
    ],
)
def test_paths_names_and_formulas_show_as_written(text):
    assert shown(text) == text


def test_escapes_and_emphasis_still_work():
    text = "1\\. 2\\*3 a\\_b \\$4 *it* __Two words__ **src/** [a\\*](b)\\\nend"
    assert STYLE.sub("", shown(text)) == "1. 2*3 a_b $4 it Two words src/ a* (b)\nend"


@pytest.mark.parametrize("text", ["```sh\n{}\n```", "1. Run:\n   ```\n   {}\n   ```", "> - ```x\n>   {}", "    {}"])
def test_a_long_line_of_code_stays_one_line_without_a_margin(text):
    assert LONG in STYLE.sub("", shown(text.format(LONG))).split("\n")


PIECES = [
    "\n",
    "\n\n",
    "```",
    "- ",
    "> ",
    "1. ",
    "    ",
    "*",
    "**",
    "中",
    "a",
    "|",
    "|-|",
    "#",
    "![",
    "](",
    ")",
    "\x01",
]
PIECES += ["\x1b", "\x9b", "&#27;", "&#13;", "&#x9b;", "<http://a/%1B%07%C2%9B>", "[a](%1B)", "![&#13;](%1B)"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_makes_a_control_character(text):
    plain = STYLE.sub("", shown(text))
    assert printable(plain) == plain
