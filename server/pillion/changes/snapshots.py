"""The folder `snapshots` in home: a journal for each conversation, and a mirror for each workspace folder."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from pillion.changes import journal, mirror
from pillion.changes.journal import Journal
from pillion.changes.mirror import Mirror
from pillion.core.database import opened
from pillion.core.errors import Unreadable
from pillion.core.home import Home
from pillion.core.text import sha256

# From a file's last use.
JOURNAL_DAYS, MIRROR_DAYS = 30, 7
MAX_TOTAL_BYTES = 4 * 1024**3
_DAY_SECONDS = 86_400


class Snapshots:
    """Call it on a thread."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.path / "snapshots"
        self._mirrors: dict[Path, Mirror] = {}

    def _file(self, kind: str, name: str) -> Path:
        return self._folder / f"{kind}-{sha256(name)[:24]}.db"

    def has_journal(self, conversation_id: str) -> bool:
        return self._file("journal", conversation_id).exists()

    @contextlib.contextmanager
    def journal(self, conversation_id: str) -> Iterator[Journal]:
        if not self.has_journal(conversation_id):
            self.prune()
        with opened(self._file("journal", conversation_id), "journal", journal.MIGRATIONS) as database:
            yield Journal(database)

    def mirror(self, root: Path) -> Mirror:
        if root not in self._mirrors:
            self._mirrors[root] = Mirror(self._file("mirror", str(root)), root, self._home.path.resolve())
        return self._mirrors[root]

    def erase(self, conversation_id: str) -> None:
        _remove(self._file("journal", conversation_id))
        for file in self._folder.glob("mirror-*.db"):
            with contextlib.suppress(Unreadable):
                if not mirror.release(file, conversation_id):
                    continue
            _remove(file)

    def prune(self) -> None:
        """Past the total size, the files that were used longest ago go first."""
        room = MAX_TOTAL_BYTES
        # Another process may be pruning too.
        with contextlib.suppress(OSError):
            for file in sorted(self._folder.glob("*.db"), key=lambda file: -file.stat().st_mtime):
                status, days = file.stat(), MIRROR_DAYS if file.name.startswith("mirror") else JOURNAL_DAYS
                if (room := room - status.st_size) < 0 or time.time() - status.st_mtime > days * _DAY_SECONDS:
                    _remove(file)


def _remove(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)
