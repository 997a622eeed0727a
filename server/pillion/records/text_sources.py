"""Reads the text files that can be imported: JSON Lines, a JSON array, and CSV as a spreadsheet saves it."""

import csv
import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.records import values
from pillion.records.cells import from_cell, split_tags
from pillion.records.days import in_order
from pillion.records.kinds import FIELDS, FILED_ON, Field
from pillion.records.spellings import TYPE_HEADINGS, choice_spelled, headings, plain, type_spelled
from pillion_protocol.base import Json
from pillion_protocol.records import DateOrder

# Room for a row whose texts are all at their limit, and escaped.
MAX_LINE_CHARACTERS = 20_000_000
_LINES_ABOVE_A_HEADER = 20


class SourceRow(NamedTuple):
    # Where it stands in its file, for messages: "line 7".
    place: str
    type: object
    row: Json


class Hints(NamedTuple):
    """What the user says about a file that does not say it itself."""

    type: str | None = None
    date_order: DateOrder | None = None


def at(place: str, cause: object) -> InvalidInput:
    return InvalidInput(tr("Nothing was imported. {place}: {cause}", place=place, cause=cause))


def _line(number: int) -> str:
    return tr("Line {number}", number=number)


def read_text_items(file: TextIO, hints: Hints) -> Iterator[SourceRow]:
    lines = (line.removeprefix("\ufeff") for line in iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""))
    head = list(itertools.islice(lines, _LINES_ABOVE_A_HEADER))
    start = "".join(head).lstrip()[:1]
    lines_again = itertools.chain(head, lines)
    if start == "[":
        return _from_array("".join(lines_again), hints)
    return _from_lines(lines_again, hints) if start in ("{", "") else _from_table(lines_again, head, hints)


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    if len(members := dict(pairs)) < len(pairs):
        raise InvalidInput(tr("a field is given twice."))
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _decoded(text: str, first_line: int) -> object:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = tr("it is not JSON ({fault}).", fault=f"{error.msg}, {error.colno}")
        raise at(_line(first_line + error.lineno - 1), cause) from None
    except (ValueError, RecursionError, InvalidInput) as error:
        raise at(_line(first_line), tr("it is not JSON ({fault}).", fault=str(error).rstrip(".。"))) from None


def _from_lines(lines: Iterator[str], hints: Hints) -> Iterator[SourceRow]:
    for number, line in enumerate(lines, 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise at(_line(number), tr("it is far too long."))
        if written := line.strip():
            yield _item(_line(number), _decoded(written, number), hints)


def _from_array(text: str, hints: Hints) -> Iterator[SourceRow]:
    for number, value in enumerate(values.items("JSON", _decoded(text, 1)), 1):
        yield _item(tr("Item {number}", number=number), value, hints)


def _from_table(lines: Iterator[str], head: list[str], hints: Hints) -> Iterator[SourceRow]:
    above, delimiter = _find_header(head)
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    rows = csv.reader(itertools.islice(lines, above, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    place = _line(above + 1)
    try:
        header = [name.strip() for name in next(rows)]
        while (place := _line(above + rows.line_num + 1)) and (cells := next(rows, None)) is not None:
            filled = [(name, cell) for name, cell in itertools.zip_longest(header, cells, fillvalue="") if cell.strip()]
            if not all(name for name, _ in filled):
                raise at(place, tr("a cell has no heading above it."))
            if len(dict(filled)) < len(filled):
                raise at(place, tr("a field is given twice."))
            # Joining two files repeats the header, and a table copied from a chat ends in a code fence.
            if cells != ["```"] and any(name != cell.strip() for name, cell in filled):
                yield _item(place, dict(filled), hints, is_cells=True)
    except csv.Error as error:
        raise at(place, tr("it is not CSV ({fault}).", fault=error)) from None


def _find_header(head: list[str]) -> tuple[int, str]:
    """The number of lines above the one that names the most fields, and what parts its cells."""
    known = {*TYPE_HEADINGS, *(name for type_name in FIELDS for name in headings(type_name))}
    named, above, delimiter = max(
        (
            (sum(plain(cell) in known for cell in line[:2000].split(delimiter)), above, delimiter)
            for above, line in enumerate(head)
            for delimiter in ",;\t|"
        ),
        key=lambda candidate: candidate[0],
    )
    if not named:
        raise at(_line(1), tr("it is neither JSON, nor CSV whose header names fields such as type and title."))
    return above, delimiter


def _item(place: str, value: object, hints: Hints, *, is_cells: bool = False) -> SourceRow:
    try:
        type_name, given = _typed(value, hints)
        row: Json = {}
        for name, written in given.items():
            field = FIELDS[type_name].get(name) or headings(type_name).get(plain(name))
            if field and field.name in row:
                raise InvalidInput(tr("a field is given twice."))
            if field and isinstance(written, str):
                written = _read(field, from_cell(field, written) if is_cells else written, hints)
            # An unknown name stays, and is refused with the list of fields.
            row[field.name if field else name] = written
    except InvalidInput as error:
        raise at(place, error) from None
    return SourceRow(place, type_name, row)


def _read(field: Field, text: str, hints: Hints) -> object:
    if field.shape == "choice":
        return choice_spelled(field, text)
    if field.shape == "tags":
        return split_tags(values.text(field.name, text, values.MAX_TAGS * values.MAX_TAG_LENGTH * 2))
    return in_order(text, hints.date_order) if hints.date_order and field.shape in ("day", "due", "instant") else text


def _typed(value: object, hints: Hints) -> tuple[str, Json]:
    """From `{"type": …, "row": {…}}`, or from a row that has its type among its fields."""
    if not isinstance(value, dict) or not isinstance(value.get("row", {}), dict):
        raise InvalidInput(tr("Each line must be {shape}.", shape='{"type": …, "row": {…}}'))
    written = next((value.pop(name) for name in list(value) if name.lower() in TYPE_HEADINGS), hints.type)
    if written is None:
        raise InvalidInput(tr("it has no type. Add one to each record, or name one type for the whole file (--type)."))
    type_name = values.choice("type", type_spelled(written) if isinstance(written, str) else written, tuple(FIELDS))
    if "row" not in value:
        return type_name, value
    # What get_personal_record gives can be imported as it is.
    values.check_names(value, ("row", "revision", FILED_ON))
    return type_name, value["row"] | ({FILED_ON: value[FILED_ON]} if FILED_ON in value else {})
