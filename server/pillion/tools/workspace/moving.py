"""`move_file` and `delete_file`, for a file, a link or a whole folder."""

import asyncio
import contextlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pillion.core.client import Client
from pillion.core.diffs import file_change
from pillion.core.errors import Conflict, InvalidInput, TooLarge, Unreadable
from pillion.core.files import MAX_UNDO_BYTES, read_text, write_failed
from pillion.core.guard import Guard
from pillion.core.language import tr
from pillion.core.text import encodable, with_lf
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import Turn
from pillion.core.walk import folder_path, list_folder
from pillion.tools.workspace.consent import file_plan
from pillion.tools.workspace.paths import Paths, WorkspacePath
from pillion.tools.workspace.texts import saved_text
from pillion_protocol.base import Json
from pillion_protocol.changes import FileChange

# Each one is shown in the question, and saved for the undo.
MAX_FILES = 2000
_MAX_SHOWN_BYTES = 200_000
_MAX_UNASKED_BYTES = 8 * MAX_UNDO_BYTES


@dataclass(frozen=True)
class _Subject:
    """What is to be moved or deleted, as it stood when it was judged."""

    place: WorkspacePath
    # Each file and link, with its size and time.
    files: dict[Path, tuple[int, int]]
    secret: str | None
    target: WorkspacePath | None = None

    def moved(self, file: Path) -> Path:
        assert self.target
        return self.target.path / file.relative_to(self.place.path)


class Moving:
    def __init__(self, paths: Paths, client: Client) -> None:
        self._paths = paths
        self._client = client

    async def prepare_move(self, arguments: Json, turn: Turn | None) -> Plan:
        return await asyncio.to_thread(self._plan, lambda: self._to_move(arguments), self._moves, _move)

    async def prepare_delete(self, arguments: Json, turn: Turn | None) -> Plan:
        return await asyncio.to_thread(self._plan, lambda: self._subject(arguments["path"]), self._deletions, _delete)

    def _plan(
        self,
        find: Callable[[], _Subject],
        describe: Callable[[_Subject], list[FileChange]],
        change: Callable[[_Subject], Outcome],
    ) -> Plan:
        subject = find()

        def carry_out() -> Outcome:
            if find() != subject:
                raise Conflict(f"{subject.place.label} changed while the user looked at this call. Look at it again.")
            try:
                return change(subject)
            except OSError as error:
                raise write_failed(Path(error.filename or subject.place.path), error) from None

        plan = file_plan(self._paths.home, lambda: finish_in_thread(carry_out), describe(subject), subject.secret)
        sizes = [size for size, _ in subject.files.values()]
        if subject.target is None and (max(sizes, default=0) > MAX_UNDO_BYTES or sum(sizes) > _MAX_UNASKED_BYTES):
            reason = tr("{label} is so large that deleting it may not be undoable.", label=subject.place.label)
            return replace(plan, approval="everyTime", reason=" ".join(filter(None, [reason, plan.reason])))
        return plan

    def _subject(self, written: str) -> _Subject:
        place, guard = self._paths.locate_for_change(written, link_itself=True), self._paths.guard()
        if not os.path.lexists(place.path):
            raise self._paths.missing(place, "file or folder")
        if any(each.is_relative_to(place.path) for each in (*guard.roots, guard.home)):
            raise InvalidInput(f"{place.label} is or holds a workspace folder or Pillion's own, which must stay.")
        files, secrets = _files_in(place, guard) if _is_folder(place.path) else ([place.path], [])
        for file in files:
            if self._is_unsaved(file):
                label = self._paths.label(file)
                raise Conflict(f"{label} has unsaved changes in the editor. Ask the user to save it first.")
        stamps = {file: (status.st_size, status.st_mtime_ns) for file in files for status in [file.lstat()]}
        secret = place.label if place.is_secret else next(map(self._paths.label, secrets), None)
        return _Subject(place, stamps, secret)

    def _is_unsaved(self, file: Path) -> bool:
        if (text := self._client.unsaved_text(str(file))) is not None and not file.is_symlink():
            with contextlib.suppress(Unreadable):
                return with_lf(text) != with_lf(saved_text(file) or "")
        return False

    def _to_move(self, arguments: Json) -> _Subject:
        subject, written = self._subject(arguments["path"]), arguments["new_path"]
        source = subject.place.path
        # As for `mv`, a slash at the end means into that folder.
        if written.endswith(("/", "\\")) and not _is_folder(source):
            written += source.name
        target = self._paths.locate_for_change(written, link_itself=True)
        if os.path.lexists(target.path) and not _is_other_spelling(source, target.path):
            raise InvalidInput(f"{target.label} exists already. Give the whole new path, or delete that first.")
        if target.path.is_relative_to(source):
            raise InvalidInput(f"{subject.place.label} cannot be moved into itself.")
        return replace(subject, target=target, secret=subject.secret or (target.label if target.is_secret else None))

    def _moves(self, subject: _Subject) -> list[FileChange]:
        changes = []
        for file in subject.files:
            names = f"rename from {self._paths.label(file)}\nrename to {self._paths.label(subject.moved(file))}\n"
            changes += [
                FileChange(path=encodable(str(file)), kind="deleted", diff="", hunks=[]),
                FileChange(path=encodable(str(subject.moved(file))), kind="added", diff=names, hunks=[]),
            ]
        return changes

    def _deletions(self, subject: _Subject) -> list[FileChange]:
        changes, room = [], _MAX_SHOWN_BYTES
        for file, (size, _) in subject.files.items():
            change = FileChange(path=encodable(str(file)), kind="deleted")
            if not file.is_symlink():
                with contextlib.suppress(Unreadable, FileNotFoundError):
                    change, room = file_change(file, self._paths.label(file), read_text(file, room), None), room - size
            changes.append(change)
        return changes


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_other_spelling(source: Path, target: Path) -> bool:
    """Where the file system is blind to case, `Readme.md` exists as long as `README.md` does."""
    return str(source).casefold() == str(target).casefold() and target.name not in os.listdir(target.parent)


