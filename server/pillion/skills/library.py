"""The user's own skills in home. What is replaced or removed goes to `backups/`. All here waits for the disk."""

import os
import shutil
from pathlib import Path

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict
from pillion.core.file_cache import read_or_explain
from pillion.core.files import make_private_folder, overwrite, read_bytes, write_atomic, write_failed
from pillion.core.home import Home
from pillion.core.language import language, tr
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, Skill, SkillLocation, read_skill
from pillion.skills.writing import check_id, skill_text
from pillion_protocol.skills import SaveSkillParams, Shortcut


class Library:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.folder = home.path / "skills"

    def save(self, manifest: SaveSkillParams, elsewhere: Skill | None) -> None:
        """`elsewhere` is a skill of that id outside home, of which this makes the user's own version."""
        path = self.folder / check_id(manifest.id) / FILE_NAME
        with self._home.lock("skills"):
            exists = os.path.lexists(path)
            source = elsewhere.location.path if elsewhere and not exists else str(path)
            old = read_skill(SkillLocation(manifest.id, source, "home"), was := read_or_explain(source, MAX_FILE_BYTES))
            if manifest.revision not in (None, old.revision if exists or elsewhere else ""):
                raise _stale(manifest)
            if manifest.shortcuts:
                shortcuts = [_with_both_titles(each, old.shortcuts) for each in manifest.shortcuts]
                manifest = manifest.model_copy(update={"shortcuts": shortcuts})
            if (text := skill_text(manifest, was if isinstance(was, str) else "")) == was and exists:
                return
            if exists and isinstance(was, str):
                write_atomic(self._backup(f"{manifest.id}.{FILE_NAME}"), read_bytes(path))
            elif exists:
                self._retire(path, f"{manifest.id}.{FILE_NAME}")
            overwrite(path, text.encode())

    def remove(self, skill_id: str) -> None:
        with self._home.lock("skills"):
            self._retire(self.folder / skill_id, skill_id)

    def put(self, staged: Path) -> None:
        """Moves a folder in. The caller holds the lock."""
        target = self.folder / staged.name
        backup = self._retire(target, staged.name) if os.path.lexists(target) else None
        try:
            staged.rename(target)
        except OSError:
            if backup:
                shutil.move(backup, target)
            raise

    def _backup(self, name: str) -> Path:
        return self._home.path / "backups" / "skills" / f"{name}.{timestamp().replace(':', '')}.{os.urandom(2).hex()}"

    def _retire(self, path: Path, name: str) -> Path:
        """A link is moved as a link, so what it leads to stays untouched."""
        try:
            make_private_folder((backup := self._backup(name)).parent)
            return Path(shutil.move(path, backup))
        except OSError as error:
            raise write_failed(path, error) from None


def _stale(manifest: SaveSkillParams) -> Conflict:
    if not manifest.revision:
        return Conflict(tr("There is a skill named {id} already.", id=manifest.id))
    return Conflict(tr("{name} was changed elsewhere since this form was opened. Nothing was saved.", name=manifest.id))


def _with_both_titles(given: Shortcut, stored: list[Shortcut]) -> Shortcut:
    """A client is shown the title of its own language as `title`, and sends that back."""
    old = next((each for each in stored if each.command == given.command.removeprefix("/")), None)
    if old is None or not old.title_zh or given.title_zh not in (None, old.title_zh):
        return given
    if language() == "zh" and given.title != old.title:
        return given.model_copy(update={"title": old.title, "title_zh": given.title or None})
    return given.model_copy(update={"title_zh": old.title_zh})
