"""The text of the documents that the editor has open."""

import os

from pillion.core.positions import offset_at
from pillion.core.workspace import path_of
from pillion.hosts.lsp.params import Document, DocumentEvent


def _key(uri: str) -> str:
    """Editors spell one file's URI in several ways."""
    path = path_of(uri)
    return os.path.normcase(os.path.realpath(path)) if path else uri


class Documents:
    def __init__(self) -> None:
        self._open: dict[str, Document] = {}

    def get(self, uri: str) -> Document | None:
        return self._open.get(_key(uri))

    def all(self) -> list[Document]:
        return list(self._open.values())

    def open(self, event: DocumentEvent) -> None:
        self._open[_key(event.text_document.uri)] = event.text_document

    def change(self, event: DocumentEvent) -> None:
        if (document := self.get(event.text_document.uri)) is None:
            return
        document.version = event.text_document.version
        for change in event.content_changes:
            if change.range is None:
                document.text = change.text
            else:
                start, end = (
                    offset_at(document.text, at.line, at.character) for at in (change.range.start, change.range.end)
                )
                document.text = document.text[:start] + change.text + document.text[end:]

    def close(self, event: DocumentEvent) -> None:
        self._open.pop(_key(event.text_document.uri), None)