def _files_in(place: WorkspacePath, guard: Guard) -> tuple[list[Path], list[Path]]:
    """All of them, the ignored ones too, and those that may hold secrets."""
    files, secrets, waiting = [], [], [place.path]
    while waiting:
        folder = list_folder(folder_path(path := waiting.pop()))
        names = folder.files + folder.links
        objections = guard.judge_files(path, names)
        if ".git" in folder.names:
            raise InvalidInput(f"{place.label} holds a git repository, and tools never change .git.")
        if not folder.is_readable or any(each.kind == "excluded" for each in objections.values()):
            raise InvalidInput(f"{place.label} holds files that are out of reach, so it must stay.")
        if any(encodable(name) != name for name in folder.names):
            raise InvalidInput(f"{place.label} holds a name that is not UTF-8, so the change could not be undone.")
        files += [path / name for name in names]
        secrets += [path / name for name in objections]
        waiting += [path / name for name in folder.folders]
        if len(files) > MAX_FILES:
            raise TooLarge(f"{place.label} holds over {MAX_FILES:,} files. Take it in parts, or use a command.")
    return files, secrets


def _move(subject: _Subject) -> Outcome:
    assert subject.target
    subject.target.path.parent.mkdir(parents=True, exist_ok=True)
    if _is_other_spelling(subject.place.path, subject.target.path):
        os.rename(subject.place.path, subject.target.path)
    else:
        shutil.move(subject.place.path, subject.target.path)
    return Outcome(f"Moved {subject.place.label} to {subject.target.label}.", files=[subject.target.path])


def _delete(subject: _Subject) -> Outcome:
    place = subject.place
    if not _is_folder(place.path):
        place.path.unlink()
        return Outcome(f"Deleted {place.label}.")
    shutil.rmtree(place.path)
    return Outcome(f"Deleted the folder {place.label}. Files in it: {len(subject.files)}.")
