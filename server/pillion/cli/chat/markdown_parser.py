"""Markdown as models write it. What only looks like a mark stays as written, by the same rules as on the page."""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

_LONGEST_WORD = 200
_WINDOWS_PATH = re.compile(r"\b[a-z]:\\|%\\|^\.\.?\\|\\[^\W_]", re.IGNORECASE)
# With brackets left out: `\[` also opens a formula, which a terminal shows as its source.
_ESCAPED_MARK = re.compile(r"\\[*_`~<>|#$&]\Z|^\d+\\[.)]\Z|^\\[-+]\Z")
_NO_EMPHASIS = re.compile(
    r"""
      __[a-z][a-z\d]*(?:_[a-z\d]+)*__          # __init__.py
    | (?<=[a-zA-Z\d])\*(?=[a-zA-Z\d(])         # 2*3*4
    | (?<=/)\*\*?(?=/|\.\w) | \*\*(?=/\*)      # src/**/*.ts
    """,
    re.VERBOSE,
)


def _as_written(state: StateInline, silent: bool) -> bool:
    """Takes the text that the rules for escapes and emphasis would swallow."""
    start, text = state.pos, ""
    if found := _NO_EMPHASIS.match(state.src, start, state.posMax):
        text = found[0]
    elif state.src[start] == "\\" and (pair := state.src[start : min(start + 2, state.posMax)]) != "\\\n":
        word = re.split(r"\s", state.src[max(0, start - _LONGEST_WORD) : start])[-1] + pair
        if _WINDOWS_PATH.search(word) or not _ESCAPED_MARK.search(word):
            text = pair
    if not silent:
        state.pending += text
    state.pos += len(text)
    return bool(text)


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after `**注意：**`, and Chinese is written without any."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if state.src[start] == "*" and any(unicodedata.east_asian_width(each) in "WF" for each in (before, after)):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


# rich would drop HTML, and with it the `<String>` of `List<String>`.
PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
PARSER.inline.ruler.at("emphasis", _emphasis)
PARSER.inline.ruler.before("escape", "as_written", _as_written)
