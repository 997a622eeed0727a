"""Writes an export to a file. It replaces only an earlier export, unless it is told to."""

import csv
import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from pillion.core.errors import Conflict, InvalidInput
from pillion.core.files import write_atomic
from pillion.core.language import tr
from pillion.records.exporting import FORMATS, MARKDOWN_TITLE, Rows, all_rows
from pillion.records.file import Progress, is_part_of
from pillion.records.kinds import FIELDS, Kind
from pillion.records.store import RecordStore
from pillion.records.text_sources import MAX_LINE_CHARACTERS
from pillion_protocol.records import ExportFormat

FORMAT_NAMES: dict[str, ExportFormat] = {"jsonl": "jsonl", "md": "md", "markdown": "md", "csv": "csv"}
_NAMES = "|".join({name for fields in FIELDS.values() for name in fields})
_MARKDOWN_LINE = re.compile(rf"|## [A-Z][a-z ]+s|### .*|- (?:{_NAMES}): .*|(?:{_NAMES}):")


def export_file(
    store: RecordStore,
    target: Path,
    format_name: str | None,
    kinds: Sequence[Kind],
    progress: Progress,
    *,
    replace: bool,
) -> Counter[str]:
    """Gives the number of rows of each type. Without a format, the file's ending decides."""
    if any(is_part_of(database, target) for database in (store.options.path, store.options.home.state.path)):
        raise InvalidInput(tr("{target} is one of Pillion's databases.", target=target))
    if target.exists() and not target.is_file():
        raise InvalidInput(tr("{target} is not a file. Give a file's name, or -.", target=target))
    if target.exists() and not replace and not is_export(target):
        raise Conflict(tr("{target} exists, and is not an export of records. Choose another name.", target=target))
    counts: Counter[str] = Counter()

    def counted(rows: Rows) -> Rows:
        for type_name, row in rows:
            counts[type_name] += 1
            yield type_name, row

    write = FORMATS[FORMAT_NAMES.get(format_name or target.suffix[1:].lower(), "jsonl")]
    with store.reading():
        write_atomic(target, map(str.encode, write(counted(all_rows(store, kinds, progress)), kinds)))
    return counts


def is_export(path: Path) -> bool:
    """The whole file is read, since an export with somebody's notes added is no longer one."""
    checks: dict[str, Callable[[TextIO], bool]] = {"{": _is_json_lines, "\ufeff": _is_csv, "#": _is_markdown}
    try:
        with open(path, encoding="utf-8", newline="") as file:
            start = file.read(1)
            file.seek(0)
            return not start or checks[start](file)
    except (OSError, ValueError, LookupError, TypeError, RecursionError, csv.Error):
        return False


def _is_json_lines(file: TextIO) -> bool:
    return all(list(line["row"]) == list(FIELDS[line["type"]]) for line in map(json.loads, file))


def _is_csv(file: TextIO) -> bool:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    if not (header := file.readline()).startswith('\ufeff"type","id",'):
        return False
    rows = csv.DictReader(itertools.chain([header[1:]], file))
    is_ours = re.fullmatch(rf'\ufeff"type"(?:,"(?:{_NAMES}|filedOn)")+\r\n', header)
    return bool(is_ours) and all(row["type"] in FIELDS and row["createdAt"] for row in rows)


def _is_markdown(file: TextIO) -> bool:
    if file.readline() != MARKDOWN_TITLE:
        return False
    entries = 0
    for line in _outside_fences(file):
        if not _MARKDOWN_LINE.fullmatch(line):
            return False
        entries += line.startswith("### ") - line.startswith("- createdAt: ")
    return not entries


def _outside_fences(file: TextIO) -> Iterator[str]:
    fence = last = ""
    for line in (line.removesuffix("\n") for line in file):
        if fence:
            fence = "" if line == fence else fence
        elif line.startswith("```") and last.endswith(":"):
            fence = line
        else:
            last = line or last
            yield line
