"""Another assistant's instruction file, read and written so that its bytes survive."""

import codecs
import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.file_cache import read_or_explain
from pillion.core.files import (
    MAX_TEXT_BYTES,
    dangling_link,
    overwrite,
    read_bytes,
    unreadable,
    write_atomic,
    write_failed,
)
from pillion.core.jsonc import parse_object
from pillion.core.language import tr
from pillion.rules.assistants import Assistant
from pillion.rules.links.block import Block, find_blocks

# Room for the person's text beside the longest personal rules.
_MAX_BYTES = 4 * MAX_TEXT_BYTES
_SAVE_SECONDS = 0.25
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Target:
    path: Path
    # None when there is no file. A byte order mark, line ends and bytes of other encodings are all in it.
    text: str | None
    blocks: list[Block]
    encoding: str = "utf-8"

    @staticmethod
    def read(path: Path) -> "Target":
        try:
            data = read_bytes(path, _MAX_BYTES)
            # An editor may be between emptying the file and writing it, and its text would be lost.
            if not data and time.time() - path.stat().st_mtime < _SAVE_SECONDS:
                time.sleep(_SAVE_SECONDS)
                data = read_bytes(path, _MAX_BYTES)
        except FileNotFoundError:
            if path.is_symlink():
                raise dangling_link(path) from None
            return Target(path, None, [])
        encoding = _WIDE.get(data[:2], "utf-8")
        try:
            text = data.decode(encoding, "surrogateescape")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise unreadable(path, tr("it is binary, not UTF-8 text"))
        blocks, is_whole = find_blocks(text)
        if not is_whole:
            cause = tr("a pillion:begin or pillion:end line has lost its partner; delete what is left of that block")
            raise unreadable(path, cause)
        return Target(path, text, blocks, encoding)

    def replace(self, text: str | None) -> None:
        """None removes the file."""
        if text is not None:
            write = write_atomic if self.text is None else overwrite
            return write(self.path, text.encode(self.encoding, "surrogateescape"))
        try:
            return self.path.unlink(missing_ok=True)
        except OSError as error:
            raise write_failed(self.path, error) from None


def text_at(path: Path | str) -> str:
    """Empty for a file that is missing or cannot be read."""
    text = read_or_explain(str(path), _MAX_BYTES)
    return "" if isinstance(text, Unreadable) else text


def instruction_file(assistant: Assistant, folder: Path) -> Path:
    if assistant.renamable and (names := _configured_names(folder)) and assistant.files[0] not in names:
        return folder / names[0]
    paths = [folder / name for name in assistant.files]
    return next(filter(os.path.lexists, paths), paths[0])


def _configured_names(folder: Path) -> list[str]:
    if "fileName" not in (text := text_at(path := folder / "settings.json")):
        return []
    with contextlib.suppress(Unreadable, LookupError, TypeError):
        value = parse_object(text, path)["context"]["fileName"]
        names = [name.strip() for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]
        return [name for name in names if name and name.isprintable()]
    return []
