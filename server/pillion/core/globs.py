"""Globs, matched against paths inside a workspace that are written with `/`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from pillion.core.language import tr
from pillion.core.lists import split_list

MAX_GLOB_LENGTH = 1000
# For one rule, after braces are expanded.
MAX_PATTERNS = 1000
# Each further `**` multiplies the time of a failed match by the depth of the path.
MAX_GLOBSTARS = 4
_WINDOWS_SEPARATOR = re.compile(r"\\(?![\[\]{}(),!])")
# `*.(ts|tsx)` and `*.@(ts|tsx)`, as JavaScript's tools read them.
_ALTERNATIVES = re.compile(r"(?<![\\!])[@+]?\(([^()|]*\|[^()]*)\)")
_NOT_LITERAL = re.compile(r"\[.*\]|\\.|/?\*+/?|[?\[\]]")
_WORD = re.compile(r"(?:\{[^{}]*\}|\([^()]*\)|[^\s|])+")
# What a Chinese keyboard gives for a glob's marks, and the unseen characters that come with pasted text.
_AS_MEANT = str.maketrans("＊／．｛｝", "*/.{}", "\u200b\u2060\ufeff")


def split_globs(text: str) -> list[str]:
    """The globs of a typed list, such as `*.{c,h}, my docs/*.md`. Raises ValueError for an open quote or bracket."""
    return [glob for item in split_list(text) for glob in separate_globs(item)]


def separate_globs(item: str) -> list[str]:
    """Takes one item of a list. `*.py *.js` and `*.py|*.js` are two globs, and `**/my docs/*.md` is one."""
    item = item.translate(_AS_MEANT)
    words = _WORD.findall(item)
    apart = all("*" in word for word in words) and not any(_is_one_name(*pair) for pair in pairwise(words))
    return words if words and apart else [item]


def _is_one_name(before: str, after: str) -> bool:
    name = before.rpartition("/")[2]
    return name != "" and not {"*", "."} & set(name) and after[0] not in "*!"


def composed(text: str) -> str:
    """macOS often spells the é of a file's name as two code points, and people type it as one."""
    return unicodedata.normalize("NFC", text)


class _Pattern:
    """Has no braces left. Compiling is slow, so it waits for a path that holds the pattern's longest literal."""

    def __init__(self, text: str, anywhere: bool) -> None:
        rooted = text.startswith(("/", "./"))
        text = re.sub("/+", "/", text.removeprefix("./")).lstrip("/")
        self.literal = max(_NOT_LITERAL.split(text), key=len)
        if anywhere and not rooted and "/" not in text.rstrip("/"):
            text = f"**/{text}"
        # `src/**.py` is meant as `src/**/*.py`.
        text = re.sub(r"(?<![^/])\*{2,}(?=[^/*])", "**/*", text)
        self._text = re.sub(r"(?<![^/])(?:\*\*/)+", "**/", text)
        if self._text.count("**") > MAX_GLOBSTARS:
            raise ValueError(tr("a glob has over {max_globstars} **", max_globstars=MAX_GLOBSTARS))

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        from wcmatch import glob

        # A plain name may be a folder's, and then it stands for all that is inside.
        texts = [self._text] if "*" in self._text.rpartition("/")[2] else [self._text, f"{self._text.rstrip('/')}/**"]
        expressions, _ = glob.translate(texts, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)
        try:
            return re.compile("|".join(expressions))
        except re.error:
            return re.compile("(?!)")

    def matches(self, path: str) -> bool:
        return self.literal in path and self._expression.match(path) is not None

    def occurs_in(self, listing: str) -> bool:
        end = 0
        while (at := listing.find(self.literal, end)) >= 0 and at < len(listing):
            start, end = listing.rfind("\n", 0, at) + 1, listing.index("\n", at) + 1
            if self._expression.match(listing[start : end - 1]):
                return True
        return False


def _expand(glob: str, limit: int) -> list[str]:
    if len(glob) > MAX_GLOB_LENGTH:
        raise ValueError(tr("a glob has over {max_glob_length} characters", max_glob_length=MAX_GLOB_LENGTH))
    glob = _WINDOWS_SEPARATOR.sub("/", composed(glob))
    too_many = ValueError(tr("they expand to over {max_patterns} patterns", max_patterns=MAX_PATTERNS))
    if limit < 1:
        raise too_many
    if "|" in glob:
        glob = _ALTERNATIVES.sub(lambda found: f"{{{found[1].replace('|', ',')}}}", glob)
    if "{" not in glob:
        return [glob]
    import bracex

    # People write `*.{c, h}` and `*.{c}`, which a shell would take literally.
    glob = re.sub(r"(?<!\\)\{([^{},.]+)\}", r"\1", re.sub(r"\s*([{},，])\s*", r"\1", glob).replace("，", ","))
    try:
        return bracex.expand(glob, keep_escapes=True, limit=limit)
    except (bracex.ExpansionLimitException, RecursionError, OverflowError):
        raise too_many from None


class Globs:
    """The globs of one rule. One that starts with `!` excludes. Raises ValueError past a limit.

    With `anywhere`, a glob without a slash matches at any depth, and otherwise only in the root.
    """

    def __init__(self, written: Sequence[str] = (), *, anywhere: bool = True) -> None:
        self.written = list(written)
        self._patterns: dict[str, list[_Pattern]] = {}
        room = MAX_PATTERNS
        for glob in written:
            self._patterns[glob] = [_Pattern(text, anywhere) for text in _expand(glob.removeprefix("!"), room)]
            room -= len(self._patterns[glob])
        self.count = MAX_PATTERNS - room
        self._wanted = [each for glob in written if glob[:1] != "!" for each in self._patterns[glob]]
        self._excluded = [each for glob in written if glob[:1] == "!" for each in self._patterns[glob]]
        if self._excluded and not self._wanted:
            self._wanted = [_Pattern("**", anywhere)]

    def first_match(self, paths: Iterable[str]) -> str | None:
        for path in map(composed, paths):
            for pattern in self._wanted:
                if pattern.matches(path) and not any(excluded.matches(path) for excluded in self._excluded):
                    return path
        return None

    def unmatched(self, listing: str) -> list[str]:
        """The globs that match none of the listing's paths, each of which ends with a line feed."""
        return [
            glob
            for glob, patterns in self._patterns.items()
            if glob[:1] != "!" and not any(pattern.occurs_in(listing) for pattern in patterns)
        ]
