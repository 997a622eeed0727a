"""Finds the rule files of one folder. It looks only where rules can be, and asks the guard about each."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pillion.core.confinement import leaves_workspace
from pillion.core.errors import Unreadable
from pillion.core.files import is_link, read_failed, unreadable
from pillion.core.guard import Guard, Objection
from pillion.core.language import tr
from pillion.core.text import encodable
from pillion.rules.formats import FORMATS, Format
from pillion.rules.rule import RuleLocation

MAX_DEPTH = 16
# Marks a folder, which counts against the limit but is no rule. Links can make a few folders look like millions.
FOLDER = Format("")
_AS_FILE = {each.location for each in FORMATS if each.may_be_folder}
# A location, and why it must not be read.
Found = tuple[RuleLocation, Unreadable | None]


class _Entry(NamedTuple):
    name: str
    # Its real path, or why it must not be read.
    real: str | Unreadable
    is_file: bool


@dataclass(frozen=True)
class RuleFinder:
    guard: Guard
    # Where links and imports may lead. None for the user's own files, which may lead anywhere on this machine.
    bounds: tuple[Path, ...] | None
    # By real path. Links can lead to one folder thousands of times, and the guard is asked once.
    _listings: dict[str, list[_Entry]] = field(default_factory=dict)

    def may_look_at(self, path: str) -> bool:
        """Decided from the spelling alone: on Windows, even looking at //host/share would call that host."""
        if self.bounds is None:
            return not path.startswith(("//", "\\\\"))
        return any(map(Path(path).is_relative_to, self.bounds))

    def follow(self, path: str) -> str | Unreadable:
        """The real path, or why it must not be read."""
        real = os.path.realpath(path)
        if self.bounds is not None and not self.may_look_at(real):
            return leaves_workspace(path)
        objection = self.guard.judge(Path(path))
        return objection.error(path) if objection else real

    def at(self, location: RuleLocation) -> Iterator[Found]:
        """The file, or the files of the folder, that exists at a location whose links have not been followed yet."""
        each, is_folder = location.format, os.path.isdir(location.path)
        # `.clinerules` has a row as a file and a row as a folder.
        if (is_folder and each.may_be_folder) or (each.suffixes and each.location in _AS_FILE and not is_folder):
            return
        if isinstance(real := self.follow(location.path), Unreadable):
            yield location, real
        elif each.suffixes:
            yield from self._in_folder(location._replace(real=real), each.skipped_folders, [real])
        else:
            yield location._replace(real=real), None

    def _listing(self, folder: str) -> list[_Entry]:
        if folder not in self._listings:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            objections = self.guard.judge_files(Path(folder), [entry.name for entry in entries])
            self._listings[folder] = [self._entry(entry, objections.get(entry.name)) for entry in entries]
        return self._listings[folder]

    def _entry(self, entry: os.DirEntry[str], objection: Objection | None) -> _Entry:
        if is_link(entry):
            return _Entry(entry.name, self.follow(entry.path), os.path.isfile(entry.path))
        # The files of a folder are judged when it is listed.
        is_file = not entry.is_dir()
        return _Entry(entry.name, objection.error(entry.path) if objection and is_file else entry.path, is_file)

    def _in_folder(self, folder: RuleLocation, skipped: tuple[str, ...], above: list[str]) -> Iterator[Found]:
        """`above` holds the real paths of this folder and of those that led to it."""
        base, root, each = folder.base, folder.root, folder.format
        try:
            entries = self._listing(folder.real)
        except OSError as error:
            yield folder, read_failed(folder.path, error)
            return
        for name, real, is_file in entries:
            path, shown = folder.path + os.sep + name, f"{folder.name}/{encodable(name)}"
            location = RuleLocation(base, root, shown, path, real if isinstance(real, str) else path, each)
            if name.endswith(each.suffixes) and name[0] != ".":
                yield location, real if isinstance(real, Unreadable) else None
            elif each.recursive and name not in skipped and not is_file:
                if isinstance(real, Unreadable):
                    yield location, real
                elif real in above or len(above) > MAX_DEPTH:
                    yield location, unreadable(path, tr("it loops, or is nested too deeply"))
                else:
                    yield location._replace(format=FOLDER), None
                    yield from self._in_folder(location, (), [*above, real])
