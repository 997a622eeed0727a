"""Writes the records out as JSON Lines, which can be imported again, or as Markdown or CSV for people."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from pillion.core.text import fenced, with_lf
from pillion.records import links
from pillion.records.cells import as_text, to_cell
from pillion.records.file import Progress
from pillion.records.kinds import FIELDS, FILED_ON, KINDS, LINK_FIELDS, RELATION, Kind
from pillion.records.store import RecordStore
from pillion_protocol.base import Json

Rows = Iterable[tuple[str, Json]]

MARKDOWN_TITLE = "# Personal records\n"
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])")


def all_rows(store: RecordStore, kinds: Sequence[Kind], progress: Progress) -> Iterator[tuple[str, Json]]:
    """Type by type, oldest first, and then the links between them. Call it inside `store.reading()`."""
    total = sum(store.value(f"SELECT count(*) FROM {kind.table}") for kind in kinds)
    records = itertools.chain.from_iterable(store.select(kind, "ORDER BY r.key") for kind in kinds)
    for done, record in enumerate(records, 1):
        yield record.kind.name, record.row if record.kind.dated else {**record.row, FILED_ON: record.day}
        if not done % 500:
            progress(done / total)
    names = {kind.name for kind in kinds}
    yield from ((RELATION, link) for link in links.select(store) if {link["fromType"], link["toType"]} <= names)


def _json_lines(rows: Rows, kinds: Sequence[Kind]) -> Iterator[str]:
    for type_name, row in rows:
        filed = {FILED_ON: row.pop(FILED_ON)} if FILED_ON in row else {}
        line = json.dumps({"type": type_name, "row": row, **filed}, ensure_ascii=False)
        # Some readers take these for line ends.
        yield line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def _csv(rows: Rows, kinds: Sequence[Kind]) -> Iterator[str]:
    names = dict.fromkeys(name for fields in (*(kind.fields for kind in kinds), LINK_FIELDS) for name in fields)
    buffer = io.StringIO()
    # Every cell is quoted, since a spreadsheet may also split at semicolons or tabs.
    writer = csv.DictWriter(buffer, ["type", *names, FILED_ON], quoting=csv.QUOTE_ALL)
    writer.writeheader()
    # Excel reads a file as UTF-8 only if it starts with a byte order mark.
    yield f"\ufeff{buffer.getvalue()}"
    for type_name, row in rows:
        buffer.seek(0)
        buffer.truncate()
        cells = {name: to_cell(field, row[name]) for name, field in FIELDS[type_name].items()}
        writer.writerow({"type": type_name, FILED_ON: row.get(FILED_ON), **cells})
        yield buffer.getvalue()


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _markdown(rows: Rows, kinds: Sequence[Kind]) -> Iterator[str]:
    yield MARKDOWN_TITLE
    for type_name, group in itertools.groupby(rows, key=lambda typed: typed[0]):
        yield f"\n## {type_name.replace('_', ' ').capitalize()}s\n"
        title = "relationType" if type_name == RELATION else KINDS[type_name].title.name
        for _, row in group:
            texts = {name: with_lf(as_text(value)) for name, value in row.items() if name not in (title, FILED_ON)}
            yield f"\n### {_inline(row[title])}\n\n"
            yield from (f"- {name}: {_inline(text)}\n" for name, text in texts.items() if text and "\n" not in text)
            yield from (f"\n{name}:\n\n{fenced(text)}\n" for name, text in texts.items() if "\n" in text)


FORMATS: dict[str, Callable[[Rows, Sequence[Kind]], Iterator[str]]] = {
    "jsonl": _json_lines,
    "md": _markdown,
    "csv": _csv,
}
