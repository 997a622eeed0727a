"""Imports and updates skills: fetch the source, stage its skills, and move them into home."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pillion.core.catalogue import name_some
from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, NotFound
from pillion.core.file_cache import read_or_explain
from pillion.core.files import make_private_folder, read_failed, write_failed
from pillion.core.guard import Guard
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.threads import finish_in_thread
from pillion.core.workspace import path_of
from pillion.skills import git
from pillion.skills.library import Library
from pillion.skills.origin import Origin, digest_of, origin_of, was_edited
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, Skill, SkillLocation, read_skill
from pillion.skills.staging import Staging
from pillion.skills.state import SWITCHES


@dataclass
class Imported:
    ids: list[str]
    # For the user: what was done and what was skipped.
    notes: list[str]


class Importer:
    """`taken` are the ids of the user's skills, wherever they are. With `replace`, nothing stands in the way."""

    def __init__(self, home: Home, taken: Collection[str], *, replace: bool) -> None:
        self._home = home
        self._library = Library(home)
        self._folder = self._library.folder
        self._taken = taken
        self._replace = replace

    async def update(self, skill_id: str) -> Imported:
        if (origin := await asyncio.to_thread(origin_of, self._folder / skill_id)) is None:
            raise InvalidInput(tr("The skill {skill_id} was not imported.", skill_id=skill_id))
        return await self.take(origin.source, None, only=(skill_id, origin.place))

    async def take(self, source: str, start: Path | None, only: tuple[str, str | None] | None = None) -> Imported:
        """A relative path is from `start`. `only` is a skill's id, and where in the source it was."""
        source, is_git = await asyncio.to_thread(_normalised, source, start)
        try:
            scratch = await finish_in_thread(self._make_scratch)
            try:
                commit = await git.fetch(*git.split_source(source)[:2], scratch / "checkout") if is_git else None
                return await finish_in_thread(self._take_from, Origin(source, commit), scratch, only)
            finally:
                await finish_in_thread(_remove, scratch)
        except OSError as error:
            path = Path(error.filename or self._folder)
            raise read_failed(path, error) if path.is_relative_to(source) else write_failed(path, error) from None

    def _make_scratch(self) -> Path:
        """Beside the skills, so that each can be moved into place in one step."""
        make_private_folder(self._folder)
        return Path(os.path.realpath(tempfile.mkdtemp(prefix=".import-", dir=self._folder)))

    def _take_from(self, origin: Origin, scratch: Path, only: tuple[str, str | None] | None) -> Imported:
        top, boundary, label = _locate(origin, scratch / "checkout")
        staging = Staging(scratch / "staged", boundary, Guard.of(self._home), only and only[0])
        # Another folder of the source may have come to hold a skill of the same name.
        if only and only[1] and top.is_dir() and (own := boundary / only[1]) != top and (own / FILE_NAME).is_file():
            top, label = (own, None) if Path(os.path.realpath(own)) == own else (top, label)
        staging.take(top, label)
        if not staging.places:
            shown, why = git.without_credentials(origin.source), " ".join(staging.notes[:10])
            raise NotFound(tr("{shown} has no skill to import. {why}", shown=shown, why=why).strip())
        ids, changes = list(staging.places), []
        origins = {
            each: origin._replace(place=place, digest=digest_of(staging.folder / each))
            for each, place in staging.places.items()
        }
        with self._home.lock("skills"):
            if not self._replace:
                self._refuse_losses(origins)
            for skill_id in ids:
                changes += self._install(staging.folder / skill_id, origins[skill_id])
        names = name_some(ids) + (f" ({origin.commit[:12]})" if origin.commit else "")
        return Imported(ids, [tr("Imported {names}.", names=names), *changes, *staging.notes[:100]])

    def _refuse_losses(self, origins: dict[str, Origin]) -> None:
        others, edited = [], []
        for skill_id, new in origins.items():
            old = origin_of(target := self._folder / skill_id)
            if not (old and _is_same_place(old, new)):
                others += [skill_id] if skill_id in self._taken or os.path.lexists(target) else []
            elif was_edited(target, old) and digest_of(target) != new.digest:
                edited.append(skill_id)
        if others:
            message = tr(
                "You have other skills named {clashes}, so nothing was imported. Remove or replace them.",
                clashes=name_some(others),
            )
            raise Conflict(message, reason="taken", ids=others)
        if edited:
            message = tr(
                "You have edited {names}, so nothing was imported. Replacing moves your version to the backups.",
                names=name_some(edited),
            )
            raise Conflict(message, reason="edited", ids=edited)

    def _install(self, staged: Path, origin: Origin) -> list[str]:
        """Returns notes. A new version never comes to apply where the old one did not, unless it replaces it."""
        target, notes, new = self._folder / staged.name, [], _read(staged)
        old, old_origin = _read(target) if target.exists() else None, origin_of(target)
        was_always = old and old.asks_for_always and not (old_origin and old_origin.always_withheld)
        if withheld := bool(old and new.asks_for_always and not was_always and not self._replace):
            notes.append(tr("{id} now asks to apply in every turn. Update it with --replace to agree.", id=new.id))
        elif new.asks_for_always and not was_always:
            notes.append(tr("{id} applies in every turn while it is on.", id=new.id))
        was_off = old and not old.on_by_default and self._home.preferences.get(SWITCHES, new.id) is None
        if was_off and new.on_by_default:
            self._home.preferences.set(SWITCHES, new.id, False)
            notes.append(tr("{id} stays off, though its new version is on by default.", id=new.id))
        since = old_origin.since if old_origin else timestamp()
        origin = origin._replace(since=since, always_withheld=withheld)
        if old_origin and not target.is_symlink() and digest_of(target) == origin.digest:
            origin.write(target)
        else:
            origin.write(staged)
            self._library.put(staged)
        return notes


