"""Records as the lines of a table."""

import sys
from collections.abc import Sequence

from pillion.cli.terminal import print_table, warn
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion_protocol.records import Marked, RecordView

_WIDTH = 60
_DETAILS = ("category", "action", "rating", "status", "priority", "domain")


def _marked(parts: Sequence[Marked]) -> str:
    return "".join(f"[{part.text}]" if part.matched else part.text for part in parts)


def _details(record: RecordView) -> str:
    row = record.row
    details = [str(row[name]) for name in _DETAILS if row.get(name) not in (None, "")]
    if when := row.get("dueAt", "") and row["dueAt"].replace("T", " "):
        details.append(tr("overdue since {when}", when=when) if record.overdue else tr("due {when}", when=when))
    return " ".join([*details, *(f"#{tag}" for tag in row.get("tags", ()))])


def _cells(record: RecordView) -> list[str]:
    passage = _marked(record.excerpt) if any(part.matched for part in record.excerpt) else ""
    texts = (_marked(record.heading), _details(record), passage)
    return [record.day, record.type, record.id, *(one_line(text, _WIDTH) for text in texts)]


def print_records(records: Sequence[RecordView]) -> None:
    """The words that a search matched stand in square brackets."""
    if not records:
        warn(tr("No records found."))
        return
    lines = list(map(_cells, records))
    passage = tr("Passage") if any(line[-1] for line in lines) else ""
    print_table((tr("Day"), tr("Type"), "ID", tr("Title"), tr("Details"), passage), lines)
    # A remark on standard error comes after it.
    sys.stdout.flush()
