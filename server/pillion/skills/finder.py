"""Finds the skills of Pillion, of home and of the workspace. It asks the disk every time."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pillion.core.confinement import follow
from pillion.core.errors import Unreadable
from pillion.core.file_cache import FileCache
from pillion.core.files import is_link, read_failed, unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.workspace import Workspace
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, Skill, SkillLocation, read_skill

WORKSPACE_FOLDERS = (os.path.join(".agents", "skills"), os.path.join(".claude", "skills"))
# In each folder of skills.
MAX_SKILLS = 2000
Found = tuple[SkillLocation, Unreadable | None]


@dataclass
class Shelf:
    # By id. The user's and the built-in skills come before any workspace's.
    skills: dict[str, Skill] = field(default_factory=dict)
    # Those whose id was taken.
    shadowed: list[Skill] = field(default_factory=list)


class Finder:
    def __init__(self, home: Home, workspace: Workspace, built_in: Sequence[Path]) -> None:
        self._home = home
        self._workspace = workspace
        self._built_in = [SkillLocation(folder.name, str(folder / FILE_NAME), "builtin") for folder in built_in]
        self._cache: FileCache[Skill] = FileCache(MAX_FILE_BYTES)
        self.home_folder = home.path / "skills"

    def shelf(self) -> Shelf:
        shelf = Shelf()
        for location, refusal in self._find():
            if refusal:
                skill = read_skill(location, refusal)
            else:
                skill = self._cache.get(location, location.path, partial(read_skill, location))
            if shelf.skills.setdefault(location.id, skill) is not skill:
                shelf.shadowed.append(skill)
        self._cache.trim(len(shelf.skills) + len(shelf.shadowed))
        return shelf

    def _find(self) -> Iterator[Found]:
        yield from self._in_folder(str(self.home_folder), None)
        yield from ((location, None) for location in self._built_in if os.path.exists(location.path))
        for root in self._workspace.roots:
            for name in WORKSPACE_FOLDERS:
                if os.path.lexists(folder := os.path.join(root, name)):
                    yield from self._in_folder(folder, root)

    def _refusal(self, path: str) -> Unreadable | None:
        real = follow(path, self._workspace, self._home)
        return real if isinstance(real, Unreadable) else None

    def _in_folder(self, folder: str, root: Path | None) -> Iterator[Found]:
        """The user's own links may lead anywhere, such as into their dotfiles."""
        whole = SkillLocation(
            os.path.relpath(folder, root) if root else "skills", folder, "workspace" if root else "home", root
        )
        if root and (refusal := self._refusal(folder)):
            yield whole, refusal
            return
        try:
            with os.scandir(folder) as listing:
                # A name that is not valid UTF-8 could be neither typed nor sent.
                entries = [entry for entry in listing if entry.name[0] != "." and entry.name.isprintable()]
        except FileNotFoundError:
            return
        except OSError as error:
            yield whole, read_failed(folder, error)
            return
        for entry in sorted(entries, key=lambda entry: entry.name)[:MAX_SKILLS]:
            location = SkillLocation(entry.name, f"{entry.path}{os.sep}{FILE_NAME}", whole.origin, root)
            try:
                is_linked = is_link(entry) or stat.S_ISLNK(os.lstat(location.path).st_mode)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                is_linked = False
            yield location, self._refusal(location.path) if root and is_linked else None
        if len(entries) > MAX_SKILLS:
            yield whole, unreadable(folder, tr("only {max_skills} skills are read", max_skills=MAX_SKILLS))
