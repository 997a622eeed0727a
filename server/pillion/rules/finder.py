"""Finds the rule files of one folder. It looks only where rules can be, and asks the guard about each."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pillion.core.confinement import leaves_workspace
from pillion.core.errors import Unreadable
from pillion.core.files import is_link, read_failed, unreadable
from pillion.core.guard import Guard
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


@dataclass(frozen=True)
class Finder:
    guard: Guard
    # Where links and imports may lead. None for the user's own files, which may lead anywhere on this machine.
    bounds: tuple[Path, ...] | None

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

    def _in_folder(self, folder: RuleLocation, skipped: tuple[str, ...], above: list[str]) -> Iterator[Found]:
        """`above` holds the real paths of this folder and of those that led to it."""
        base, root, each = folder.base, folder.root, folder.format
        try:
            with os.scandir(folder.path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield folder, read_failed(folder.path, error)
            return
        objections = self.guard.judge_files(Path(folder.real), [entry.name for entry in entries])
        for entry in entries:
            name = entry.name
            is_rule = name.endswith(each.suffixes) and name[0] != "."
            real = self.follow(entry.path) if is_link(entry) else folder.real + os.sep + name
            if is_rule and name in objections:
                real = objections[name].error(entry.path)
            shown = f"{folder.name}/{encodable(name)}"
            location = RuleLocation(base, root, shown, entry.path, real if isinstance(real, str) else entry.path, each)
            if is_rule:
                yield location, real if isinstance(real, Unreadable) else None
            elif each.recursive and name not in skipped and not os.path.isfile(entry.path):
                if isinstance(real, Unreadable):
                    yield location, real
                elif real in above or len(above) > MAX_DEPTH:
                    yield location, unreadable(entry.path, tr("it loops, or is nested too deeply"))
                else:
                    yield location._replace(format=FOLDER), None
                    yield from self._in_folder(location, (), [*above, real])