def _read(folder: Path) -> Skill:
    path = str(folder / FILE_NAME)
    return read_skill(SkillLocation(folder.name, path, "home"), read_or_explain(path, MAX_FILE_BYTES))


def _is_same_place(old: Origin, new: Origin) -> bool:
    """Another branch or commit is the same place, and another folder is not."""
    if not (old.commit and new.commit):
        return old.source == new.source and old.place in (None, new.place)
    (old_url, _, old_folder), (new_url, _, new_folder) = map(git.split_source, (old.source, new.source))
    is_same_folder = old.place == new.place if old.place else old_folder.strip("/") == new_folder.strip("/")
    return is_same_folder and git.without_credentials(old_url) == git.without_credentials(new_url)


def _normalised(source: str, start: Path | None) -> tuple[str, bool]:
    """A git URL, or an absolute path that `update` can use from anywhere, and whether it is the first."""
    source = source.strip()
    if git.is_git_url(source):
        return source, True
    path = path_of(source)
    if not source or "\0" in source or (path is None and "://" in source):
        raise InvalidInput(tr("The source must be a folder, a JSON file or a git URL."))
    path = Path(os.path.realpath(path or (start or Path.cwd()) / os.path.expanduser(source)))
    if not os.path.exists(path):
        raise NotFound(tr("There is nothing at {shown}.", shown=one_line(str(path), 300)))
    return (path.as_uri(), True) if git.is_bare_repository(path) else (str(path), False)


def _locate(origin: Origin, checkout: Path) -> tuple[Path, Path, str | None]:
    """Where to look, how far links may lead, and the source's name."""
    if origin.commit is None:
        top = Path(origin.source)
        folder = top if top.is_dir() else top.parent
        return top, folder, folder.name
    url, _, inner = git.split_source(origin.source)
    top = Path(os.path.realpath(checkout / inner))
    if not top.is_relative_to(checkout) or not top.exists():
        raise NotFound(tr("The repository has no folder {inner}.", inner=inner))
    if top.name == FILE_NAME:
        top, inner = top.parent, inner.rpartition("/")[0]
    return top, checkout, (inner or url).rstrip("/").rpartition("/")[2].removesuffix(".git")


def _remove(scratch: Path) -> None:
    # Windows will not delete git's objects while they are read-only.
    for path in scratch.glob("checkout/.git/objects/*/*"):
        path.chmod(0o600)
    shutil.rmtree(scratch, ignore_errors=True)
