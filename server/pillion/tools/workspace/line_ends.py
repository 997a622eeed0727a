"""A model sees and writes LF alone. A file keeps the line ends that it has, even where it mixes them."""

import functools
import re

from pillion.core.diffs import Difference, differences

_LINE_END = r"\r\n|\r(?!\n)|(?<!\r)\n"


def _counts(text: str) -> dict[str, int]:
    pairs = text.count("\r\n")
    return {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}


def mixes_ends(text: str) -> bool:
    """An editor would change such a file's line ends, and those of one that has CR alone."""
    counts = _counts(text)
    return bool(counts["\r"] or (counts["\n"] and counts["\r\n"]))


def _usual_end(text: str) -> str:
    counts = _counts(text)
    # Beside line feeds, a lone CR is data, as in a script that draws a progress bar.
    return max(("\n", "\r\n") if "\n" in text else counts, key=counts.__getitem__)


def with_ends_of(old: str, new: str, usual: str | None = None) -> str:
    """`new`, with each line that it keeps or replaces ending as that line of `old` does."""
    usual, new = usual or _usual_end(old), new.replace("\r\n", "\n")
    if not mixes_ends(old + usual):
        return new.replace("\n", usual)
    old_parts, new_parts = (re.split(f"({_LINE_END})", text) for text in (old, new))
    old_lines, new_lines, old_ends = old_parts[::2], new_parts[::2], [*old_parts[1::2], usual]
    ends: list[str] = []
    kept = 0
    for each in [*differences(old_lines, new_lines), Difference(*[len(old_lines)] * 2, *[len(new_lines)] * 2)]:
        replaced, count = old_ends[each.old_start : each.old_end], each.new_end - each.new_start
        ends += old_ends[kept : each.old_start]
        # The last line's end is the one that parts the change from what follows, such as a CSV's next row.
        ends += [*(replaced[:-1] + [usual] * count)[: count - 1], (replaced or [usual])[-1]] if count else []
        kept = each.old_end
    new_parts[1::2] = [end if given == "\n" else given for given, end in zip(new_parts[1::2], ends, strict=False)]
    return "".join(new_parts)


def replace_keeping_ends(text: str, wanted: str, given: str) -> str:
    """`wanted` has LF line ends, and matches any."""
    usual = _usual_end(text)
    if not mixes_ends(text):
        return text.replace(wanted.replace("\n", usual), with_ends_of("", given, usual))
    pattern = f"(?:{_LINE_END})".join(map(re.escape, wanted.split("\n")))
    replacement = functools.cache(lambda found: with_ends_of(found, given, usual))
    return re.sub(pattern, lambda found: replacement(found[0]), text)
