"""Patterns in the syntax of .gitignore. They are a stranger's, so RE2 matches them, in time linear in the path."""

import contextlib
import functools
import re
import unicodedata
from pathlib import Path

import webencodings

from pillion.core.files import read_bytes, unreadable
from pillion.core.language import tr
from pillion.core.text import encodable, with_lf

_PIECE = re.compile(
    r"(?P<any_folders>(?<![^/])(?:\*{2,}/)+)|(?P<everything>(?<![^/])\*{2,}$)|(?P<star>\*+)|(?P<one>\?)"
    r"|\[(?P<negated>[!^]?+)(?P<members>\]?+(?:\[:[a-z]+:\]|\\.|[^\]\\])*+)\]|(?P<broken>\[|\\$)|\\?(?P<literal>.)"
)
_MEMBER = re.compile(r"(\[:[a-z]+:\]|-)|\\?(.)")
_WILDCARDS = {"any_folders": "(?:.*/)?", "everything": ".*[^/]", "star": "[^/]*", "one": "[^/]"}
_MAX_MEMORY = 128 * 1024 * 1024


def _literal(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"


def _expression(pattern: str) -> str:
    """Matches the path of a file, or that of a folder with a slash after it. Raises ValueError for no pattern."""
    body = pattern.removesuffix("/")
    pieces = ["" if "/" in body else "(?:.*/)?"]
    if not body:
        raise ValueError(pattern)
    for piece in _PIECE.finditer(body.removeprefix("/")):
        if piece["broken"]:
            raise ValueError(pattern)
        if piece["members"]:
            members = _MEMBER.sub(lambda member: member[1] or _literal(member[2]), piece["members"])
            pieces.append(f"[^{members}/]" if piece["negated"] else f"[{members}]")
        else:
            pieces.append(_WILDCARDS.get(piece.lastgroup or "") or _literal(piece["literal"]))
    # A name is never empty, or `a/*` would match the folder `a/`.
    if pieces[-1] == _WILDCARDS["star"] and body.rstrip("*")[-1:] in ("", "/"):
        pieces[-1] = "[^/]+"
    return "".join(pieces) + ("/" if pattern.endswith("/") else "/?")


def _comparable(text: str) -> str:
    """macOS often spells the é of a name as two code points, and people type it as one."""
    # In an ASCII locale, Python gives a UTF-8 name as escaped bytes.
    with contextlib.suppress(UnicodeError):
        text = text.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", encodable(text))


class IgnorePatterns:
    def __init__(self, text: str, any_case: bool) -> None:
        import re2  # type: ignore[import-untyped]

        options = re2.Options()
        options.log_errors, options.dot_nl, options.max_mem = False, True, _MAX_MEMORY
        options.case_sensitive = not any_case
        self._set = re2.Set.FullMatchSet(options)
        self._excludes: list[bool] = []
        for line in with_lf(_comparable(text)).split("\n"):
            pattern = line.rstrip(" ")
            pattern += " " * (pattern.endswith("\\") and pattern != line)
            if not pattern.startswith("#"):
                # Git passes over a line that is no pattern.
                with contextlib.suppress(ValueError, re2.error):
                    self._set.Add(_expression(pattern.removeprefix("!")))
                    self._excludes.append(not pattern.startswith("!"))
        try:
            self._set.Compile()
        except re2.error:
            raise unreadable(tr("a list of paths to ignore"), tr("it has too many patterns")) from None

    def excludes(self, path: str) -> bool | None:
        """The last matching pattern's word, or None. A folder's path ends with a slash. Its parents aren't judged."""
        matches = self._set.Match(path if path.isascii() else _comparable(path))
        return self._excludes[max(matches)] if matches else None


@functools.lru_cache(512)
def ignore_patterns(text: str, any_case: bool = False) -> IgnorePatterns:
    return IgnorePatterns(text, any_case)


def read_loosely(path: str) -> str:
    """Git reads bytes, so a comment in another encoding takes nothing from the rest. Raises as `read_bytes` does."""
    text: str = webencodings.decode(read_bytes(Path(path)), "utf-8", errors="replace")[0]
    return text
