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
_SHORTEST_PARAGRAPH_BYTES = 160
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


def _paragraphs(text: str) -> Iterator[str]:
    """In a long text a new line is often a new subject, which would be lost among its neighbours."""
    if len(text.encode()) <= PASSAGE_BYTES:
        yield text
        return
    paragraph = ""
    for line in text.splitlines(keepends=True):
        if len((paragraph := paragraph + line).encode()) >= _SHORTEST_PARAGRAPH_BYTES:
            yield paragraph
            paragraph = ""
    yield paragraph


def passages(record: Record) -> list[str]:
    title, tags, body, labels = searched_text(record.kind, record.row)
    # A diary's summary is often the start of its text.
    text = "\n".join([labels, "" if body.startswith(title) else title, tags, body])
    return list(itertools.islice(itertools.chain.from_iterable(map(cut, _paragraphs(text))), MAX_PASSAGES))
