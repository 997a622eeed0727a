"""The guard's survey of a large folder, kept for as long as Linux reports no change in it.

inotify queues an event before the call that caused it returns, so an empty queue is proof. A library that reads the
queue on a thread of its own could only say that it has heard nothing yet.
"""

import contextlib
import os
import threading
from collections.abc import Collection
from pathlib import Path

from pillion.core.file_cache import stamp_of
from pillion.core.guard import Guard
from pillion.core.guard.hiding import Survey

# Below this, asking each folder is as quick.
MIN_FOLDERS = 200
# The user's editor needs watches too.
_SHARE_OF_WATCHES = 0.25
# On any other, a change can come from another machine, unreported.
_LOCAL = frozenset({"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})
# IN_ATTRIB, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE, IN_DELETE_SELF and IN_MOVE_SELF.
_EVENTS = 0x4 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_NONBLOCK_AND_CLOEXEC = 0o4000 | 0o2000000


class _Watch:
    def __init__(self) -> None:
        import ctypes

        self._libc = ctypes.CDLL(None)
        self._queue: int = self._libc.inotify_init1(_NONBLOCK_AND_CLOEXEC)

    def cover(self, folders: Collection[str]) -> bool:
        """A folder that is watched already stays as it is."""
        return all(self._libc.inotify_add_watch(self._queue, os.fsencode(each), _EVENTS) >= 0 for each in folders)

    def take_events(self) -> bool:
        had_any = False
        with contextlib.suppress(BlockingIOError):
            while self._queue >= 0 and os.read(self._queue, 1 << 20):
                had_any = True
        return had_any

    def close(self) -> None:
        if self._queue >= 0:
            os.close(self._queue)


def _can_watch(root: Path, count: int) -> bool:
    try:
        limit = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
    except (OSError, ValueError):
        return False
    kinds = {Path(fields[1].replace("\\040", " ")): fields[2] for fields in mounts}
    holder = next((kinds[each] for each in (root, *root.parents) if each in kinds), None)
    below = {kind for path, kind in kinds.items() if path.is_relative_to(root)}
    return count <= limit * _SHARE_OF_WATCHES and {holder, *below} <= _LOCAL


class Surveys:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: dict[Path, _Watch] = {}
        # Each with what else it depends on.
        self._kept: dict[Path, tuple[Survey, object]] = {}

    def of(self, guard: Guard, root: Path) -> Survey:
        with self._lock:
            watch = self._watches.get(root)
            if watch and watch.take_events():
                self._kept.pop(root, None)
                # While things keep changing, covering new folders would be work for nothing.
                return guard.survey(root)
            survey, basis = self._kept.pop(root, (None, None))
            if survey is None or basis != _basis(guard, root, survey):
                survey = guard.survey(root)
                if not self._cover(root, survey.folders):
                    return survey
                basis, covered = _basis(guard, root, survey), set(survey.folders)
                # Something may have changed before its folder was covered.
                if not covered.issuperset((survey := guard.survey(root)).folders):
                    return survey
            self._kept[root] = (survey, basis)
            return survey

    def _cover(self, root: Path, folders: Collection[str]) -> bool:
        if len(folders) < MIN_FOLDERS or not _can_watch(root, len(folders)):
            return False
        if root not in self._watches:
            self._watches[root] = _Watch()
        if not (is_covered := self._watches[root].cover(folders)):
            self._watches.pop(root).close()
        return is_covered

    def close(self) -> None:
        with self._lock:
            while self._watches:
                self._watches.popitem()[1].close()
            self._kept.clear()


def _basis(guard: Guard, root: Path, survey: Survey) -> object:
    """The settings and the ignore files. One that has only just changed equals nothing."""
    lists = [stamp_of(str(path)) or object() for path in survey.controls if path.name != ".git"]
    return [*guard.roots], [*guard.deny_paths], stamp_of(str(root)) or object(), lists
