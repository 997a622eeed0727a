"""From the content blocks of a prompt to the text, files and images of `sendMessage`."""

import base64
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from pillion.core.errors import InvalidInput, Unreadable
from pillion.core.files import decode_text, unreadable
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import one_line
from pillion.core.workspace import path_of
from pillion.hosts.acp.params import LinkBlock, Resource, ResourceBlock, TextBlock
from pillion_protocol.base import Json
from pillion_protocol.chat import FileReference, SendMessageParams
from pillion_protocol.dialog import ImagePart

# Editors name a selection or a symbol as `file:///a.py?symbol=main#L3:9`.
_FILE_AND_PLACE = re.compile(r"(file:[^?#]*)(?:\?[^#]*)?(#.*)?", re.DOTALL)


def read_prompt(blocks: list[Json], warn: Callable[[str, str], None]) -> SendMessageParams:
    """A file leaves a mention where it stood, since the sentence around it may point at it. Call it on a thread."""
    words: list[str] = []
    files: list[FileReference] = []
    images: list[ImagePart] = []

    def say(text: str, gap: str) -> None:
        if text:
            words.append(gap + text if words and not (words[-1][-1].isspace() or text[0].isspace()) else text)

    after_text = False
    for block in blocks:
        match kind := block.get("type"):
            case "text":
                say(parse(TextBlock, block).text, "\n\n" if after_text else " ")
            case "image":
                images.append(parse(ImagePart, block))
            case "resource_link":
                uri, mention = _locate(link := parse(LinkBlock, block).uri)
                # A web page cannot be attached, and the model is told its address.
                if is_local := path_of(uri) is not None:
                    files.append(FileReference(uri=uri))
                say(mention if is_local else link, " ")
            case "resource":
                resource = parse(ResourceBlock, block).resource
                uri, mention = _locate(resource.uri)
                if resource.text is None and (resource.mime_type or "").startswith("image/"):
                    images.append(parse(ImagePart, {"mimeType": resource.mime_type, "data": resource.blob}))
                elif (text := _text_of(resource, warn)) is not None:
                    files.append(FileReference(uri=uri, text=text))
                say(mention, " ")
            case _:
                name = one_line(str(kind), 40)
                raise InvalidInput(
                    tr("Pillion takes text, images and files, and no content of type {name}.", name=name)
                )
        after_text = kind == "text"
    return SendMessageParams(text="".join(words), files=files or None, images=images or None)


def file_name(uri: str) -> str:
    return re.split(r"[/\\]", unquote(uri).rstrip("/"))[-1]


def _locate(uri: str) -> tuple[str, str]:
    """The URI of the whole file, which glob rules must match, and a short mention."""
    found = _FILE_AND_PLACE.fullmatch(uri)
    # Some clients do not escape a `#` in a file's name.
    if not found or os.path.lexists(path_of(uri) or ""):
        return uri, f"@{file_name(uri)}"
    return found[1], f"@{file_name(found[1])}{found[2] or ''}"


def _text_of(resource: Resource, warn: Callable[[str, str], None]) -> str | None:
    if resource.text is not None:
        return resource.text
    name = Path(file_name(resource.uri))
    try:
        return decode_text(_bytes_of(resource, name), name)
    except Unreadable as error:
        warn("fileLeftOut", tr("{error} It was left out.", error=error))
        return None


def _bytes_of(resource: Resource, name: Path) -> bytes:
    if resource.blob is None:
        raise unreadable(name, tr("no content came with it"))
    try:
        return base64.b64decode(resource.blob)
    except ValueError:
        raise unreadable(name, tr("its content is not base64")) from None
