"""How two texts differ: as a unified diff to read, and as hunks for an editor's diff view."""

import difflib
from pathlib import Path

from pillion.core.text import encodable, lines_with_ends
from pillion_protocol.changes import ChangeKind, FileChange, Hunk

_NO_FINAL_NEWLINE = "\n\\ No newline at end of file\n"


def _line_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _compare(old: str, new: str, old_name: str, new_name: str) -> tuple[str, list[Hunk]]:
    before, after = lines_with_ends(old), lines_with_ends(new)
    lines, hunks = [f"--- {old_name}\n", f"+++ {new_name}\n"], []
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        old_text, new_text = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        hunks.append(Hunk(old_start=old_start + 1, old_text=old_text, new_start=new_start + 1, new_text=new_text))
        lines.append(f"@@ -{_line_range(old_start, old_end)} +{_line_range(new_start, new_end)} @@\n")
        for tag, old_from, old_to, new_from, new_to in group:
            lines += (f"{' ' if tag == 'equal' else '-'}{line}" for line in before[old_from:old_to])
            lines += (f"+{line}" for line in after[new_from:new_to] if tag != "equal")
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
