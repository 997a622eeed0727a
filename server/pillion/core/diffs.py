"""How two texts differ: as a unified diff to read, and as hunks for an editor's diff view."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pillion.core.text import encodable, lines_with_ends
from pillion_protocol.changes import ChangeKind, FileChange, Hunk

_NO_FINAL_NEWLINE = "\n\\ No newline at end of file\n"
_CONTEXT = 3
# The shortest diff takes a bit of memory for each pair of lines.
_MOST_PAIRS_FOR_SHORTEST = 4 * 10**8
# About a second's work. Past it, all between the first change and the last is shown as replaced.
_MOST_PAIRS = 2 * 10**10


class Difference(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _same_places(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    yield from ((place, place) for place in range(head))
    if 0 < (pairs := len(before) * len(after)) <= _MOST_PAIRS:
        from rapidfuzz.distance import Indel, Levenshtein

        align = Indel.editops if pairs <= _MOST_PAIRS_FOR_SHORTEST else Levenshtein.editops
        for block in align(before, after).as_matching_blocks():
            yield from ((head + block.a + step, head + block.b + step) for step in range(block.size))
    yield from ((len(old) - left, len(new) - left) for left in range(tail, 0, -1))


def differences(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    # A line that only one side has can match nothing. Without those, little is left of most changes.
    numbers = {line: number for number, line in enumerate(set(old).intersection(new))}
    in_old, in_new = ([place for place, line in enumerate(lines) if line in numbers] for lines in (old, new))
    same = _same_places([numbers[old[place]] for place in in_old], [numbers[new[place]] for place in in_new])
    found, old_next, new_next = [], 0, 0
    for old_place, new_place in [*((in_old[a], in_new[b]) for a, b in same), (len(old), len(new))]:
        if old_place > old_next or new_place > new_next:
            found.append(Difference(old_next, old_place, new_next, new_place))
        old_next, new_next = old_place + 1, new_place + 1
    return found


def _grouped(found: list[Difference]) -> list[list[Difference]]:
    groups: list[list[Difference]] = []
    for each in found:
        if groups and each.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def _line_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _compare(old: str, new: str, old_name: str, new_name: str) -> tuple[str, list[Hunk]]:
    before, after = lines_with_ends(old), lines_with_ends(new)
    lines, hunks = [f"--- {old_name}\n", f"+++ {new_name}\n"], []
    for group in _grouped(differences(before, after)):
        above, below = min(_CONTEXT, group[0].old_start), min(_CONTEXT, len(before) - group[-1].old_end)
        old_start, old_end = group[0].old_start - above, group[-1].old_end + below
        new_start, new_end = group[0].new_start - above, group[-1].new_end + below
        old_text, new_text = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        hunks.append(Hunk(old_start=old_start + 1, old_text=old_text, new_start=new_start + 1, new_text=new_text))
        lines.append(f"@@ -{_line_range(old_start, old_end)} +{_line_range(new_start, new_end)} @@\n")
        shown = old_start
        for each in group:
            lines += (f" {line}" for line in before[shown : each.old_start])
            lines += (f"-{line}" for line in before[each.old_start : each.old_end])
            lines += (f"+{line}" for line in after[each.new_start : each.new_end])
            shown = each.old_end
        lines += (f" {line}" for line in before[shown:old_end])
    diff = "".join(line if line.endswith("\n") else line + _NO_FINAL_NEWLINE for line in lines)
    return diff if hunks else "", hunks


def unified_diff(old: str, new: str, old_name: str, new_name: str) -> str:
    return _compare(old, new, old_name, new_name)[0]


def file_change(path: Path, label: str, old: str | None, new: str | None) -> FileChange:
    """None is the text of a file that does not exist."""
    kind: ChangeKind = "added" if old is None else "deleted" if new is None else "modified"
    names = ("/dev/null" if old is None else f"a/{label}", "/dev/null" if new is None else f"b/{label}")
    diff, hunks = _compare(old or "", new or "", *map(encodable, names))
    return FileChange(path=encodable(str(path)), kind=kind, diff=diff, hunks=hunks)
