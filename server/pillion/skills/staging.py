"""Copies the skills of a folder or a manifest into a scratch folder, checked, before any of them enters home."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError

from pillion.core import front_matter
from pillion.core.errors import InvalidInput, PillionError, TooLarge, describe_invalid
from pillion.core.file_cache import read_or_explain
from pillion.core.files import make_private_folder
from pillion.core.guard import Guard
from pillion.core.language import tr
from pillion.core.names import PORTABLE_NAME
from pillion.core.text import encodable
from pillion.skills.finder import MAX_SKILLS
from pillion.skills.origin import NEVER_COPIED
from pillion.skills.skill import FILE_NAME, MAX_FILE_BYTES, SkillLocation, read_skill
from pillion.skills.writing import check_id, skill_text
from pillion_protocol.skills import SaveSkillParams

# For one import.
MAX_FILES, MAX_BYTES = 20_000, 256 * 1024 * 1024
MAX_SEARCHED_FOLDERS, MAX_DEPTH = 50_000, 50
_MAX_MANIFEST_BYTES = 16 * 1024 * 1024


class Staging:
    """With `only`, the skill of that id alone. Links are followed as far as they stay inside `boundary`."""

    def __init__(self, folder: Path, boundary: Path, guard: Guard, only: str | None) -> None:
        self.folder = folder
        # By id, each skill's folder or manifest, from the boundary.
        self.places: dict[str, str] = {}
        self.notes: list[str] = []
        self._boundary = boundary
        self._guard = guard
        self._only = only
        self._files = self._bytes = 0

    def take(self, source: Path, name: str | None) -> None:
        """`name` is the source's own, which a checkout's folder does not bear."""
        if source.is_file() and source.name != FILE_NAME:
            self._take_manifests(source, must_be_one=True)
            return
        top, is_one_file = (source.parent, True) if source.is_file() else (source, False)
        for folder, names in _walk(top):
            for file in [FILE_NAME] if FILE_NAME in names else [each for each in names if each.endswith(".json")]:
                try:
                    if not self._may_take(folder / file):
                        continue
                    if file == FILE_NAME:
                        self._take_folder(folder, name if folder == top else None, is_one_file)
                    else:
                        self._take_manifests(folder / file, must_be_one=False)
                except InvalidInput as error:
                    self._skip(folder / file, str(error))

    def _skip(self, path: Path, cause: str) -> None:
        shown = encodable(path.relative_to(self._boundary).as_posix())
        self.notes.append(tr("Skipped {shown}: {cause}", shown=shown, cause=cause))

    def _may_take(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if (
            real.is_relative_to(self._boundary)
            and ".git" not in real.relative_to(self._boundary).parts
            and real.is_file()
        ):
            if objection := self._guard.judge(path, within=self._boundary):
                self._skip(path, f"{objection.cause}.")
            return objection is None
        self._skip(path, tr("it is no file inside the source."))
        return False

    def _claim(self, skill_id: str, source: Path) -> Path | None:
        """Where to put the skill, if it is wanted."""
        if self._only not in (None, skill_id):
            return None
        if check_id(skill_id).casefold() in map(str.casefold, self.places):
            raise InvalidInput(tr("another skill is named {skill_id}.", skill_id=skill_id))
        if len(self.places) == MAX_SKILLS:
            raise TooLarge(tr("The source has over {max_skills} skills.", max_skills=MAX_SKILLS))
        self.places[skill_id] = source.relative_to(self._boundary).as_posix()
        make_private_folder(self.folder / skill_id)
        return self.folder / skill_id

    def _take_folder(self, folder: Path, source_name: str | None, is_one_file: bool) -> None:
        content = read_or_explain(str(folder / FILE_NAME), MAX_FILE_BYTES)
        skill_id, own_name = source_name or folder.name, ""
        # A repository or a download that is one skill is seldom named as the skill is.
        if source_name and isinstance(content, str):
            own_name = front_matter.parse(content).text("name")
            skill_id = own_name if PORTABLE_NAME.fullmatch(own_name) else skill_id
        if self._only in (None, skill_id) and (
            problems := read_skill(SkillLocation(skill_id, "", "home"), content).problems
        ):
            raise InvalidInput("; ".join(problems))
        if not (target := self._claim(skill_id, folder)):
            return
        # A downloaded SKILL.md lies among the user's other files.
        if folder in _general_folders() or (is_one_file and own_name != folder.name):
            self._copy([folder / FILE_NAME], target)
            if folder not in _general_folders() and len(os.listdir(folder)) > 1:
                self.notes.append(tr("Only SKILL.md was taken. If the files beside it are its own, import the folder."))
        else:
            self._copy(sorted(folder.iterdir()), target)

    def _copy(self, paths: list[Path], target: Path) -> None:
        for path in paths:
            if path.name in NEVER_COPIED:
                continue
            if len(target.parts) > len(self.folder.parts) + MAX_DEPTH:
                self._skip(path, tr("it is nested too deeply."))
            elif path.is_dir() and os.path.realpath(path) == str(path):
                self._count(0)
                make_private_folder(target / path.name)
                self._copy(sorted(path.iterdir()), target / path.name)
            elif self._may_take(path):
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
                if target := self._claim(manifest.id, path):
                    (target / FILE_NAME).write_bytes(content.encode())
                    (target / FILE_NAME).chmod(0o600)
            except ValidationError as error:
                self._skip(path, describe_invalid(error))
            except PillionError as error:
                self._skip(path, str(error))


def _general_folders() -> set[Path]:
    """No skill has one of these to itself."""
    user = Path.home()
    named = (platformdirs.user_downloads_dir(), platformdirs.user_desktop_dir(), platformdirs.user_documents_dir())
    return {each.resolve() for each in (user, *user.parents, *map(Path, (*named, tempfile.gettempdir())))}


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
        folders[:] = [] if FILE_NAME in names else sorted(set(folders) - NEVER_COPIED)
        yield Path(folder), sorted(names)
