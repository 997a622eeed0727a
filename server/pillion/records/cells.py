"""A value as a spreadsheet's cell, and back."""

import csv
import io
import re
import unicodedata

from pillion.records.kinds import Field

# What a spreadsheet would run as a formula, or turn into a number or a date that is no longer the text. Text that
# starts with the apostrophe of such a cell gets one more, so that reading takes off only what writing put on.
_NOT_TEXT = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@－＝＋＠]|(?:0\d+|\d{12,}|\d+[eE]\d+|\d+\.\d*0|\d+(?:[-/:]\d+)+)\s*$)")
_TYPED = ("day", "due", "instant", "rating")


def _quoted_tag(tag: str) -> str:
    return '"{}"'.format(tag.replace('"', '""')) if re.search('[,"\r\n]', tag) else tag


def as_text(value: object) -> str:
    return ", ".join(map(_quoted_tag, value)) if isinstance(value, list) else "" if value is None else str(value)


def split_tags(text: str) -> list[str]:
    """At commas, except inside quotation marks."""
    return [tag for line in csv.reader(io.StringIO(text, newline=""), skipinitialspace=True) for tag in line]


def to_cell(field: Field, value: object) -> str:
    text = as_text(value)
    return f"'{text}" if field.shape not in _TYPED and _NOT_TEXT.match(text) else text


def from_cell(field: Field, cell: str) -> str:
    if field.shape == "rating":
        # No rating has thousands, so a comma is a decimal one.
        return unicodedata.normalize("NFKC", cell).replace(",", ".")
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell, 1) else cell
