"""What a model probably meant by a path or a text that is not there."""

import os
import time
import unicodedata
from pathlib import Path

from pillion.core.guard import Guard

_SECONDS = 1.5
_LEAST_LIKENESS = 60
_MOST_SHOWN_LINES = 40
_MOST_SHOWN_LENGTH = 4000
_COMPARED_LENGTH = 3000
_CANDIDATES = 30


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def nearest_path(guard: Guard, root: Path, missing: Path) -> Path | None:
    from rapidfuzz import fuzz, process

    wanted_name, wanted = _plain(missing.name), _plain(missing.relative_to(root).as_posix())
    best: tuple[float, Path | None] = (_LEAST_LIKENESS, None)
    deadline = time.monotonic() + _SECONDS
    # The folder that exists comes first. It may be an ignored one, and the walk from the root may run out of time.
    inside = next(filter(os.path.isdir, missing.parents))
    for start in dict.fromkeys((inside if inside.is_relative_to(root) else root, root)):
        for folder in guard.walk(root, start):
            names = folder.files + folder.folders + folder.links
            if found := process.extractOne(wanted_name, names, scorer=fuzz.ratio, processor=_plain):
                likeness = 0.65 * found[1] + 0.35 * fuzz.ratio(wanted, _plain(folder.inner + found[0]))
                if found[1] >= _LEAST_LIKENESS and likeness > best[0]:
                    best = likeness, Path(folder.path, found[0])
            if best[0] > 99.9 or time.monotonic() > deadline:
                return best[1]
    return best[1]


def nearest_text(text: str, wanted: str) -> str | None:
    """The lines most like `wanted`, after their numbers. Both texts have LF line ends."""
    from rapidfuzz import fuzz, process

    lines, asked = text.split("\n"), wanted.strip("\n").split("\n")[:_MOST_SHOWN_LINES]
    plain_lines, plain_wanted = [_plain(line[:_COMPARED_LENGTH]) for line in lines], _plain("".join(asked))
    # A part of one line is looked for inside lines, but not inside those that are far too short to hold it.
    if len(asked) == 1:
        plain_lines = [line if 2 * len(line) > len(plain_wanted) else "" for line in plain_lines]
    scorer = fuzz.partial_ratio if len(asked) == 1 and len(plain_wanted) <= 64 else fuzz.ratio
    starts = {
        max(place - offset, 0)
        for offset in sorted(range(len(asked)), key=lambda offset: -len(asked[offset].strip()))[:3]
        for _, _, place in process.extract(
            _plain(asked[offset][:_COMPARED_LENGTH]), plain_lines, scorer=scorer, limit=_CANDIDATES
        )
    }

    def likeness(start: int) -> float:
        there = "".join(plain_lines[start : start + len(asked)])
        return scorer(plain_wanted[:_COMPARED_LENGTH], there[:_COMPARED_LENGTH])

    start = max(sorted(starts), key=likeness)
    if not plain_wanted or likeness(start) < _LEAST_LIKENESS:
        return None
    first, last = max(start - 1, 0), min(start + len(asked) + 1, len(lines) - (not lines[-1]))
    return f"lines {first + 1}-{last}:\n" + "\n".join(lines[first:last])[:_MOST_SHOWN_LENGTH]
