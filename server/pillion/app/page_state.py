"""The page's appearance and drafts. A browser would keep them by port, and the port changes with each run."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from pillion.core.errors import TooLarge, Unreadable
from pillion.core.files import read_bytes, write_atomic, write_failed
from pillion.core.home import Home
from pillion.core.language import tr
from pillion_protocol.page_state import Appearance, Draft

LARGEST_DRAFT_BYTES = 16_000_000


def _appearance_path(home: Home) -> Path:
    return home.path / "page" / "appearance.json"


def read_appearance(home: Home) -> Appearance:
    try:
        return Appearance.model_validate_json(read_bytes(_appearance_path(home)), extra="ignore")
    except (FileNotFoundError, Unreadable, ValidationError):
        return Appearance()


def change_appearance(home: Home, changes: Appearance) -> Appearance:
    with home.lock("appearance"):
        changed = read_appearance(home).to_wire() | changes.to_wire()
        write_atomic(_appearance_path(home), json.dumps(changed).encode())
    return Appearance.model_validate(changed)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


class Drafts:
    """One workspace's drafts. Each version is a file, so windows that write under one key lose nothing."""

    def __init__(self, home: Home, folders: Sequence[Path]) -> None:
        self._folder = home.path / "page" / "drafts" / _digest(list(map(str, folders[:1])))

    def newest(self) -> list[Draft]:
        found = []
        for path in self._folder.glob("*.json"):
            # Another window may just have replaced it.
            with contextlib.suppress(OSError, Unreadable, ValueError):
                draft = Draft.model_validate(json.loads(read_bytes(path, LARGEST_DRAFT_BYTES)))
                found.append((path.stat().st_mtime_ns, draft))
        return list({draft.key: draft for _, draft in sorted(found, key=lambda pair: pair[0])}.values())

    def save(self, draft: Draft, replaces: Sequence[str]) -> None:
        if draft.value is not None:
            data = draft.model_dump_json().encode()
            if len(data) > LARGEST_DRAFT_BYTES:
                raise TooLarge(tr("A draft may have up to {limit:,} bytes.", limit=LARGEST_DRAFT_BYTES))
            write_atomic(self._path(draft.key, draft.version), data)
        for version in set(replaces) - {draft.version}:
            path = self._path(draft.key, version)
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise write_failed(path, error) from None

    def _path(self, key: str, version: str) -> Path:
        return self._folder / f"{_digest(key)}-{version}.json"
