"""`edit_file` and `write_file`. A file keeps its encoding, its line ends, its mode and its hard links."""

import asyncio
import contextlib
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pillion.core.client import Client
from pillion.core.diffs import file_change
from pillion.core.errors import Conflict, InvalidInput, PillionError, TooLarge, Unreadable, WriteFailed
from pillion.core.files import MAX_SOURCE_BYTES, decode_source, encode_like, overwrite, read_bytes, write_failed
from pillion.core.footprint import Footprint
from pillion.core.guard import REDACTED, redact, secret_spans
from pillion.core.text import encodable, is_text, with_lf
from pillion.core.threads import finish_in_thread
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import Turn
from pillion.tools.workspace.consent import file_plan
from pillion.tools.workspace.diagnostics import new_diagnostics
from pillion.tools.workspace.line_ends import mixes_ends, replace_keeping_ends, with_ends_of
from pillion.tools.workspace.nearest import nearest_text
from pillion.tools.workspace.paths import Paths, WorkspacePath
from pillion.tools.workspace.texts import Current, current_text, saved_text
from pillion_protocol.base import Json
from pillion_protocol.changes import FileChange

# From a file's text, or None if it does not exist, to its new text.
Rewrite = Callable[[WorkspacePath, str | None], str]


class _NoMatch(InvalidInput):
    """Its message may quote the file."""


@dataclass(frozen=True)
class Change:
    place: WorkspacePath
    old: Current
    new: str

    def described(self) -> FileChange:
        old, new = self.old.text and with_lf(self.old.text), with_lf(self.new)
        # A change of line ends alone must show too.
        old, new = (self.old.text, self.new) if old == new else (old, new)
        return file_change(self.place.path, self.place.label, old, new)

    def touches_a_secret(self) -> bool:
        """Otherwise the model could take away what marks a secret, and then read it."""
        return bool(old := _secrets(self.old.text or "")) and not old <= _secrets(self.new)


def _secrets(text: str) -> Counter[str]:
    return Counter(with_lf(text[start:end]) for start, end in secret_spans(text))


