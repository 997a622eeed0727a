"""Finds and reads the rule files of a workspace. It asks the disk every time, and looks only where rules can be."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pillion.core.confinement import follow
from pillion.core.errors import Unreadable
from pillion.core.file_cache import FileCache
from pillion.core.files import is_link, read_failed, unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable, sha256
from pillion.core.workspace import Workspace
from pillion.rules.formats import FORMATS, IMPORTED, PER_FOLDER, PRIVATE, Format, format_of
from pillion.rules.imports import follow_imports
from pillion.rules.reading import read_rule
from pillion.rules.rule import MAX_FILE_BYTES, Problem, Rule, RuleLocation

# For all roots together. Folders below a format's own count as files.
MAX_FILES = 10_000
MAX_TOTAL_BYTES = 64 * 1024 * 1024
MAX_TOTAL_PATTERNS = 30_000
MAX_DEPTH = 16
# Marks a folder, which counts against the limit but is no rule. Links can make a few folders look like millions.
_FOLDER = Format("")
_FILE_OR_FOLDER = {each.location for each in FORMATS if each.suffixes} & {
    each.location for each in FORMATS if not each.suffixes
}
# A location, and why it must not be read.
Found = tuple[RuleLocation, Unreadable | None]


@dataclass
class Loaded:
    # In merge order: outermost first, private rules last.
    rules: list[Rule] = field(default_factory=list)
    imports: dict[Rule, list[Rule]] = field(default_factory=dict)
    import_problems: dict[Rule, list[Problem]] = field(default_factory=dict)

    def problems(self, rule: Rule) -> list[Problem]:
        return [*rule.problems, *self.import_problems.get(rule, ())]

    def with_imports(self) -> list[Rule]:
        """Each file once."""
        by_path = {rule.location.path: rule for rule in self.rules}
        for imported in self.imports.values():
            for rule in imported:
                by_path.setdefault(rule.location.path, rule)
        return list(by_path.values())


class Loader:
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace
        self._cache: FileCache[Rule] = FileCache(MAX_FILE_BYTES)
        self._private_locations: dict[tuple[Path, bool], RuleLocation] = {}

    def load(self, folders: Mapping[Path, Iterable[str]]) -> Loaded:
        """`folders` names, for each root, the folders below it whose own AGENTS.md and the like are wanted."""
        loaded, size, patterns = Loaded(), 0, 0
        for count, (location, refusal) in enumerate(self._find(folders), 1):
            if count > MAX_FILES or size > MAX_TOTAL_BYTES or patterns > MAX_TOTAL_PATTERNS:
                loaded.rules.append(read_rule(location, _too_many(location)))
                break
            if location.format is _FOLDER:
                continue
            loaded.rules.append(rule := self._read(location, refusal))
            size, patterns = size + rule.size, patterns + rule.globs.count
            if rule.imports:
                self.add_imports(rule, loaded)
                size += sum(imported.size for imported in loaded.imports[rule])
        for root in self._workspace.roots:
            if private := self.read_saved(self.private_location(root)):
                loaded.rules.append(private)
        self._cache.trim(len(loaded.rules) + sum(map(len, loaded.imports.values())))
        return loaded

    def add_imports(self, rule: Rule, loaded: Loaded) -> None:

        found = follow_imports(rule, self._workspace.roots, self._read_import)
        loaded.imports[rule], loaded.import_problems[rule] = found

    def read_saved(self, location: RuleLocation) -> Rule | None:
        if not os.path.lexists(location.path):
            return None
        real = location.real if location.format is PRIVATE else follow(location.path, self._workspace, self._home)
        return self._read(location, real if isinstance(real, Unreadable) else None)

    def _read(self, location: RuleLocation, refusal: Unreadable | None) -> Rule:
        if refusal:
            return read_rule(location, refusal)
        return self._cache.get(location, location.path, partial(read_rule, location))

    def _read_import(self, path: str) -> Rule | Unreadable:
        real = follow(path, self._workspace, self._home)
        if isinstance(real, Unreadable):
            return real
        root = self._workspace.root_of(Path(real)) or self._workspace.roots[0]
        name = self._workspace.label(root, Path(real).relative_to(root).as_posix())
        rule = self._read(RuleLocation(root, name, real, real, IMPORTED), None)
        return rule.failure or rule

    def private_location(self, root: Path) -> RuleLocation:
        key = (root, len(self._workspace.roots) > 1)
        if key not in self._private_locations:
            label = re.sub(r"[^\w-]", "_", root.name)[:40]
            path = str(self._home.path / "projects" / f"{label}-{sha256(os.path.normcase(root))[:12]}.md")
            self._private_locations[key] = RuleLocation(
                root, self._workspace.label(root, "private rules"), path, path, PRIVATE
            )
        return self._private_locations[key]

    def location_of(self, path: Path) -> RuleLocation | None:
        """Where the file would stand among the rules, whether or not it has been saved. None if it is no rule."""
        path = Path(os.path.realpath(path.parent), path.name)
        for root in sorted(self._workspace.roots, key=lambda root: -len(root.parts)):
            if path == Path(os.path.realpath((private := self.private_location(root)).path)):
                return private
            if path.is_relative_to(root) and (found := format_of(name := path.relative_to(root).as_posix())):
                return RuleLocation(root, self._workspace.label(root, name), str(path), os.path.realpath(path), *found)
        return None

    def _find(self, folders: Mapping[Path, Iterable[str]]) -> Iterator[Found]:
        roots = self._workspace.roots
        for root in sorted(roots, key=lambda root: sum(map(root.is_relative_to, roots))) if roots[1:] else roots:
            for each in FORMATS:
                yield from self._of_format(root, "", each)
            for folder in sorted(folders.get(root, ()), key=lambda folder: (folder.count("/"), folder)):
                for each in PER_FOLDER:
                    # The table has its own row for a CLAUDE.md in .claude.
                    if (each.location, folder.rpartition("/")[2]) != ("CLAUDE.md", ".claude"):
                        yield from self._of_format(root, folder, each)

    def _of_format(self, root: Path, folder: str, each: Format) -> Iterator[Found]:
        name = f"{folder}/{each.location}" if folder else each.location
        path = os.path.join(root, name.replace("/", os.sep))
        if not os.path.lexists(path):
            return
        real = follow(path, self._workspace, self._home)
        is_folder = isinstance(real, str) and os.path.isdir(real)
        # `.clinerules` has a row as a file and a row as a folder.
        if each.location in _FILE_OR_FOLDER and is_folder != bool(each.suffixes):
            return
        location = RuleLocation(
            root, self._workspace.label(root, name), path, real if isinstance(real, str) else path, each, folder
        )
        if isinstance(real, Unreadable):
            yield location, real
        elif each.suffixes:
            yield from self._in_folder(location, each.skipped_folders, [real])
        else:
            yield location, None

    def _in_folder(self, folder: RuleLocation, skipped: tuple[str, ...], above: list[str]) -> Iterator[Found]:
        """`above` holds the real paths of this folder and of those that led to it."""
        root, each = folder.root, folder.format
        try:
            with os.scandir(folder.path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield folder, read_failed(folder.path, error)
            return
        for entry in entries:
            name = entry.name
            is_rule = name.endswith(each.suffixes) and name[0] != "."
            real = follow(entry.path, self._workspace, self._home) if is_link(entry) else folder.real + os.sep + name
            shown = f"{folder.name}/{encodable(name)}"
            location = RuleLocation(root, shown, entry.path, real if isinstance(real, str) else entry.path, each)
            if is_rule:
                yield location, real if isinstance(real, Unreadable) else None
            elif each.recursive and name not in skipped and not os.path.isfile(entry.path):
                if isinstance(real, Unreadable):
                    yield location, real
                elif real in above or len(above) > MAX_DEPTH:
                    yield location, unreadable(entry.path, tr("it loops, or is nested too deeply"))
                else:
                    yield location._replace(format=_FOLDER), None
                    yield from self._in_folder(location, (), [*above, real])


def _too_many(location: RuleLocation) -> Unreadable:
    files, size, patterns = f"{MAX_FILES:,}", f"{MAX_TOTAL_BYTES >> 20} MiB", f"{MAX_TOTAL_PATTERNS:,}"
    cause = tr(
        "it and all later rules are past the limit of {files} files, {size} or {patterns} glob patterns",
        files=files,
        size=size,
        patterns=patterns,
    )
    return unreadable(location.path, cause)
