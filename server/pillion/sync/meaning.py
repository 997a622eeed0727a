"""Whether a merged text still says what each side meant. Edits that do not overlap can still disagree."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

_FENCE = re.compile(r" *(```|~~~)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?!#)")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*")
# A line that people use as a heading: all bold, in brackets, a tag, or ending in a colon.
_LABEL = re.compile(r"(\*\*|__).*\1[:：]?|[\[【<].*[\]】>]|(?![-*+] |\d+[.)] ).*[:：]")
# A rule that is moved often gets another number, bullet or indent on the way.
_MARKER = re.compile(r"^\s*(?:[-*+•]\s+|\d+[.)]\s+|\d+、\s*)?")
_LABEL_RANK, _TEXT_RANK, _CODE_RANK = 7, 8, 10**9


def keeps_meaning(base: Sequence[str], local: Sequence[str], remote: Sequence[str], merged: Sequence[str]) -> bool:
    """Each rule must stand as often as the side that changed it wants, and under the headings that it had there."""
    versions = [list(_placed_rules(lines)) for lines in (base, local, remote, merged)]
    texts = [Counter[Hashable](_MARKER.sub("", line).rstrip() for _, line in rules) for rules in versions]
    return _counts_agree(*texts) and _counts_agree(*map(Counter[Hashable], versions))


def _counts_agree(
    base: Counter[Hashable], local: Counter[Hashable], remote: Counter[Hashable], merged: Counter[Hashable]
) -> bool:
    for rule in {*base, *local, *remote, *merged}:
        changes = {local[rule], remote[rule]} - {base[rule]}
        if {merged[rule]} != (changes or {base[rule]}):
            return False
    return True


def _placed_rules(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each line with words, and a hash of all that it stands under: headings, outer list items and a code fence."""
    above, in_code = [(0, 0)], False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _FENCE.match(line):
            in_code = not in_code
        elif any(map(str.isalnum, line)):
            rank = _CODE_RANK if in_code else _rank(line, following)
            while above[-1][0] >= rank:
                above.pop()
            place = hash((above[-1][1], in_code))
            yield place, line
            above.append((rank, hash((place, line))))


def _rank(line: str, following: str) -> int:
    """A line governs those after it until one comes whose rank is no higher."""
    if heading := _HEADING.match(line):
        return len(heading[1])
    if _UNDERLINE.fullmatch(following):
        return 1 if "=" in following else 2
    indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
    return _LABEL_RANK if not indent and _LABEL.fullmatch(line.rstrip()) else _TEXT_RANK + indent
