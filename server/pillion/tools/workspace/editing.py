"""`edit_file`. The file keeps its encoding, its line ends and its mode."""

import asyncio
import codecs
import re
from dataclasses import dataclass
from functools import partial
from typing import cast

from pillion.core.client import Client
from pillion.core.diffs import file_change
from pillion.core.errors import Conflict, InvalidInput, NotFound, PillionError, TooLarge, WriteFailed
from pillion.core.files import decode_text, read_bytes, write_atomic, write_failed
from pillion.core.language import tr
from pillion.core.text import is_text, with_lf
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import Turn
from pillion.tools.workspace.paths import MAX_FILE_BYTES, Paths, WorkspacePath
from pillion.tools.workspace.reading import secret_reason
from pillion_protocol.base import Json
from pillion_protocol.changes import FileChange

_LINE_END = re.compile(r"\r\n|\r(?!\n)|(?<!\r)\n")
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}


@dataclass(frozen=True)
class Change:
    place: WorkspacePath
    # None for a file that does not exist yet.
    old: str | None
    new: str

    def described(self) -> FileChange:
        return file_change(self.place.path, self.place.label, self.old and with_lf(self.old), with_lf(self.new))


class Editing:
    def __init__(self, paths: Paths, client: Client) -> None:
        self._paths = paths
        self._client = client

    async def prepare(self, arguments: Json, turn: Turn | None) -> Plan:
        return await asyncio.to_thread(self._plan, arguments)

    def _plan(self, arguments: Json) -> Plan:
        place, change = self._locate(arguments), None
        try:
            change = self._change(place, arguments)
        except PillionError:
            # Whether `old_text` is in a secret is itself a secret, until the user agrees.
            if not place.is_secret:
                raise
        execute, changes = partial(self._edit, place, arguments, change), [change.described()] if change else []
        if self._paths.is_personal(place.path):
            return Plan(execute, "files", "everyTime", tr("This file holds your own rules or settings."), changes)
        if place.is_secret:
            return Plan(execute, "files", "askUnlessAllowed", secret_reason(place), changes)
        return Plan(execute, "files", "ask", None, changes)

    async def _edit(self, place: WorkspacePath, arguments: Json, planned: Change | None) -> Outcome:
        change = await asyncio.to_thread(lambda: self._change(self._locate(arguments), arguments))
        if change != planned:
            raise Conflict(f"{place.label} changed while the user looked at the diff. Read it again, then edit it.")
        applied = None if change.old is None else await self._client.apply_edit(place.path, change.old, change.new)
        if applied is False:
            raise WriteFailed(f"The editor did not apply the edit to {place.label}.")
        if applied is None:
            await finish_in_thread(_write, change)
        done = "Created" if change.old is None else "Edited"
        return Outcome(f"{done} {place.label}{' in the editor' if applied else ''}.", files=[place.path])

    def _locate(self, arguments: Json) -> WorkspacePath:
        if arguments["path"].endswith(("/", "\\")):
            raise InvalidInput("path names a folder. Give a file in it, and the folder is made with the file.")
        if (place := self._paths.locate(arguments["path"])).is_in_git:
            raise InvalidInput(f"{place.label} is in .git, where tools never write.")
        return place

    def _change(self, place: WorkspacePath, arguments: Json) -> Change:
        wanted, given = with_lf(arguments.get("old_text", "")), with_lf(arguments["new_text"])
        if not is_text(given):
            raise InvalidInput("new_text holds control characters, and only text can be written.")
        old = self._client.unsaved_text(str(place.path))
        try:
            old = decode_text(read_bytes(place.path, MAX_FILE_BYTES), place.path) if old is None else old
        except FileNotFoundError:
            if wanted:
                raise NotFound(f"There is no file {place.label}. Leave out old_text to create it.") from None
        if not old:
            if not wanted:
                return Change(place, old, given)
        elif not wanted:
            raise InvalidInput(f"{place.label} exists already. Give the old_text to replace.")
        return Change(place, old, _replaced(old or "", wanted, given, arguments.get("replace_all", False), place.label))


def _replaced(text: str, wanted: str, given: str, everywhere: bool, label: str) -> str:
    if wanted == given:
        raise InvalidInput("old_text and new_text are the same.")
    plain = with_lf(text)
    if not (count := plain.count(wanted)):
        raise InvalidInput(f"old_text is not in {label}. Read the file, and copy the text with its white space.")
    if not everywhere and plain.find(wanted) != plain.rfind(wanted):
        raise InvalidInput(f"old_text is in {label} {max(count, 2)} times. Add lines around it, or set replace_all.")
    if len(text) + count * (len(given) - len(wanted)) > MAX_FILE_BYTES:
        raise TooLarge(f"The edit would make {label} longer than {MAX_FILE_BYTES:,} characters.")
    if "\r" not in text:
        return text.replace(wanted, given)
    line_end = cast(re.Match[str], _LINE_END.search(text))[0]
    pattern = f"(?:{_LINE_END.pattern})".join(map(re.escape, wanted.split("\n")))
    return re.sub(pattern, lambda found: given.replace("\n", line_end), text)


def _write(change: Change) -> None:
    path = change.place.path
    try:
        # `write_atomic` would make private folders.
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch()
    except OSError as error:
        raise write_failed(path, error) from None
    stored = read_bytes(path, MAX_FILE_BYTES)
    if with_lf(decode_text(stored, path)) != with_lf(change.old or ""):
        raise Conflict(f"{change.place.label} has unsaved changes in the editor. Ask the user to save it first.")
    mark = next(filter(stored.startswith, _MARKS))
    write_atomic(path, mark + change.new.encode(_MARKS[mark]))
