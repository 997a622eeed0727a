"""The text of the documents that the editor has open."""

import os
import time

from pillion.core.positions import LineBuffer
from pillion.core.workspace import path_of
from pillion.hosts.lsp.params import Document, DocumentEvent


def _key(uri: str) -> str:
    """Editors spell one file's URI in several ways."""
    path = path_of(uri)
    return os.path.normcase(os.path.realpath(path)) if path else uri


class Documents:
    def __init__(self) -> None:
        self._open: dict[str, Document] = {}
        self.saved_at: dict[str, int] = {}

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
        buffer: LineBuffer | None = None
        for change in event.content_changes:
            if change.range is None:
                document.text, buffer = change.text, None
            else:
                buffer = buffer or LineBuffer(document.text)
                start, end = change.range.start, change.range.end
                buffer.replace((start.line, start.character), (end.line, end.character), change.text)
        if buffer:
            document.text = buffer.text()

    def save(self, event: DocumentEvent) -> None:
        self.saved_at[_key(event.text_document.uri)] = time.time_ns()

    def close(self, event: DocumentEvent) -> None:
        self._open.pop(_key(event.text_document.uri), None)
