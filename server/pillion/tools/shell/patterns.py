"""Entries such as `run_command(pytest *)` in `allow` and `deny`."""

import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from pillion.tools.shell.syntax import commands_in, lone_command

NAME = "run_command"
# Such as `-rf`. A longer word is more likely one option, as `-delete` is.
_LETTERS = re.compile(r"-[A-Za-z]{2,4}")
_MAX_OPTION_VALUES = 8


def command_patterns(entries: Iterable[str]) -> list[list[str]]:
    """The words of each entry that names a command. Raises ValueError for one that could never match."""
    patterns = []
    for entry in entries:
        name, bracket, rest = entry.partition("(")
        if bracket:
            if name != NAME or not rest.endswith(")") or not (words := shlex.split(rest[:-1])):
                raise ValueError(f"brackets are for a command, as in {NAME}(pytest *)")
            patterns.append(words)
    return patterns


def _matches(words: Sequence[str], pattern: Sequence[str]) -> bool:
    """Word by word. A lone `*` stands for any number of words, and a `*` at the end for all the rest."""
    ends = {0}
    for part in pattern:
        if part == "*":
            ends = set(range(min(ends), len(words) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(words) and _is_word(words[end], part, is_program=end == 0)}
        if not ends:
            return False
    return len(words) in ends or pattern[-1].endswith("*")


def _is_word(word: str, pattern: str, *, is_program: bool) -> bool:
    # Or `pytest*` would cover `pytest/../anything`.
    return fnmatchcase(word, pattern) and not (is_program and word.count("/") != pattern.count("/"))


def _options(words: Iterable[str]) -> set[str]:
    options = [word for word in words if word.startswith("-")]
    return {each for word in options for each in ([f"-{x}" for x in word[1:]] if _LETTERS.fullmatch(word) else [word])}


def _matches_with_options_anywhere(words: Sequence[str], pattern: Sequence[str]) -> bool:
    """As `git -C app push` does `git push *`, and `rm -f -r a` does `rm -rf *`."""
    given = _options(words)
    if not all(any(fnmatchcase(each, wanted) for each in given) for wanted in _options(pattern)):
        return False
    wanted = [pattern[0], *(word for word in pattern[1:] if not word.startswith("-"))] + (
        ["*"] if pattern[-1].endswith("*") else []
    )
    places = [place for place, word in enumerate(words) if place and not word.startswith("-")]
    for skipped, place in enumerate([*places[:_MAX_OPTION_VALUES], len(words)]):
        if _matches([words[0], *(words[each] for each in places[skipped:])], wanted):
            return True
        # Only a word after an option can be that option's value.
        if not words[place - 1].startswith("-"):
            break
    return False


def is_allowed(script: str, entries: Iterable[str]) -> bool:
    """Only a lone command can be."""
    patterns = command_patterns(entries)
    words = lone_command(script) if patterns else None
    return words is not None and any(_matches(words, pattern) for pattern in patterns)


def is_denied(script: str, entries: Iterable[str]) -> bool | None:
    """Whether any command in it is. None means that this cannot be told before it runs."""
    if not (patterns := command_patterns(entries)):
        return False
    commands = commands_in(script)
    bare = [[pattern[0].rpartition("/")[2], *pattern[1:]] for pattern in patterns]
    ways = (_matches, _matches_with_options_anywhere)
    if any(matches(words, pattern) for words in commands.found for pattern in bare for matches in ways):
        return True
    return False if commands.is_complete else None