class Editing:
    def __init__(self, paths: Paths, client: Client) -> None:
        self._paths = paths
        self._client = client

    async def prepare_edit(self, arguments: Json, turn: Turn | None) -> Plan:
        return await self._prepare(arguments["path"], partial(self._edited, arguments), turn)

    async def prepare_write(self, arguments: Json, turn: Turn | None) -> Plan:
        return await self._prepare(arguments["path"], partial(_written, arguments["text"]), turn)

    async def _prepare(self, written: str, rewrite: Rewrite, turn: Turn | None) -> Plan:
        if written.endswith(("/", "\\")):
            raise InvalidInput("path names a folder. Give a file in it, and the folder is made with the file.")
        place, change = await asyncio.to_thread(self._paths.locate_for_change, written), None
        try:
            old = await current_text(self._client, place.path)
            change = Change(place, old, await asyncio.to_thread(rewrite, place, old.text))
        except PillionError as error:
            # Whether `old_text` is in a secret file is itself a secret, until the user agrees.
            if not place.is_secret and not isinstance(error, _NoMatch):
                raise
            execute = partial(_fail, error, place)
            if not place.is_secret:
                return Plan(execute)
        else:
            execute = partial(self._apply, written, change, turn)

        def plan() -> Plan:
            changes = [change.described() if change else FileChange(path=encodable(str(place.path)), kind="modified")]
            is_secret = place.is_secret or (change and change.touches_a_secret())
            return file_plan(self._paths.home, execute, changes, place.label if is_secret else None, written)

        return await asyncio.to_thread(plan)

    async def _apply(self, written: str, change: Change, turn: Turn | None) -> Outcome:
        place, old, applied = change.place, change.old.text, None
        now = await asyncio.to_thread(self._paths.locate_for_change, written)
        if now != place or (await current_text(self._client, place.path)).text != old:
            raise Conflict(f"{place.label} changed while the user looked at the diff. Read it again, then edit it.")
        before = await self._client.diagnostics(place.path, after_change=False) if turn else None
        if old is not None and await asyncio.to_thread(_suits_an_editor, change):
            applied = await self._client.apply_edit(place.path, old, change.new)
            if applied is False:
                raise WriteFailed(f"The editor did not apply the edit to {place.label}.")
            if applied and turn:
                turn.note_editor_edit(place.path, old, change.new)
        if applied is None:
            await finish_in_thread(_store, change)
        done = f"{'Created' if old is None else 'Edited'} {place.label}{' in the editor' if applied else ''}."
        problems, quoted = await new_diagnostics(self._client, self._paths, place.path, before)
        if applied and await asyncio.to_thread(_is_still_unsaved, change):
            done += " It is not saved yet, so searches and commands may see the old text."
        return Outcome(done + problems, files=[place.path], footprint=quoted)

    def _edited(self, arguments: Json, place: WorkspacePath, old: str | None) -> str:
        wanted, given = with_lf(arguments.get("old_text", "")), arguments["new_text"]
        if not wanted:
            if old:
                raise InvalidInput(f"{place.label} exists already. Give the old_text to replace, or use write_file.")
            return _written(given, place, old)
        if old is None:
            raise self._paths.missing(place, advice="Leave out old_text to create it.")
        _check(given, old)
        if wanted == given:
            raise InvalidInput("old_text and new_text are the same.")
        plain = with_lf(old)
        if not (count := plain.count(wanted)):
            nearest = nearest_text(redact(plain), wanted)
            advice = f"The nearest text is in {nearest}" if nearest else "Read the file, and copy the text exactly."
            raise _NoMatch(f"old_text is not in {place.label}. {advice}")
        if not arguments.get("replace_all") and (first := plain.find(wanted)) != (last := plain.rfind(wanted)):
            lines = " and ".join(str(plain.count("\n", 0, at) + 1) for at in (first, last))
            raise InvalidInput(
                f"old_text is in {place.label} {max(count, 2)} times, among them in lines {lines}. "
                "Add lines around it, or set replace_all."
            )
        if len(old) + count * (len(given) - len(wanted)) > MAX_SOURCE_BYTES:
            raise TooLarge(f"The edit would make {place.label} longer than {MAX_SOURCE_BYTES:,} characters.")
        return replace_keeping_ends(old, wanted, given)


async def _fail(error: PillionError, place: WorkspacePath) -> Outcome:
    return Outcome.of_error(error, Footprint.of_roots([place.root]))


def _check(given: str, old: str | None) -> None:
    if not is_text(given):
        raise InvalidInput("The new text holds control characters, and only text can be written.")
    if REDACTED in given and REDACTED not in (old or ""):
        raise InvalidInput(f"{REDACTED} stands for text that you were not shown. Edit around it.")
    if len(given) > MAX_SOURCE_BYTES:
        raise TooLarge(f"The new text is longer than {MAX_SOURCE_BYTES:,} characters.")


def _written(given: str, place: WorkspacePath, old: str | None) -> str:
    _check(given, old)
    # A text with CRs of its own is meant as it stands.
    return with_ends_of(old, given) if old and "\r" not in given else given


def _suits_an_editor(change: Change) -> bool:
    """An editor gives a whole file one kind of line end."""
    return change.old.is_unsaved or not mixes_ends(f"{change.old.text} {change.new}")


def _is_still_unsaved(change: Change) -> bool:
    with contextlib.suppress(Unreadable):
        return with_lf(saved_text(change.place.path) or "") != with_lf(change.new)
    return False


def _store(change: Change) -> None:
    path, label = change.place.path, change.place.label
    if change.old.is_unsaved:
        raise Conflict(f"{label} has unsaved changes in the editor. Ask the user to save it first.")
    if change.old.text is not None:
        stored = read_bytes(path, MAX_SOURCE_BYTES)
        if decode_source(stored, path) != change.old.text:
            raise Conflict(f"{label} has just changed. Read it again, then edit it.")
        return overwrite(path, encode_like(stored, change.new))
    try:
        # `write_atomic` would make a private file in private folders.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        raise write_failed(path, error) from None
    try:
        overwrite(path, change.new.encode())
    except WriteFailed:
        os.unlink(path)
        raise
