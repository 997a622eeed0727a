"""Finds the lines of a text that a model's pattern matches."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import re2  # type: ignore[import-untyped]

_POSIX_CLASS = re.compile(r"\[:\^?[a-z]+:\]")
_NOT_LETTERS = re.compile(r"\\[pP]\{\w+\}|\\[pP]\w|\\.|\(\?P")
_TOKEN = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|\{,", re.DOTALL)
# What RE2 must be given to match no less than Python does. Its own classes know ASCII alone.
_WIDER = {
    r"\w": r"[\w\x80-\x{10ffff}]",
    r"\d": r"[\d\x80-\x{10ffff}]",
    r"\s": r"[\s\v\x1c-\x1f\x80-\x{10ffff}]",
    "{,": "{0,",
    **dict.fromkeys((r"\b", r"\B", r"\A", r"\Z"), "(?:)"),
}


def _widened(token: re.Match[str]) -> str:
    if token[0].startswith("[") and re.search(r"\\[wdsWDS]", token[0]):
        return "(?s:.)"
    return _WIDER.get(token[0], token[0])


class LineSearch:
    """Python's `re` says what a pattern means. RE2 is many times quicker, so it first rules out most files."""

    def __init__(self, written: str, literal: bool) -> None:
        self.note: str | None = None
        self._any_case = not any(map(str.isupper, written if literal else _NOT_LETTERS.sub("", written)))
        self._options = re2.Options()
        self._options.log_errors, self._options.case_sensitive = False, not self._any_case
        self._sieve: Any = None
        try:
            self._compile(re.escape(written) if literal else written)
        except ValueError as error:
            self.note = f"[The pattern is no regular expression ({error}), so it was taken literally.]"
            self._compile(re.escape(written))

    def _compile(self, written: str) -> None:
        self._spans_lines = "\n" in written or r"\n" in re.findall(r"\\.", re.sub(r"\[\^[^\]]*\]", "", written))
        try:
            if _POSIX_CLASS.search(written):
                raise re.error("a class such as [[:space:]] cannot be used with a look-around or a back-reference")
            self._pattern: Any = re.compile(written, re.MULTILINE | (re.IGNORECASE if self._any_case else 0))
            sieve = _TOKEN.sub(_widened, written)
        except (re.error, OverflowError, RecursionError) as error:
            # RE2 reads what ripgrep does, such as `[[:space:]]` and `\p{Han}`.
            try:
                self._pattern, sieve = re2.compile(f"(?m){written}", self._options), written
            except re2.error:
                raise ValueError(error) from None
        # RE2 has no look-arounds, and without a sieve every file is searched.
        with contextlib.suppress(re2.error):
            patterns = re2.Set.SearchSet(self._options)
            patterns.Add(f"(?m){sieve}")
            patterns.Compile()
            self._sieve = patterns

    def may_match(self, utf8: bytes) -> bool:
        """The text has LF line ends."""
        return self._sieve is None or self._sieve.Match(utf8) is not None

    def lines(self, text: str) -> Iterator[tuple[int, str, int]]:
        """Each line's number, its text, and where in it the match starts."""
        if not self._spans_lines:
            for number, line in enumerate(text.removesuffix("\n").split("\n") if text else (), 1):
                if found := self._pattern.search(line):
                    yield number, line, found.start()
            return
        number, position = 1, 0
        while position < len(text) and (found := self._pattern.search(text, position)):
            start = max(text.rfind("\n", position, found.start()) + 1, position)
            end = after if (after := text.find("\n", found.start())) >= 0 else len(text)
            number += text.count("\n", position, start)
            yield number, text[start:end], found.start() - start
            number, position = number + 1, end + 1
