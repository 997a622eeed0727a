"""Text that was typed and not sent, kept in home for the folder's next chat."""

import asyncio
import contextlib
import threading
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from pillion.cli.terminal import warn
from pillion.core.errors import PillionError
from pillion.core.files import write_atomic
from pillion.core.home import Home, find_home
from pillion.core.text import encodable, sha256

_SAVE_SECONDS = 0.5


class Draft:
    """Each chat has a file of its own, and holds a lock by which another knows to leave it alone."""

    def __init__(self, folder: Path, unsent: Callable[[], str]) -> None:
        self._home = Home(find_home())
        self._unsent = unsent
        self._prefix = f"draft-{sha256(str(folder))[:16]}-"
        self._path = self._home.path / "terminal" / f"{self._prefix}{uuid.uuid4().hex}"
        self._saved = ""
        self._writing = threading.Lock()

    @contextlib.contextmanager
    def kept(self) -> Iterator[str]:
        """Yields what chats that have ended left behind."""
        with contextlib.ExitStack() as held:
            held.callback(self._home.close)
            with contextlib.suppress(PillionError):
                held.enter_context(self._home.lock(self._path.name, wait=0))
            for path in sorted(self._path.parent.glob(f"{self._prefix}*")):
                with contextlib.suppress(PillionError, OSError), self._home.lock(path.name, wait=0):
                    self._write("\n".join(filter(None, [self._saved, path.read_bytes().decode(errors="replace")])))
                    path.unlink()
            yield self._saved

    async def keep_saving(self) -> None:
        """A chat that is killed gets no last word."""
        with contextlib.suppress(PillionError, OSError):
            while True:
                await asyncio.sleep(_SAVE_SECONDS)
                if self._unsent() != self._saved:
                    await asyncio.to_thread(self._save)

    def save_at_exit(self) -> None:
        try:
            self._save()
        except (PillionError, OSError) as error:
            with contextlib.suppress(OSError):
                warn(f"! {error}\n{self._unsent()}")

    def _save(self) -> None:
        with self._writing:
            self._write(self._unsent())

    def _write(self, text: str) -> None:
        if text.strip():
            write_atomic(self._path, encodable(text).encode())
        else:
            self._path.unlink(missing_ok=True)
        self._saved = text
