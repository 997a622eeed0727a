"""Copies the skills of a folder or a manifest into a scratch folder, checked, before any of them enters home."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pillion.core import front_matter
from pillion.core.errors import InvalidInput, PillionError, TooLarge, describe_invalid
from pillion.core.file_cache import read_or_explain
from pillion.core.files import make_private_folder
from pillion.core.language import tr
from pillion.core.names import PORTABLE_NAME
from pillion.core.text import encodable
from pillion.skills.finder import MAX_SKILLS
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, SkillLocation, read_skill
from pillion.skills.writing import check_id, skill_text
from pillion_protocol.skills import SaveSkillParams

# For one import.
MAX_FILES, MAX_BYTES = 20_000, 256 * 1024 * 1024
MAX_SEARCHED_FOLDERS, MAX_DEPTH = 50_000, 50
_MAX_MANIFEST_BYTES = 16 * 1024 * 1024
_NEVER_COPIED = {".git", "node_modules", "__pycache__", ".venv", ".DS_Store"}


class Staging:
    """With `only`, the skill of that id alone. Links are followed as far as they stay inside `boundary`."""

    def __init__(self, folder: Path, boundary: Path, only: str | None) -> None:
        self.folder = folder
        self.ids: list[str] = []
        self.notes: list[str] = []
        self._boundary = boundary
        self._only = only
        self._files = self._bytes = 0

    def take(self, source: Path, name: str) -> None:
        """`name` is the source's own, which a checkout's folder does not bear."""
        if source.is_file() and source.name != FILE_NAME:
            self._take_manifests(source, must_be_one=True)
            return
        top = source.parent if source.is_file() else source
        for folder, names in _walk(top):
            for file in [FILE_NAME] if FILE_NAME in names else [each for each in names if each.endswith(".json")]:
                try:
                    if not self._is_inside(folder / file):
                        continue
                    if file == FILE_NAME:
                        self._take_folder(folder, name if folder == top else None)
                    else:
                        self._take_manifests(folder / file, must_be_one=False)
                except InvalidInput as error:
                    self._skip(folder / file, str(error))

    def _skip(self, path: Path, cause: str) -> None:
        shown = encodable(path.relative_to(self._boundary).as_posix())
        self.notes.append(tr("Skipped {shown}: {cause}", shown=shown, cause=cause))

    def _is_inside(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if (
            real.is_relative_to(self._boundary)
            and ".git" not in real.relative_to(self._boundary).parts
            and real.is_file()
        ):
            return True
        self._skip(path, tr("it is no file inside the source."))
        return False

    def _claim(self, skill_id: str) -> Path | None:
        """Where to put the skill, if it is wanted."""
        if self._only not in (None, skill_id):
            return None
        if check_id(skill_id).casefold() in map(str.casefold, self.ids):
            raise InvalidInput(tr("another skill is named {skill_id}.", skill_id=skill_id))
        if len(self.ids) == MAX_SKILLS:
            raise TooLarge(tr("The source has over {max_skills} skills.", max_skills=MAX_SKILLS))
        self.ids.append(skill_id)
        make_private_folder(self.folder / skill_id)
        return self.folder / skill_id

    def _take_folder(self, folder: Path, source_name: str | None) -> None:
        content = read_or_explain(str(folder / FILE_NAME), MAX_FILE_BYTES)
        skill_id = source_name or folder.name
        # A repository or a download that is one skill is seldom named as the skill is.
        if source_name and isinstance(content, str):
            own_name = front_matter.parse(content).text("name")
            skill_id = own_name if PORTABLE_NAME.fullmatch(own_name) else skill_id
        if self._only in (None, skill_id) and (
            problems := read_skill(SkillLocation(skill_id, "", "home"), content).problems
        ):
            raise InvalidInput("; ".join(problems))
        if target := self._claim(skill_id):
            self._copy(folder, target)

    def _copy(self, folder: Path, target: Path) -> None:
        for path in sorted(folder.iterdir()):
            if path.name in _NEVER_COPIED:
                continue
            if len(target.parts) > len(self.folder.parts) + MAX_DEPTH:
                self._skip(path, tr("it is nested too deeply."))
            elif path.is_dir() and os.path.realpath(path) == str(path):
                self._count(0)
                make_private_folder(target / path.name)
                self._copy(path, target / path.name)
            elif self._is_inside(path):
                status = path.stat()
                self._count(status.st_size)
                shutil.copyfile(path, target / path.name)
                (target / path.name).chmod(0o600 | status.st_mode & 0o100)

    def _count(self, size: int) -> None:
        self._files, self._bytes = self._files + 1, self._bytes + size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            files, size = f"{MAX_FILES:,}", MAX_BYTES >> 20
            raise TooLarge(tr("An import has at most {files} files and {size} MiB.", files=files, size=size))

    def _take_manifests(self, path: Path, *, must_be_one: bool) -> None:
        """The file holds one manifest, a list, or `{"skills": […]}`. In a folder, other JSON files are passed over."""
        text = read_or_explain(str(path), _MAX_MANIFEST_BYTES)
        if not isinstance(text, str):
            if must_be_one:
                raise text
            return
        if not must_be_one and '"systemPrompt"' not in text:
            return
        for written in _manifests(text, path.name):
            try:
                manifest = SaveSkillParams.model_validate(written, extra="ignore")
                content = skill_text(manifest)
                if target := self._claim(manifest.id):
                    (target / FILE_NAME).write_bytes(content.encode())
                    (target / FILE_NAME).chmod(0o600)
            except ValidationError as error:
                self._skip(path, describe_invalid(error))
            except PillionError as error:
                self._skip(path, str(error))


def _manifests(text: str, name: str) -> list[Any]:
    try:
        written = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(tr("{name} is not valid JSON: {error}.", name=name, error=error)) from None
    if isinstance(written, dict):
        written = written.get("skills", written)
    return written if isinstance(written, list) else [written]


def _walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """It does not look inside a skill, whose folders are its own."""
    for count, (folder, folders, names) in enumerate(os.walk(top)):
        if count > MAX_SEARCHED_FOLDERS or len(Path(folder).parts) > len(top.parts) + MAX_DEPTH:
            raise TooLarge(tr("The source has too many folders. Name one inside it."))
        folders[:] = [] if FILE_NAME in names else sorted(set(folders) - _NEVER_COPIED)
        yield Path(folder), sorted(names)
