"""Three-way merge of rules. Each line is a rule, so edits to neighbouring lines merge too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pillion.sync.meaning import keeps_meaning
from pillion_protocol.sync import SyncedScope

# At worst, comparing lines takes quadratic time, so longer texts are left to the user.
MAX_MERGED_LINES = 3000


class _Edit(NamedTuple):
    """Puts `lines` in place of base[start:stop]."""

    start: int
    stop: int
    lines: tuple[str, ...]


def merge_scope(base: SyncedScope, local: SyncedScope, remote: SyncedScope) -> SyncedScope | None:
    """None for a conflict, which only the text can have."""
    if (content := merge_text(base.content, local.content, remote.content)) is None:
        return None
    # Unchecked, since the caller compares its length with the limit.
    return SyncedScope.model_construct(
        content=content,
        enabled=merge_switch(base.enabled, local.enabled, remote.enabled),
        globs=_merge_list(base.globs, local.globs, remote.globs),
        includes=_merge_list(base.includes, local.includes, remote.includes),
    )


def _merge_list(base: list[str] | None, local: list[str] | None, remote: list[str] | None) -> list[str] | None:
    """Where both changed it, each side's additions and removals count."""
    if base in (local, remote) or local == remote:
        return remote if local == base else local
    removed = {*(base or ())} - ({*(local or ())} & {*(remote or ())})
    return [each for each in dict.fromkeys([*(remote or ()), *(local or ())]) if each not in removed]


def merge_switch(base: bool, local: bool, remote: bool) -> bool:
    return remote if local == base else local


def merge_text(base: str, local: str, remote: str) -> str | None:
    """None when both sides changed one line, each wrote its text from nothing, or the result is in doubt."""
    if local in (remote, base):
        return remote
    if remote == base:
        return local
    if not base.strip():
        return remote if not local.strip() else local if not remote.strip() else None
    texts = (base, local, remote)
    versions = [text.removesuffix("\n").split("\n") if text else [] for text in texts]
    if max(map(len, versions)) > MAX_MERGED_LINES or (merged := _merge_lines(*versions)) is None:
        return None
    if not keeps_meaning(versions[0], versions[1], versions[2], merged):
        return None
    ends_line = merge_switch(*(text.endswith("\n") for text in texts))
    return "\n".join(merged) + ("\n" if ends_line and merged else "")


def _edits(base: Sequence[str], changed: Sequence[str]) -> Iterator[_Edit]:
    from rapidfuzz.distance import Indel

    # As numbers, since it would compare the lines' hashes.
    numbers = {line: number for number, line in enumerate({*base, *changed})}
    blocks = Indel.editops([numbers[line] for line in base], [numbers[line] for line in changed]).as_matching_blocks()
    start = first = 0
    for block in blocks:
        lines = tuple(changed[first : block.b])
        if block.a - start == len(lines):
            yield from (_Edit(place, place + 1, (line,)) for place, line in enumerate(lines, start))
        else:
            yield _Edit(start, block.a, lines)
        start, first = block.a + block.size, block.b + block.size


def _merge_lines(base: Sequence[str], local: Sequence[str], remote: Sequence[str]) -> list[str] | None:
    ours, theirs = set(_edits(base, local)), set(_edits(base, remote))
    merged: list[str] = []
    previous = _Edit(0, 0, ())
    # Lines that both sides add in one place are all kept, the backend's first.
    for edit in sorted(ours | theirs, key=lambda edit: (edit.start, edit.stop, edit in ours)):
        if edit.start < previous.stop:
            return None
        same_author = {previous, edit} <= ours or {previous, edit} <= theirs
        if edit.start == previous.stop and not same_author and _share_a_line(previous, edit):
            return None
        merged += [*base[previous.stop : edit.start], *edit.lines]
        previous = edit
    return [*merged, *base[previous.stop :]]


def _share_a_line(one: _Edit, other: _Edit) -> bool:
    """Then they are two versions of one change, and keeping both would say it twice."""
    return any(line.strip() for line in {*one.lines} & {*other.lines})
