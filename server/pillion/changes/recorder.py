"""Notes what the calls of one turn change, so that it can be undone."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from pillion.changes.journal import JournalEntry
from pillion.changes.mirror import Difference
from pillion.changes.snapshots import Snapshots
from pillion.changes.tree import Tree
from pillion.changes.version import Version, read_version
from pillion.core.errors import PillionError
from pillion.core.files import encode_like
from pillion.core.language import tr
from pillion.core.text import with_lf
from pillion.core.threads import finish, finish_in_thread
from pillion.core.turn import TurnContext


class Recorder:
    def __init__(self, snapshots: Snapshots, context: TurnContext, warn: Callable[[str, str], None]) -> None:
        self._snapshots = snapshots
        self._context = context
        self._warn = warn
        self._editor_edits: dict[str, tuple[str, str]] = {}
        # Programs that run side by side share one look at the workspace, so each change is noted once.
        self._looking = asyncio.Lock()
        self._programs = 0
        self._before: dict[Path, Tree] = {}
        # When that look began, and when it ended.
        self._since_ns = self._ready_ns = 0
        self._comparing: asyncio.Task[None] | None = None

    def note_editor_edit(self, path: Path, old: str, new: str) -> None:
        self._editor_edits[str(path)] = (old, new)

    @contextlib.asynccontextmanager
    async def around_files(self, result_id: str, files: Sequence[str]) -> AsyncIterator[None]:
        """For a tool that has named all that it will change."""
        await self.settle()
        before = await asyncio.to_thread(lambda: {path: read_version(path) for path in self._with_folders(files)})
        try:
            yield
        finally:
            await self._finish(
                lambda: self._keep(result_id, "tool", (self._difference(*each) for each in before.items()))
            )
            self._editor_edits.clear()

    def _with_folders(self, files: Sequence[str]) -> list[str]:
        """A tool makes the folders above a file, and may remove them."""
        inside = self._context.workspace.root_of_real
        folders = {folder for file in files for folder in Path(file).parents}
        return [*files, *(str(folder) for folder in folders if inside(folder.parent))]

    def _difference(self, path: str, old: Version | None) -> Difference:
        new = read_version(path)
        if path not in self._editor_edits or old is None:
            return path, old, new
        # The editor may have had unsaved text before, and may not have saved since.
        stored, (old_text, new_text) = old, self._editor_edits[path]

        def holding(text: str, on_disk: Version | None) -> Version:
            if on_disk and on_disk.text == with_lf(text):
                return on_disk
            return Version.of(stored.mode, encode_like(stored.data or b"", text))

        return path, holding(old_text, old), holding(new_text, new)

    @contextlib.asynccontextmanager
    async def around_program(self, result_id: str) -> AsyncIterator[None]:
        """For a command or an outside tool, which may change any file."""
        async with self._looking:
            if not self._programs:
                await self.settle()
                await self._finish(self._look)
            self._programs += 1
        try:
            yield
        finally:
            self._programs -= 1
            if not self._programs:
                # The model reads the call's result meanwhile.
                compare = self._finish(lambda: self._keep(result_id, "program", self._differences()))
                self._comparing = asyncio.create_task(compare)

    async def settle(self) -> None:
        """Waits until all that has run is in the journal, also when it is cancelled."""
        if self._comparing:
            await finish(self._comparing)

    def _look(self) -> None:
        self._before, self._since_ns = {}, time.time_ns()
        roots = self._context.workspace.roots
        for root in (root for root in roots if not any(other in root.parents for other in roots)):
            self._before[root] = self._snapshots.mirror(root).update(self._context.conversation_id)
        self._ready_ns = time.time_ns()

    def _differences(self) -> Iterator[Difference]:
        for root, before in self._before.items():
            mirror = self._snapshots.mirror(root)
            for path, old, new in mirror.differences(before, mirror.scan(), self._since_ns):
                # What the person saved meanwhile is theirs.
                if not self._context.client.was_saved(path, self._ready_ns):
                    yield path, old, new

    def _keep(self, result_id: str, by: Literal["tool", "program"], differences: Iterable[Difference]) -> None:
        changes = (
            JournalEntry(
                self._context.turn_id, result_id, path, old, new, "editor" if path in self._editor_edits else by
            )
            for path, old, new in differences
            if old != new
        )
        if first := next(changes, None):
            with self._snapshots.journal(self._context.conversation_id) as journal:
                journal.add(itertools.chain([first], changes))

    async def _finish(self, work: Callable[[], None]) -> None:
        """The call goes on without an undo, and the person is told."""
        try:
            await finish_in_thread(work)
        except (PillionError, OSError) as error:
            gap = tr("Some changes of this conversation cannot be undone. {cause}", cause=error)
            self._warn("notUndoable", gap)
            with contextlib.suppress(PillionError):
                await finish_in_thread(self._note_gap, gap)

    def _note_gap(self, gap: str) -> None:
        with self._snapshots.journal(self._context.conversation_id) as journal:
            journal.add_gap(gap)
