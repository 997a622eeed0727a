"""Cuts a record into the passages that the model reads. It was trained on a few sentences at a time."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from pillion.records.index import searched_text
from pillion.records.store import Record

# In UTF-8. A token has at least one byte, so a passage always fits the model's 512.
PASSAGE_BYTES = 480
MAX_PASSAGES = 64
_UP_TO_A_BREAK = re.compile(r".{60,}(?:[.!?;] |[。\n])|.{60,}[\s,]", re.DOTALL)


def cut(text: str) -> Iterator[str]:
    # The model's tokenizer does the same, which can make a text longer.
    rest = unicodedata.normalize("NFKC", text[: PASSAGE_BYTES * MAX_PASSAGES])
    while rest := rest.strip():
        passage = rest[:PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        if len(passage) < len(rest) and (whole := _UP_TO_A_BREAK.match(passage)):
            passage = whole[0]
        yield " ".join(passage.split())
        rest = rest[len(passage) :]


def passages(record: Record) -> list[str]:
    title, tags, body, labels = searched_text(record.kind, record.row)
    # A diary's summary is often the start of its text.
    parts = [labels, "" if title in body else title, body, tags]
    return list(itertools.islice(cut("\n".join(parts)), MAX_PASSAGES))
