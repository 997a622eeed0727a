"""A workspace file's text, on the disk and in the editor."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from pillion.core.client import Client
from pillion.core.errors import Unreadable
from pillion.core.files import MAX_SOURCE_BYTES, decode_source, read_bytes
from pillion.core.text import with_lf


class Current(NamedTuple):
    # None for a file that does not exist.
    text: str | None
    is_unsaved: bool


def saved_text(path: Path) -> str | None:
    try:
        return decode_source(read_bytes(path, MAX_SOURCE_BYTES), path)
    except FileNotFoundError:
        return None


def _current(path: Path, in_editor: str | None) -> Current:
    try:
        saved = saved_text(path)
    except Unreadable:
        # The editor may know an encoding that Pillion does not.
        if in_editor is None:
            raise
        return Current(in_editor, True)
    # An editor gives all lines one kind of end, so the disk's text is the truer one.
    if in_editor is None or (saved is not None and with_lf(saved) == with_lf(in_editor)):
        return Current(saved, False)
    return Current(in_editor, True)


async def current_text(client: Client, path: Path) -> Current:
    return await asyncio.to_thread(_current, path, await client.editor_text(path))
