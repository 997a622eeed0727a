"""Taking changes back, and putting them back."""

import asyncio
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pillion.changes.journal import Journal, JournalEntry
from pillion.changes.version import Version, read_version, restore
from pillion.core.client import Client
from pillion.core.errors import WriteFailed
from pillion.core.files import decode_text
from pillion.core.text import encodable, with_lf
from pillion.core.threads import finish_in_thread
from pillion_protocol.changes import UndoResult


class Step(NamedTuple):
    """From one version of a path to another, by way of these changes or against them."""

    path: str
    expected: Version | None
    wanted: Version | None
    changes: Sequence[JournalEntry]

    @property
    def is_of_file(self) -> bool:
        """People are told of files and links. Folders come and go with them."""
        ends = (self.expected, self.wanted)
        return self.expected != self.wanted and not all(version.is_folder for version in ends if version)


def steps_back(changes: Iterable[JournalEntry]) -> list[Step]:
    by_path: defaultdict[str, list[JournalEntry]] = defaultdict(list)
    for change in changes:
        by_path[change.path].append(change)
    return [Step(path, each[-1].new, each[0].old, each) for path, each in by_path.items()]


def only_paths(steps: Sequence[Step], paths: Collection[str]) -> list[Step]:
    """A folder stands for all that is in it, and a file brings the folders above it."""
    chosen = set(map(Path, paths))
    above = {folder for path in chosen for folder in path.parents}
    return [
        step
        for step in steps
        if (path := Path(encodable(step.path))) in chosen or path in above or not chosen.isdisjoint(path.parents)
    ]


class Restorer:
    """Carries out steps. A path that does not hold what its step expects is a conflict, and stays as it is."""

    def __init__(self, journal: Journal, client: Client, undone_by: int | None) -> None:
        self._journal = journal
        self._client = client
        self._undone_by = undone_by
        self._done: list[Step] = []
        self._conflicts: list[Step] = []

    async def run(self, steps: Sequence[Step]) -> UndoResult:
        # Files leave a folder before it goes, and come back after it has.
        removals = sorted((step for step in steps if _removes(step)), key=lambda step: step.path, reverse=True)
        others = sorted((step for step in steps if not _removes(step)), key=lambda step: step.path)
        try:
            for step in (*removals, *others):
                (self._done if await self._take(step) else self._conflicts).append(step)
        finally:
            changes = [change for step in self._done for change in step.changes]
            await finish_in_thread(self._journal.mark, changes, self._undone_by)
        return UndoResult(restored=_shown(self._done), conflicts=_shown(self._conflicts))

    async def _take(self, step: Step) -> bool:
        unsaved = await asyncio.to_thread(self._client.unsaved_text, step.path)
        try:
            outcome = await finish_in_thread(self._take_on_disk, step, unsaved and with_lf(unsaved))
        except (OSError, WriteFailed):
            return False
        if isinstance(outcome, bool):
            return outcome
        return bool(await self._client.apply_edit(Path(step.path), unsaved or "", outcome))

    def _take_on_disk(self, step: Step, unsaved: str | None) -> bool | str:
        """Whether the path now holds what is wanted, or the text that the editor must be given."""
        if step.expected == step.wanted:
            return True
        path, is_same = Path(step.path), self._comparison(step)
        # Somebody changed it between two of the calls, or has put a link in the place of a folder above it.
        if not all(is_same(one.new, following.old) for one, following in itertools.pairwise(step.changes)):
            return False
        if Path(os.path.realpath(path.parent)) != path.parent:
            return False
        now, wanted = read_version(step.path), self._journal.with_data(step.wanted)
        # A program may have made the path a hard link to another file, which must not change with it.
        keep_links = all(change.made_by != "program" for change in step.changes)
        # An editor that has not loaded the file again still shows the text that is wanted.
        if unsaved is not None and unsaved not in (now and now.text, wanted and wanted.text):
            expected = self._journal.with_data(step.expected)
            if not (expected and expected.text == unsaved and wanted and wanted.data is not None):
                return False
            if is_same(now, expected):
                restore(path, now, wanted, keep_links=keep_links)
            return wanted.text is not None and decode_text(wanted.data, path)
        if now == wanted:
            return True
        if not is_same(now, step.expected) or (wanted and wanted.data is None):
            return False
        restore(path, now, wanted, keep_links=keep_links)
        return True

    def _comparison(self, step: Step) -> Callable[[Version | None, Version | None], bool]:
        def text_of(version: Version | None) -> str | None:
            loaded = version if version and version.data is not None else self._journal.with_data(version)
            return loaded.text if loaded else None

        # An editor chooses the line ends when it saves.
        in_editor = any(change.made_by == "editor" for change in step.changes)
        return lambda one, other: one == other or (in_editor and None is not text_of(one) == text_of(other))


def _removes(step: Step) -> bool:
    """Also true where a folder gives way to a file, which it can do only once it is empty."""
    return step.wanted is None or bool(step.expected and step.expected.is_folder and not step.wanted.is_folder)


def _shown(steps: Iterable[Step]) -> list[str]:
    return sorted(encodable(step.path) for step in steps if step.is_of_file)
