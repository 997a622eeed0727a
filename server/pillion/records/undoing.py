"""Undoing and redoing. Both swap the present state for the one that the history holds, so neither loses anything."""

import json
from typing import NamedTuple

from pillion.core.errors import Conflict, NotFound, Referenced
from pillion.core.language import tr
from pillion.records import history, index, links
from pillion.records.history import LoggedChange, Target
from pillion.records.integrity import check_fits, check_unreferenced
from pillion.records.kinds import KINDS
from pillion.records.store import Record, RecordStore
from pillion_protocol.base import Json
from pillion_protocol.records import RecordChange


class Reversal(NamedTuple):
    change: RecordChange
    # Of a change to one record.
    before: Record | None
    after: Record | None


def undo(store: RecordStore, target: Target | int | None = None) -> Reversal:
    """Take back the change with this number, or the latest of one record, or of any."""
    return _reverse(store, _chosen(store, target, undone=False))


def undo_edit(store: RecordStore, target: Target | None) -> Reversal:
    """Take back the latest update or delete, but never past a later addition or import, which is what was meant."""
    last = history.latest(store, target, undone=False)
    if not last or last.action in ("update", "delete"):
        return undo(store, target)
    change = history.describe(store, last)
    if last.action == "import":
        cure = tr("The latest change is {change}, which `pillion records undo` takes back.", change=change)
    else:
        cure = tr(
            "The latest change is {change}. To take it back, delete {type} {id}.",
            change=change,
            type=last.type,
            id=last.id,
        )
    if not history.latest(store, target, undone=False, only_edits=True):
        raise NotFound(cure)
    raise Conflict(cure + tr(" To undo an earlier update or delete, name its record."))


def redo(store: RecordStore, target: Target | int | None = None) -> Reversal:
    return _reverse(store, _chosen(store, target, undone=True))


def _chosen(store: RecordStore, target: Target | int | None, *, undone: bool) -> LoggedChange:
    history.forget_expired(store)
    if isinstance(target, int):
        if bool((entry := history.numbered(store, target)).undone) != undone:
            raise Conflict(tr("That was done already."))
        return entry
    if found := history.latest(store, target, undone=undone):
        return found
    if undone:
        raise NotFound(tr("There is nothing to redo."))
    raise NotFound(tr("There is nothing to undo. A change can be undone for {days} days.", days=history.UNDO_DAYS))


def _reverse(store: RecordStore, entry: LoggedChange) -> Reversal:
    change, before, after = history.as_change(store, entry), None, None
    try:
        if entry.action != "import":
            before, after = _swap(store, entry)
        elif entry.undone:
            _bring_back(store, entry)
        else:
            _withdraw(store, entry)
    except (Conflict, NotFound, Referenced) as error:
        if entry.undone:
            raise Conflict(tr("Cannot redo {change} now. {error}", change=change.description, error=error)) from None
        raise Conflict(tr("Cannot undo {change} now. {error}", change=change.description, error=error)) from None
    return Reversal(change, before, after)


def _swap(store: RecordStore, entry: LoggedChange) -> tuple[Record | None, Record | None]:
    kind = KINDS[entry.type]
    present, kept = store.find(kind, entry.id), entry.kept
    is_next = entry == history.latest(store, (kind, entry.id), undone=bool(entry.undone))
    if not is_next or bool(present) != (entry.action == "update" or not kept):
        raise Conflict(tr("The record has been changed since."))
    own_links = []
    if kept:
        check_fits(store, kept, present)
        store.put(kept, present)
        _restore_links(store, json.loads(entry.links))
    elif present:
        check_unreferenced(store, kind, present.key, present.key)
        links.remove(store, own_links := links.of(store, present))
        store.remove(present)
    history.flip(store, entry, present, own_links)
    return present, kept


def _restore_links(store: RecordStore, kept_links: list[Json]) -> None:
    for link in kept_links:
        missing = [(name, record_id) for name, record_id in links.ends(link) if not store.find(KINDS[name], record_id)]
        if not missing:
            links.add(store, link)
            continue
        # It comes back with its other end, if that is brought back too.
        store.run(
            "UPDATE changes SET links = json_insert(links, '$[#]', json(?1)) WHERE type = ?2 AND id = ?3 "
            "AND action != 'update' OR number IN (SELECT change FROM withdrawn WHERE type = ?2 AND id = ?3)",
            *(json.dumps(link), *missing[0]),
        )


def _withdraw(store: RecordStore, entry: LoggedChange) -> None:
    """The records of an import have neighbouring keys."""
    keys = (entry.key, entry.last_key)
    still_here = "key IN (SELECT key FROM entries WHERE key BETWEEN ? AND ?)"
    for later in history.select(store, f"action = 'update' AND NOT undone AND {still_here}", *keys):
        raise Conflict(tr("First undo {change}, which came after it.", change=history.describe(store, later)))
    imported = "IN (SELECT type, id FROM entries WHERE key BETWEEN ?1 AND ?2)"
    attached = links.select(store, f"(from_type, from_id) {imported} OR (to_type, to_id) {imported}", *keys)
    taken = links.remove(store, [*json.loads(entry.links), *attached])
    for kind in reversed(KINDS.values()):
        check_unreferenced(store, kind, *keys)
        records = store.select(kind, "WHERE key BETWEEN ? AND ?", *keys)
        store.connection.executemany(
            "INSERT INTO withdrawn VALUES (?, ?, ?, ?, ?, ?)",
            ((r.key, entry.number, r.day, kind.name, r.id, json.dumps(r.row, ensure_ascii=False)) for r in records),
        )
        store.run(f"DELETE FROM {kind.table} WHERE key BETWEEN ? AND ?", *keys)
    store.run("DELETE FROM entries WHERE key BETWEEN ? AND ?", *keys)
    index.remove(store.connection, *keys)
    history.flip(store, entry, None, taken)


def _bring_back(store: RecordStore, entry: LoggedChange) -> None:
    for kind in KINDS.values():
        held = "SELECT key, day, row FROM withdrawn WHERE change = ? AND type = ? ORDER BY key"
        for key, day, row in store.run(held, entry.number, kind.name):
            record = Record(kind, key, day, json.loads(row))
            if store.find(kind, record.id):
                raise Conflict(tr("Its records have been imported again since."))
            check_fits(store, record)
            store.put(record)
    store.run("DELETE FROM withdrawn WHERE change = ?", entry.number)
    _restore_links(store, kept_links := json.loads(entry.links))
    history.flip(store, entry, None, kept_links)
