"""The computed start of the last prompt, on disk, so that a later process need not read it again.

A file holds the system text and the tools, and no message. There is one for each model at most.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pillion.core.files import make_private_folder
from pillion.core.text import sha256

MAX_TOTAL_BYTES, LIFETIME_DAYS = 2 * 1024**3, 7
_DRAFT_SECONDS = 600


class SavedStarts:
    """Call it on a thread."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "models" / "starts"

    def find(self, model: str) -> str | None:
        """The name of the model's file. Even one of another prompt spares the part that the two share."""
        return next((file.name for file in self.folder.glob(f"{sha256(model)[:16]}-*.bin")), None)

    @staticmethod
    def name_of(model: str, prompt: str) -> str:
        return f"{sha256(model)[:16]}-{sha256(prompt)[:16]}.bin"

    def new_draft(self) -> str:
        make_private_folder(self.folder)
        (draft := self.folder / f"{os.urandom(8).hex()}.tmp").touch(0o600)
        return draft.name

    def keep(self, draft: str, model: str, prompt: str) -> None:
        while older := self.find(model):
            self.remove(older)
        (self.folder / draft).replace(self.folder / self.name_of(model, prompt))
        self.prune()

    def remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    def _files(self) -> Iterator[tuple[os.stat_result, Path]]:
        for file in self.folder.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                yield file.stat(), file

    def prune(self, made_before: float = 0) -> None:
        room, now = MAX_TOTAL_BYTES, time.time()
        for status, file in sorted(self._files(), key=lambda each: -each[0].st_mtime):
            oldest = now - _DRAFT_SECONDS if file.suffix == ".tmp" else max(made_before, now - LIFETIME_DAYS * 86_400)
            if status.st_mtime < oldest or (room := room - status.st_size) < 0:
                with contextlib.suppress(OSError):
                    file.unlink()

    def erase(self) -> None:
        """When text that they may hold has been edited or deleted."""
        self.prune(made_before=time.time())
