"""The user's own skills in home: save, import, update and remove. What is replaced or removed goes to `backups/`."""

import asyncio
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pillion.core.catalogue import name_some
from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, NotFound, Unreadable
from pillion.core.file_cache import read_or_explain
from pillion.core.files import make_private_folder, read_failed, read_text, write_atomic, write_failed
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.workspace import path_of
from pillion.skills import git
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, Skill
from pillion_protocol.skills import SaveSkillParams

_ORIGIN_FILE = ".pillion-source.json"


class Origin(NamedTuple):
    source: str
    commit: str | None


def origin_of(folder: Path) -> Origin | None:
    try:
        written = json.loads(read_text(folder / _ORIGIN_FILE))
        return Origin(str(written["source"]), written.get("commit") and str(written["commit"]))
    except (FileNotFoundError, Unreadable, ValueError, KeyError, TypeError):
        return None


class Library:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.path / "skills"

    def save(self, manifest: SaveSkillParams, built_in: Skill | None) -> None:
        """Saving under a built-in skill's id makes the user's own version of it."""
        from pillion.skills.writing import check_id, skill_text

        path = self._folder / check_id(manifest.id) / FILE_NAME
        with self._home.lock("skills"):
            old = read_or_explain(built_in.location.path if built_in else str(path), MAX_FILE_BYTES)
            text = skill_text(manifest, old if isinstance(old, str) else "")
            if not isinstance(old, str) and os.path.lexists(path):
                self._retire(path, f"{manifest.id}.{FILE_NAME}")
            write_atomic(path, text.encode())

    def remove(self, skill_id: str) -> None:
        with self._home.lock("skills"):
            self._retire(self._folder / skill_id, skill_id)

    def _retire(self, path: Path, name: str) -> Path:
        """A link is moved as a link, so what it leads to stays untouched."""
        backup = self._home.path / "backups" / "skills" / f"{name}.{timestamp().replace(':', '')}.{os.getpid()}"
        try:
            make_private_folder(backup.parent)
            return Path(shutil.move(path, backup))
        except OSError as error:
            raise write_failed(path, error) from None

    async def update(self, skill_id: str) -> list[str]:
        if (origin := origin_of(self._folder / skill_id)) is None:
            raise InvalidInput(tr("The skill {skill_id} was not imported.", skill_id=skill_id))
        return await self.import_from(origin.source, None, only=skill_id)

    async def import_from(
        self, source: str, start: Path | None, *, taken: Collection[str] | None = None, only: str | None = None
    ) -> list[str]:
        """Returns notes for the user. A relative path is from `start`.

        Unless `taken` is None, an id in it is refused if its skill did not come from this source.
        """
        from pillion.skills.staging import Staging

        source = _normalised(source, start)
        try:
            # Beside the skills, so that each can be moved into place in one step.
            make_private_folder(self._folder)
            with tempfile.TemporaryDirectory(prefix=".import-", dir=self._folder, ignore_cleanup_errors=True) as name:
                scratch = Path(os.path.realpath(name))
                top, boundary, label, commit = await _obtain(source, scratch / "checkout")
                staging = Staging(scratch / "staged", boundary, only)
                await asyncio.to_thread(staging.take, top, label)
                if not staging.ids:
                    shown, why = git.without_credentials(source), " ".join(staging.notes[:10])
                    raise NotFound(tr("{shown} has no skill to import. {why}", shown=shown, why=why).strip())
                await asyncio.to_thread(self._install, staging.folder, staging.ids, Origin(source, commit), taken)
        except OSError as error:
            path = Path(error.filename or self._folder)
            is_source = path.is_relative_to(source)
            raise read_failed(path, error) if is_source else write_failed(path, error) from None
        names = name_some(staging.ids) + (f" ({commit[:12]})" if commit else "")
        return [tr("Imported {names}.", names=names), *staging.notes[:100]]

    def _install(self, staged: Path, ids: list[str], origin: Origin, taken: Collection[str] | None) -> None:
        with self._home.lock("skills"):
            if taken is not None and (clashes := name_some([i for i in ids if self._clashes(i, origin, taken)])):
                raise Conflict(
                    tr(
                        "You have other skills named {clashes}, so nothing was imported. Remove or replace them.",
                        clashes=clashes,
                    )
                )
            for skill_id in ids:
                new, target = staged / skill_id, self._folder / skill_id
                write_atomic(new / _ORIGIN_FILE, json.dumps(origin._asdict()).encode())
                if _contents(new) != _contents(target):
                    backup = self._retire(target, skill_id) if os.path.lexists(target) else None
                    try:
                        new.rename(target)
                    except OSError:
                        if backup:
                            shutil.move(backup, target)
                        raise

    def _clashes(self, skill_id: str, origin: Origin, taken: Collection[str]) -> bool:
        """Another branch or commit of the same repository is the same source."""
        old = origin_of(self._folder / skill_id)
        if old and old.source.partition("#")[0] == origin.source.partition("#")[0]:
            return False
        return skill_id in taken or os.path.lexists(self._folder / skill_id)


def _contents(folder: Path) -> dict[Path, bytes]:
    digests = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            digests[path.relative_to(folder)] = hashlib.file_digest(file, "sha256").digest()
    return digests


def _normalised(source: str, start: Path | None) -> str:
    """A git URL, or an absolute path that `update` can use from anywhere."""
    source = source.strip()
    if git.is_git_url(source):
        return source
    path = path_of(source)
    if not source or "\0" in source or (path is None and "://" in source):
        raise InvalidInput(tr("The source must be a folder, a JSON file or a git URL."))
    path = Path(os.path.realpath(path or (start or Path.cwd()) / os.path.expanduser(source)))
    if not os.path.exists(path):
        shown = one_line(str(path), 300)
        raise NotFound(tr("There is nothing at {shown}.", shown=shown))
    return path.as_uri() if git.is_bare_repository(path) else str(path)


async def _obtain(source: str, checkout: Path) -> tuple[Path, Path, str, str | None]:
    """Where to look, how far links may lead, the source's name, and its commit."""
    if not git.is_git_url(source):
        top = Path(source)
        folder = top if top.is_dir() else top.parent
        return top, folder, folder.name, None
    url, ref, inner = git.split_source(source)
    commit = await git.fetch(url, ref, checkout)
    top = Path(os.path.realpath(checkout / inner))
    if not top.is_relative_to(checkout) or not top.exists():
        raise NotFound(tr("The repository has no folder {inner}.", inner=inner))
    return top, checkout, (inner or url).rstrip("/").rpartition("/")[2].removesuffix(".git"), commit
