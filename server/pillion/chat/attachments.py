"""Files, folders and ranges that the editor attaches to a message, and the file that it has open."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from pillion.core.catalogue import some_notices
from pillion.core.client import Client
from pillion.core.errors import Unreadable
from pillion.core.files import (
    MAX_SOURCE_BYTES,
    decode_source,
    link_out_of_workspace,
    no_such_file,
    read_bytes,
    unreadable,
)
from pillion.core.guard import Guard, redact
from pillion.core.language import tr
from pillion.core.positions import offset_at
from pillion.core.text import encodable, fenced, is_text, one_line, with_lf
from pillion.core.turn import Notice
from pillion.core.walk import folder_path
from pillion.core.workspace import Workspace, path_of
from pillion_protocol.chat import ContextItem, FileReference, Position

MAX_ATTACHMENT_LENGTH = 200_000
MAX_TOTAL_LENGTH = 1_000_000
MAX_FOLDER_ENTRIES = 300
# A folder's files go with it only if they all fit. Otherwise the model reads those that it needs.
MAX_FOLDER_LENGTH = 30_000
OPEN_FILE = "Open file"


def attach(files: list[FileReference], workspace: Workspace, client: Client) -> tuple[list[str], list[Notice]]:
    """One block of text for each file or folder. One that cannot be sent is left out with a warning."""
    attaching, blocks = _Attaching(workspace, client, Guard.of(workspace.home, workspace.roots)), dict[str, None]()
    room, left_out = MAX_TOTAL_LENGTH, []
    for file in files:
        try:
            block = attaching.block(file, min(room, MAX_ATTACHMENT_LENGTH))
        except Unreadable as error:
            left_out.append(tr("{error} It was left out.", error=error))
            continue
        if block not in blocks:
            blocks[block] = None
            room -= len(block)
    hidden = [tr("What looks like a key or a password in {name} was not sent.", name=n) for n in attaching.redacted]
    return list(blocks), [*some_notices("fileLeftOut", left_out), *some_notices("secretHidden", hidden)]


def open_file(uri: str, position: Position | None, workspace: Workspace) -> ContextItem | None:
    """Its name and the cursor's place, and none of its text."""
    objection = Guard.of(workspace.home, workspace.roots).judge(_judged_path(uri))
    if objection and objection.kind == "excluded":
        return None
    cursor = f", cursor at line {position.line + 1}, column {position.character + 1}" if position else ""
    return ContextItem(title=OPEN_FILE, text=_name(uri, workspace) + cursor)


def _judged_path(uri: str) -> Path:
    """Text that has no file here, such as a dropped file's or an old version's, is judged by the path in its URI."""
    return path_of(uri) or Path(
        os.path.abspath(os.sep), unquote(uri.partition(":")[2].partition("?")[0]).replace("\0", "")
    )


def _name(uri: str, workspace: Workspace) -> str:
    path = path_of(uri)
    name = str(path or (unquote(uri.removeprefix("dropped:")) if uri.startswith("dropped:") else uri))
    if path and (root := workspace.root_of(path)):
        name = workspace.label(root, Path(os.path.realpath(path)).relative_to(root).as_posix())
    return one_line(encodable(name), 300)


@dataclass(frozen=True)
class _Attaching:
    workspace: Workspace
    client: Client
    guard: Guard
    # The names of the files whose secrets were hidden.
    redacted: dict[str, None] = field(default_factory=dict)

    def block(self, file: FileReference, limit: int) -> str:
        path, name = path_of(file.uri), _name(file.uri, self.workspace)
        if objection := self.guard.judge(_judged_path(file.uri)):
            raise objection.error(path or name)
        if path and file.text is None:
            if self.workspace.root_of(path) is None and any(map(self.workspace.root_of, path.parents)):
                raise link_out_of_workspace(path)
            if os.path.isdir(path):
                return self._folder(Path(os.path.realpath(path)), name, limit)
        text = self._whole_text(file)
        start, end, lines = _selected(file, text)
        if end - start > limit:
            cause = tr("it has over {limit:,} characters; attach a range", limit=max(limit, 0))
            raise unreadable(path or name, cause)
        if (sent := redact(text, start, end)) != text[start:end]:
            self.redacted[name] = None
        return f"Attached file {name}{lines}:\n{fenced(sent)}"

    def _whole_text(self, file: FileReference) -> str:
        path = path_of(file.uri)
        text = file.text if file.text is not None else self.client.unsaved_text(file.uri)
        if text is not None:
            if not is_text(text):
                raise unreadable(path or file.uri, tr("it is binary"))
            return with_lf(text.removeprefix("\ufeff"))
        if path is None:
            raise unreadable(file.uri, tr("it is not a local file, and no text came with it"))
        try:
            # A short range may be taken from a file far too long to send whole.
            return with_lf(decode_source(read_bytes(path, MAX_SOURCE_BYTES), path))
        except FileNotFoundError:
            raise no_such_file(path) from None

    def _entries(self, path: Path) -> Iterator[str]:
        for folder in self.guard.walk(self.workspace.root_of_real(path) or path, path):
            yield from (folder.path + name for name in (*folder.files, *(f"{name}/" for name in folder.folders)))

    def _folder(self, path: Path, name: str, limit: int) -> str:
        entries = list(islice(self._entries(path), MAX_FOLDER_ENTRIES + 1))
        listing = "\n".join(sorted(each[len(folder_path(path)) :] for each in entries[:MAX_FOLDER_ENTRIES]))
        if len(listing) > limit:
            raise unreadable(path, tr("the message has no room left for it"))
        is_whole = len(entries) <= MAX_FOLDER_ENTRIES
        contents = self._contents(entries, min(limit - len(listing), MAX_FOLDER_LENGTH)) if is_whole else []
        cut = "" if is_whole else f" (the first {MAX_FOLDER_ENTRIES} entries)"
        note = "" if contents else ", without its files' text"
        return "\n\n".join([f"Attached folder {name}{cut}{note}:\n{fenced(encodable(listing))}", *contents])

    def _contents(self, entries: list[str], room: int) -> list[str]:
        inner, blocks = replace(self, redacted={}), []
        for path in entries:
            # What is binary or secret stays a name in the list.
            with contextlib.suppress(Unreadable):
                if not path.endswith("/"):
                    blocks.append(inner.block(FileReference(uri=Path(path).as_uri()), MAX_SOURCE_BYTES))
                    if (room := room - len(blocks[-1])) < 0:
                        return []
        self.redacted.update(inner.redacted)
        return blocks


def _selected(file: FileReference, text: str) -> tuple[int, int, str]:
    """Where the attached part starts and ends, and its lines in words."""
    if not file.range or file.range.start == file.range.end:
        return 0, len(text), ""
    first, last = sorted((file.range.start, file.range.end), key=lambda at: (at.line, at.character))
    # A selection of whole lines ends at the start of the next one.
    last_line = min(last.line if last.character or last.line == first.line else last.line - 1, text.count("\n"))
    if first.line > last_line:
        raise unreadable(path_of(file.uri) or file.uri, tr("the range is past its end"))
    start, end = (offset_at(text, at.line, at.character) for at in (first, last))
    return start, end, f", lines {first.line + 1}-{last_line + 1}"
