"""The changes of the last days. Each holds the state that undoing it, or else redoing it, would bring back."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.errors import NotFound
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.records.kinds import KINDS, Kind
from pillion.records.store import Record, RecordStore
from pillion_protocol.base import Json
from pillion_protocol.records import ChangeAction, RecordChange

UNDO_DAYS = 7
Target = tuple[Kind, str]


class LoggedChange(NamedTuple):
    number: int
    made_at: str
    action: ChangeAction
    # An import has no type, and its file's name for an id.
    type: str
    id: str
    key: int
    last_key: int
    day: str
    # JSON. None where the record did not exist.
    row: str | None
    links: str
    # 0 while the change is in force. Otherwise it counts up with each undo.
    undone: int

    @property
    def kept(self) -> Record | None:
        return Record(KINDS[self.type], self.key, self.day, json.loads(self.row)) if self.row else None


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _oldest() -> str:
    return timestamp(time.time() - UNDO_DAYS * 24 * 3600)


def _add(store: RecordStore, *columns: object) -> int:
    forget_expired(store)
    added = f"INSERT INTO changes ({', '.join(LoggedChange._fields[1:-1])}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    return store.run(added, timestamp(), *columns).lastrowid or 0


def remember(store: RecordStore, action: ChangeAction, record: Record, own_links: Sequence[Json] = ()) -> int:
    """`record` is what was created, or what was replaced. Gives the change's number."""
    store.run("DELETE FROM changes WHERE type = ? AND id = ? AND undone", record.kind.name, record.id)
    row = None if action == "create" else _as_json(record.row)
    return _add(
        store, action, record.kind.name, record.id, record.key, record.key, record.day, row, _as_json(own_links)
    )


def remember_import(store: RecordStore, name: str, first_key: int, last_key: int, added_links: Sequence[Json]) -> int:
    return _add(store, "import", "", name, first_key, last_key, "", None, _as_json(added_links))


def flip(store: RecordStore, entry: LoggedChange, displaced: Record | None, own_links: Sequence[Json]) -> None:
    """Note that the change was undone or redone, and keep what that displaced."""
    undone = 0 if entry.undone else store.value("SELECT ifnull(max(undone), 0) + 1 FROM changes WHERE undone")
    day, row = (displaced.day, _as_json(displaced.row)) if displaced else (entry.day, None)
    store.run(
        "UPDATE changes SET made_at = ?, day = ?, row = ?, links = ?, undone = ? WHERE number = ?",
        *(timestamp(), day, row, _as_json(own_links), undone, entry.number),
    )


def select(store: RecordStore, condition: str, *values: object) -> Iterator[LoggedChange]:
    """In the order in which they would be undone, or redone."""
    columns = ", ".join(LoggedChange._fields)
    statement = f"SELECT {columns} FROM changes WHERE +made_at >= ? AND {condition} ORDER BY undone DESC, number DESC"
    return map(LoggedChange._make, store.run(statement, _oldest(), *values))


def numbered(store: RecordStore, number: int) -> LoggedChange:
    for entry in select(store, "number = ?", number):
        return entry
    raise NotFound(tr("That change can no longer be undone or redone."))


def latest(store: RecordStore, target: Target | None, *, undone: bool, only_edits: bool = False) -> LoggedChange | None:
    """What an undo would take back next, or with `undone`, what a redo would."""
    conditions = ["undone" if undone else "NOT undone"]
    conditions += ["action IN ('update', 'delete')"] if only_edits else []
    conditions += ["type = ? AND id = ?"] if target else []
    named = (target[0].name, target[1]) if target else ()
    entries = select(store, " AND ".join(conditions), *named)
    return next((entry for entry in entries if not _is_displaced(store, entry)), None)


def _is_displaced(store: RecordStore, entry: LoggedChange) -> bool:
    """Whether an import has brought in another record under its id."""
    present = entry.type and store.find(KINDS[entry.type], entry.id)
    return bool(present and present.key != entry.key)


def describe(store: RecordStore, entry: LoggedChange) -> str:
    """For people. It fits after "Undo"."""
    if entry.action == "import":
        return tr("importing {file}", file=entry.id)
    record = store.find(KINDS[entry.type], entry.id) or entry.kept
    title = one_line(record.title, 60) if record else entry.id
    return {
        "create": tr("adding “{title}”", title=title),
        "update": tr("changing “{title}”", title=title),
        "delete": tr("deleting “{title}”", title=title),
    }[entry.action]


def as_change(store: RecordStore, entry: LoggedChange) -> RecordChange:
    return RecordChange(change=entry.number, action=entry.action, description=describe(store, entry))


def forget_expired(store: RecordStore) -> None:
    store.run("DELETE FROM changes WHERE made_at < ?", _oldest())


def forget(store: RecordStore, target: Target | None) -> int:
    """Drop the past of one record, or of all. Gives the number of versions that it held."""
    condition, named = ("type = ? AND id = ?", (target[0].name, target[1])) if target else ("1", ())
    versions = store.run(f"DELETE FROM withdrawn WHERE {condition}", *named).rowcount
    versions += store.value(f"SELECT count(row) FROM changes WHERE {condition}", *named)
    store.run(f"DELETE FROM changes WHERE {condition}", *named)
    return int(versions)
