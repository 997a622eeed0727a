"""The per-user folder that every editor and process shares."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pillion.core.database import BUSY_SECONDS, Database
from pillion.core.errors import Busy
from pillion.core.files import make_private_folder, write_failed
from pillion.core.language import tr
from pillion.core.preferences import Preferences
from pillion.core.settings import Settings, read_config


def find_home(offered: str | None = None) -> Path:
    """`offered` is an editor's own storage, which PILLION_HOME overrides."""
    chosen = os.environ.get("PILLION_HOME") or offered
    if not chosen:
        import platformdirs

        chosen = platformdirs.user_data_dir("pillion", appauthor=False)
    return Path(os.path.abspath(os.path.expanduser(chosen)))


class Home:
    """Its files, locks and database all block, so the event loop reaches them through a thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config_path = path / "config.toml"
        self._locks = path / "locks"
        self.state = Database(path / "state.db")
        self._settings: Settings | None = None
        # A home that cannot be made or closed to others is reported by the first write that needs it.
        with contextlib.suppress(OSError):
            make_private_folder(path)
            if (mode := path.stat().st_mode) & 0o077 and not mode & 0o1000:
                path.chmod(mode & 0o700)

    def settings(self) -> Settings:
        """Reads the file every time, so that an edit counts at once."""
        text = read_config(self.config_path)
        if (settings := self._settings) is None or settings.text != text:
            settings = self._settings = Settings(self.config_path, text)
        return settings

    @cached_property
    def preferences(self) -> Preferences:
        return Preferences(self.state)

    @contextlib.contextmanager
    def lock(self, name: str, wait: float = BUSY_SECONDS) -> Iterator[None]:
        """Exclusive across processes, and let go when its process dies."""
        import filelock

        path = self._locks / name
        lock = filelock.FileLock(path, timeout=wait, mode=0o600, thread_local=False)
        try:
            make_private_folder(self._locks)
            lock.acquire(poll_interval=0.005)
        except filelock.Timeout:
            raise Busy(tr("Another window is changing this. Try again.")) from None
        except OSError as error:
            raise write_failed(path, error) from None
        try:
            yield
        finally:
            # Or each conversation would leave a file. filelock notices a waiter's file going away.
            with contextlib.suppress(OSError):
                path.unlink()
            lock.release()

    def close(self) -> None:
        self.state.close()
