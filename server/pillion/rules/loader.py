"""Reads the rule files of a workspace, and the user's own of other assistants. It asks the disk every time."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pillion.core import front_matter
from pillion.core.errors import Unreadable
from pillion.core.file_cache import FileCache, read_or_explain
from pillion.core.files import unreadable
from pillion.core.guard import Guard
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable, sha256
from pillion.core.workspace import Workspace
from pillion.rules.assistants import ASSISTANTS, Assistant, with_tilde
from pillion.rules.finder import FOLDER, Found, RuleFinder
from pillion.rules.formats import FOLDER_FORMATS, FORMATS, IMPORTED, PER_FOLDER, PRIVATE, Format, format_of
from pillion.rules.imports import follow_imports
from pillion.rules.links.store import LinkStore
from pillion.rules.reach import Reach
from pillion.rules.reading import read_rule
from pillion.rules.rule import MAX_FILE_BYTES, Problem, Rule, RuleLocation
from pillion.rules.user_files import user_locations

# For all roots together. Folders below a format's own count as files.
MAX_FILES = 10_000
MAX_TOTAL_BYTES = 64 * 1024 * 1024
MAX_TOTAL_PATTERNS = 30_000


@dataclass
class Loaded:
    # In merge order: user-level files, then the outermost, and private rules last.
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

    def load(self, folders: Mapping[Path, Iterable[str]], reach: Reach, *, with_user_files: bool) -> Loaded:
        """`folders` names, for each root, the folders below it whose own AGENTS.md and the like are wanted."""
        loaded = self._read_all(self._find(folders, reach), reach)
        if with_user_files:
            # With the user's folder open, ~/.claude/CLAUDE.md is a project rule.
            known = {rule.location.path for rule in loaded.rules}
            own = self._read_all((each for each in self._find_own(ASSISTANTS) if each[0].path not in known), reach)
            loaded = Loaded(
                own.rules + loaded.rules, own.imports | loaded.imports, own.import_problems | loaded.import_problems
            )
        for root in self._workspace.roots:
            if private := self.read_saved(self.private_location(root), reach):
                loaded.rules.append(private)
        self._cache.trim(len(loaded.rules) + sum(map(len, loaded.imports.values())))
        return loaded

    def load_user_files(self, assistant: Assistant) -> Loaded:
        return self._read_all(self._find_own([assistant]), Reach(self._workspace))

    def load_file(self, path: Path) -> Loaded:
        """One that the user has named, in whatever format."""
        text = read_or_explain(str(path), MAX_FILE_BYTES)
        has_header = isinstance(text, str) and front_matter.parse(text).entries
        each = FOLDER_FORMATS[".claude/rules"] if has_header else IMPORTED
        location = RuleLocation(path.parent, None, encodable(with_tilde(path)), str(path), os.path.realpath(path), each)
        real = self._finder(None).follow(str(path))
        return self._read_all([(location, real if isinstance(real, Unreadable) else None)], Reach(self._workspace))

    def _finder(self, reach: Reach | None) -> RuleFinder:
        """Without a reach, it is for the user's own files."""
        bases = reach.bases if reach else None
        return RuleFinder(Guard.of(self._home, bases or ()), bases)

    def _read_all(self, found: Iterable[Found], reach: Reach) -> Loaded:
        loaded, size, patterns = Loaded(), 0, 0
        for count, (location, refusal) in enumerate(found, 1):
            if count > MAX_FILES or size > MAX_TOTAL_BYTES or patterns > MAX_TOTAL_PATTERNS:
                loaded.rules.append(read_rule(location, _too_many(location)))
                break
            if location.format is FOLDER:
                continue
            loaded.rules.append(rule := self._read(location, refusal))
            size, patterns = size + rule.size, patterns + rule.globs.count
            if rule.imports:
                self.add_imports(rule, loaded, reach)
                size += sum(imported.size for imported in loaded.imports[rule])
        return loaded

    def add_imports(self, rule: Rule, loaded: Loaded, reach: Reach) -> None:
        finder = self._finder(reach if rule.location.root else None)

        def read(path: str) -> Rule | Unreadable:
            if isinstance(real := finder.follow(path), Unreadable):
                return real
            if rule.location.root and (base := reach.base_of(Path(real))):
                name = reach.label(base, Path(real).relative_to(base).as_posix())
                location = RuleLocation(base, reach.open_root(base), name, real, real, IMPORTED)
            else:
                location = RuleLocation(rule.location.base, None, encodable(with_tilde(real)), real, real, IMPORTED)
            imported = self._read(location, None)
            return imported.failure or imported

        loaded.imports[rule], loaded.import_problems[rule] = follow_imports(rule, finder.may_look_at, read)

    def read_saved(self, location: RuleLocation, reach: Reach) -> Rule | None:
        if not os.path.lexists(location.path):
            return None
        real = location.real if location.format is PRIVATE else self._finder(reach).follow(location.path)
        return self._read(location, real if isinstance(real, Unreadable) else None)

    def _read(self, location: RuleLocation, refusal: Unreadable | None) -> Rule:
        if refusal:
            return read_rule(location, refusal)
        return self._cache.get(location, location.path, partial(read_rule, location))

    def private_location(self, root: Path) -> RuleLocation:
        key = (root, len(self._workspace.roots) > 1)
        if key not in self._private_locations:
            label = re.sub(r"[^\w-]", "_", root.name)[:40]
            path = str(self._home.path / "projects" / f"{label}-{sha256(os.path.normcase(root))[:12]}.md")
            name = self._workspace.label(root, "private rules")
            self._private_locations[key] = RuleLocation(root, root, name, path, path, PRIVATE)
        return self._private_locations[key]

    def location_of(self, path: Path, reach: Reach) -> RuleLocation | None:
        """Where the file would stand among the rules, whether or not it has been saved. None if it is no rule."""
        path = Path(os.path.realpath(path.parent), path.name)
        for base in reversed(reach.bases):
            root = reach.open_root(base)
            if path == Path(os.path.realpath((private := self.private_location(root)).path)):
                return private
            if path.is_relative_to(base) and (found := format_of(name := path.relative_to(base).as_posix())):
                return RuleLocation(base, root, reach.label(base, name), str(path), os.path.realpath(path), *found)
        return None

    def _find(self, folders: Mapping[Path, Iterable[str]], reach: Reach) -> Iterator[Found]:
        finder = self._finder(reach)
        for base in reach.bases:
            for folder, each in _places(folders.get(base, ())):
                name = f"{folder}/{each.location}" if folder else each.location
                if os.path.lexists(path := os.path.join(base, name.replace("/", os.sep))):
                    root, shown = reach.open_root(base), reach.label(base, name)
                    yield from finder.at(RuleLocation(base, root, shown, path, path, each, folder))

    def _find_own(self, assistants: Iterable[Assistant]) -> Iterator[Found]:
        finder, links = self._finder(None), LinkStore(self._home).all()
        for assistant in assistants:
            folder = Path(links[assistant.name].folder) if assistant.name in links else assistant.folder()
            for location in user_locations(assistant, folder):
                yield from finder.at(location)


def _places(folders: Iterable[str]) -> Iterator[tuple[str, Format]]:
    yield from (("", each) for each in FORMATS)
    for folder in sorted(folders, key=lambda folder: (folder.count("/"), folder)):
        for each in PER_FOLDER:
            # The table has its own row for a CLAUDE.md in .claude.
            if (each.location, folder.rpartition("/")[2]) != ("CLAUDE.md", ".claude"):
                yield folder, each


def _too_many(location: RuleLocation) -> Unreadable:
    files, size, patterns = f"{MAX_FILES:,}", f"{MAX_TOTAL_BYTES >> 20} MiB", f"{MAX_TOTAL_PATTERNS:,}"
    cause = tr(
        "it and all later rules are past the limit of {files} files, {size} or {patterns} glob patterns",
        files=files,
        size=size,
        patterns=patterns,
    )
    return unreadable(location.path, cause)
