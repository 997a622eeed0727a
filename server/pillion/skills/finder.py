"""Finds the skills and commands of home, of Pillion, of the user's other assistants and of the workspace.

It asks the disk every time.
"""

import itertools
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from pillion.core.confinement import leaves_workspace
from pillion.core.errors import Unreadable
from pillion.core.file_cache import FileCache
from pillion.core.files import is_link, read_failed, unreadable
from pillion.core.guard import Guard, Objection
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.repository import folders_from_root
from pillion.core.workspace import Workspace
from pillion.skills.origin import origin_of
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, Skill, SkillLocation, SkillOrigin, read_skill

_SKILL_FOLDERS = (os.path.join(".agents", "skills"), os.path.join(".claude", "skills"))
# Each with the ending of its files.
_COMMAND_FOLDERS = {os.path.join(".claude", "commands"): ".md", os.path.join(".github", "prompts"): ".prompt.md"}
# In each folder of skills or commands.
MAX_SKILLS = 2000
Found = tuple[SkillLocation, Unreadable | None]


@dataclass
class Shelf:
    # By id. The user's and the built-in skills come before any workspace's.
    skills: dict[str, Skill] = field(default_factory=dict)
    # Those whose id was taken.
    shadowed: list[Skill] = field(default_factory=list)


class _Place(NamedTuple):
    """A folder of skills or commands."""

    path: str
    origin: SkillOrigin
    # The open folder that it counts for, and the root of that folder's repository.
    root: Path | None = None
    top: Path | None = None

    def locate(self, name: str, path: str) -> SkillLocation:
        return SkillLocation(name, path, self.origin, self.root)


class SkillFinder:
    def __init__(self, home: Home, workspace: Workspace, built_in: Sequence[Path]) -> None:
        self._home = home
        self._workspace = workspace
        self._built_in = [SkillLocation(folder.name, str(folder / FILE_NAME), "builtin") for folder in built_in]
        self._skills: FileCache[Skill] = FileCache(MAX_FILE_BYTES)
        self._commands: FileCache[Skill] = FileCache(MAX_FILE_BYTES)

    def shelf(self) -> Shelf:
        shelf, judge = Shelf(), _Judge(self._home, self._workspace)
        found = itertools.chain(
            _skills_in(_Place(str(self._home.path / "skills"), "home"), judge),
            ((location, None) for location in self._built_in if os.path.exists(location.path)),
            *(_skills_in(place, judge) for place in self._places(_SKILL_FOLDERS, _user_folders("skills"))),
        )
        for skill in map(partial(_read, self._skills), found):
            if skill.asks_for_always and skill.location.origin == "home":
                skill.always = not ((origin := origin_of(skill.folder)) and origin.always_withheld)
            if shelf.skills.setdefault(skill.id, skill) is not skill:
                shelf.shadowed.append(skill)
        self._skills.trim(len(shelf.skills) + len(shelf.shadowed))
        return shelf

    def commands(self) -> list[Skill]:
        """Prompts that only a slash command sends. Each is a file with a header like a skill's."""
        judge, places = _Judge(self._home, self._workspace), self._places(_COMMAND_FOLDERS, _user_folders("commands"))
        commands = [_read(self._commands, found) for place in places for found in _commands_in(place, judge)]
        self._commands.trim(len(commands))
        return commands

    def _places(self, names: Sequence[str] | dict[str, str], of_user: list[str]) -> Iterator[_Place]:
        """Those that exist. Of a repository's, the nearest to the open folder comes first."""
        places = {path: _Place(path, "user") for path in of_user}
        for root in self._workspace.roots:
            chain = folders_from_root(root)
            for path in (os.path.join(folder, name) for folder in reversed(chain) for name in names):
                places.setdefault(path, _Place(path, "workspace", root, chain[0]))
        return (place for place in places.values() if os.path.lexists(place.path))


def _user_folders(name: str) -> list[str]:
    user = os.path.expanduser("~")
    of_claude = os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(user, ".claude"), name)
    return [os.path.join(user, ".agents", name), of_claude] if name == "skills" else [of_claude]


def _read(cache: FileCache[Skill], found: Found) -> Skill:
    location, refusal = found
    return (
        read_skill(location, refusal) if refusal else cache.get(location, location.path, partial(read_skill, location))
    )


class _Judge:
    """What of a workspace may be read. The user's own links may lead anywhere, such as into their dotfiles."""

    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace

    @cached_property
    def _guard(self) -> Guard:
        return Guard.of(self._home, self._workspace.roots)

    def refusal(self, path: str, place: _Place) -> Unreadable | None:
        if place.top is None:
            return None
        real = Path(os.path.realpath(path))
        if not (real.is_relative_to(place.top) or self._workspace.root_of_real(real)):
            return leaves_workspace(path)
        objection = self._guard.judge(Path(path), within=place.top)
        return objection.error(path) if objection else None

    def excluded(self, names: list[str], place: _Place) -> dict[str, Objection]:
        """Of a folder's skills, all at once. A skill may well be named `secrets`, so its name is no objection."""
        if place.top is None:
            return {}
        paths = [f"{name}/{inner}" for name in names for inner in ("", FILE_NAME)]
        found = self._guard.judge_files(Path(os.path.realpath(place.path)), paths)
        return {path.partition("/")[0]: each for path, each in found.items() if each.kind == "excluded"}


def _whole(place: _Place) -> SkillLocation:
    """Stands for all that is in a folder which cannot be read."""
    return place.locate(os.path.relpath(place.path, place.root) if place.root else "skills", place.path)


def _is_usable(name: str) -> bool:
    # A name that is not valid UTF-8 could be neither typed nor sent.
    return name[0] != "." and name.isprintable()


def _skills_in(place: _Place, judge: _Judge) -> Iterator[Found]:
    if refusal := judge.refusal(place.path, place):
        yield _whole(place), refusal
        return
    try:
        with os.scandir(place.path) as listing:
            entries = [entry for entry in listing if _is_usable(entry.name)]
    except FileNotFoundError:
        return
    except OSError as error:
        yield _whole(place), read_failed(place.path, error)
        return
    taken = sorted(entries, key=lambda entry: entry.name)[:MAX_SKILLS]
    excluded = judge.excluded([entry.name for entry in taken], place)
    for entry in taken:
        location = place.locate(entry.name, f"{entry.path}{os.sep}{FILE_NAME}")
        try:
            is_linked = is_link(entry) or stat.S_ISLNK(os.lstat(location.path).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            is_linked = False
        if objection := excluded.get(entry.name):
            yield location, objection.error(location.path)
        else:
            yield location, judge.refusal(location.path, place) if is_linked else None
    if len(entries) > MAX_SKILLS:
        yield _whole(place), unreadable(place.path, tr("only {max_skills} skills are read", max_skills=MAX_SKILLS))


def _commands_in(place: _Place, judge: _Judge) -> Iterator[Found]:
    """`git/push.md` is `/git:push`."""
    ending = next((ending for name, ending in _COMMAND_FOLDERS.items() if place.path.endswith(name)), ".md")

    def paths() -> Iterator[str]:
        for folder, folders, names in itertools.islice(os.walk(place.path), MAX_SKILLS):
            folders[:] = sorted(filter(_is_usable, folders))
            yield from (
                os.path.join(folder, name)
                for name in sorted(names)
                if name.lower().endswith(ending) and _is_usable(name)
            )

    for path in () if judge.refusal(place.path, place) else itertools.islice(paths(), MAX_SKILLS):
        name = os.path.relpath(path, place.path)[: -len(ending)].replace(os.sep, ":")
        yield place.locate("-".join(name.split()), path), judge.refusal(path, place)
