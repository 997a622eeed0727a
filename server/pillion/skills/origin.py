"""Where an imported skill came from, kept in a hidden file in its folder."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pillion.core.errors import Unreadable
from pillion.core.files import read_text, write_atomic

_FILE = ".pillion-source.json"
NEVER_COPIED = {".git", "node_modules", "__pycache__", ".venv", ".DS_Store", _FILE}


class Origin(NamedTuple):
    source: str
    commit: str | None = None
    # Its folder or manifest, from the top of the source.
    place: str | None = None
    # Of its files as they were imported.
    digest: str | None = None
    # When it was first imported. The earlier of two imports keeps a command that both have.
    since: str = ""
    # An update made it `always`, and the user has not agreed to that.
    always_withheld: bool = False

    def write(self, folder: Path) -> None:
        write_atomic(folder / _FILE, json.dumps(self._asdict()).encode())


def origin_of(folder: Path) -> Origin | None:
    try:
        written = json.loads(read_text(folder / _FILE))
        texts = {key: str(written[key]) for key in Origin._fields[1:-1] if written.get(key)}
        return Origin(str(written["source"]), **texts, always_withheld=bool(written.get("always_withheld")))
    except (FileNotFoundError, Unreadable, ValueError, KeyError, AttributeError):
        return None


def _files(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - NEVER_COPIED)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(set(names) - NEVER_COPIED)))


def digest_of(folder: Path) -> str:
    whole = hashlib.sha256()
    for path in _files(folder):
        with path.open("rb") as file:
            whole.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0")
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def was_edited(folder: Path, origin: Origin) -> bool:
    """An origin without a digest was written after all the files."""
    if origin.digest:
        return digest_of(folder) != origin.digest
    imported_at = (folder / _FILE).stat().st_mtime_ns
    return any(path.stat().st_mtime_ns > imported_at for path in _files(folder))
