"""Files and ranges that the editor attaches to a message."""

from pillion.core.catalogue import some_notices
from pillion.core.client import Client
from pillion.core.errors import Unreadable
from pillion.core.files import link_out_of_workspace, no_such_file, read_text, unreadable
from pillion.core.language import tr
from pillion.core.positions import offset_at
from pillion.core.text import encodable, fenced, is_text, one_line, with_lf
from pillion.core.turn import Notice
from pillion.core.workspace import Workspace, path_of
from pillion_protocol.chat import FileReference

MAX_ATTACHMENT_LENGTH = 200_000
MAX_TOTAL_LENGTH = 1_000_000
# A short range may be taken from a file far too long to send whole.
MAX_SOURCE_BYTES = 16 * 1024 * 1024


def attach(files: list[FileReference], workspace: Workspace, client: Client) -> tuple[list[str], list[Notice]]:
    """One block of text for each file. One that cannot be sent is left out with a warning."""
    blocks: dict[str, None] = {}
    room, left_out = MAX_TOTAL_LENGTH, []
    for file in files:
        try:
            block = _block(file, workspace, client, min(room, MAX_ATTACHMENT_LENGTH))
        except Unreadable as error:
            left_out.append(tr("{error} It was left out.", error=error))
            continue
        if block not in blocks:
            blocks[block] = None
            room -= len(block)
    return list(blocks), some_notices("fileLeftOut", left_out)


def _block(file: FileReference, workspace: Workspace, client: Client, limit: int) -> str:
    path = path_of(file.uri)
    text, lines = _whole_text(file, workspace, client), ""
    if file.range:
        first, last = sorted((file.range.start, file.range.end), key=lambda at: (at.line, at.character))
        # A selection of whole lines ends at the start of the next one.
        last_line = last.line if last.character or last.line == first.line else last.line - 1
        if first != last:
            last_line = min(last_line, text.count("\n"))
            if first.line > last_line:
                raise unreadable(path or file.uri, tr("the range is past its end"))
            text = text[offset_at(text, first.line, first.character) : offset_at(text, last.line, last.character)]
            lines = f", lines {first.line + 1}-{last_line + 1}"
    if len(text) > limit:
        cause = tr("it has over {limit:,} characters; attach a range", limit=max(limit, 0))
        raise unreadable(path or file.uri, cause)
    name = encodable(str(path or file.uri))
    if path and (root := workspace.root_of(path)):
        name = workspace.label(root, path.resolve().relative_to(root).as_posix())
    return f"Attached file {one_line(name, 300)}{lines}:\n{fenced(text)}"


def _whole_text(file: FileReference, workspace: Workspace, client: Client) -> str:
    path = path_of(file.uri)
    text = file.text if file.text is not None else client.unsaved_text(file.uri)
    if text is not None:
        if not is_text(text):
            raise unreadable(path or file.uri, tr("it is binary"))
        return with_lf(text)
    if path is None:
        raise unreadable(file.uri, tr("it is not a local file, and no text came with it"))
    if workspace.root_of(path) is None and any(map(workspace.root_of, path.parents)):
        raise link_out_of_workspace(path)
    try:
        return read_text(path, MAX_SOURCE_BYTES)
    except FileNotFoundError:
        raise no_such_file(path) from None
