"""Creating, updating, deleting and undoing, for every type. Each runs inside the caller's write transaction."""

import json
import time
from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, NotFound, Referenced
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.records import links, values
from pillion.records.kinds import KINDS, TASK, Kind
from pillion.records.store import Record, Store, new_id
from pillion_protocol.base import Json

UNDO_DAYS = 7
MAX_REFERENCES_LISTED = 200
_REFERENCES_IN_MESSAGE = 20


class Change(NamedTuple):
    before: Record | None
    after: Record | None


def create(store: Store, kind: Kind, given: Json) -> Record:
    """`given` has been cleaned."""
    now, today = timestamp(), store.today.isoformat()
    values.check_not_in_future(given, today)
    row = values.completed(kind.fields, {**given, "id": new_id(kind)}, today, now)
    record = Record(kind, store.reserve_keys(1), store.day_of(kind, row), row)
    _check_fits(store, record)
    store.put(record)
    forget_expired(store)
    return record


def current(store: Store, kind: Kind, record_id: str, expected_revision: str) -> Record:
    record = store.get(kind, record_id)
    if record.revision != expected_revision:
        raise Conflict(
            tr(
                "The {name} has changed since that revision, so nothing was done. Read it again, and check "
                "that the change is still wanted.",
                name=kind.name,
            )
        )
    return record


def update(store: Store, before: Record, patch: Json) -> Record:
    """`patch` has been cleaned. One that changes nothing leaves no trace."""
    if not patch:
        raise InvalidInput(tr("Give at least one field to change."))
    kind, today, row = before.kind, store.today.isoformat(), {**before.row, **patch}
    values.check_not_in_future({name: row[name] for name in patch if row[name] != before.row[name]}, today)
    if kind is TASK:
        row["doneAt"] = (row["doneAt"] or today) if row["status"] == "DONE" else None
        if patch.keys() & {"sourceType", "sourceId"} and (row["sourceType"] is None) != (row["sourceId"] is None):
            raise InvalidInput(tr("sourceType and sourceId must both have a value, or both be null."))
    if row == before.row:
        return before
    if "updatedAt" in row:
        row["updatedAt"] = timestamp()
    after = before._replace(row=row, day=row[kind.dated] if kind.dated else before.day)
    _check_fits(store, after, before)
    store.put(after, before)
    _remember(store, "update", before, [])
    return after


def delete(store: Store, record: Record, *, permanent: bool) -> None:
    _check_unreferenced(store, record)
    links.remove(store, own_links := links.of(store, record))
    store.remove(record)
    if permanent:
        forget(store, record.kind, record.id)
    else:
        _remember(store, "delete", record, own_links)


def undo(store: Store, target: tuple[Kind, str] | None) -> tuple[Record | None, Record]:
    """Take back the latest change of one record, or of any. Gives the record before and after."""
    forget_expired(store)
    condition, named = ("WHERE type = ? AND id = ?", (target[0].name, target[1])) if target else ("", ())
    latest = f"SELECT number, type, key, day, row, links FROM changes {condition} ORDER BY number DESC LIMIT 1"
    if not (found := store.run(latest, *named).fetchone()):
        raise NotFound(
            tr(
                "There is no update or delete to undo. They can be undone for {undo_days} days, unless permanent.",
                undo_days=UNDO_DAYS,
            )
        )
    number, kind_name, key, day, row, old_links = found
    restored = Record(KINDS[kind_name], key, day, json.loads(row))
    replaced = store.find(restored.kind, restored.id)
    try:
        _check_fits(store, restored, replaced)
    except (Conflict, NotFound) as error:
        raise Conflict(tr("The change cannot be undone now. {error}", error=error)) from None
    store.put(restored, replaced)
    store.run("DELETE FROM changes WHERE number = ?", number)
    for link in json.loads(old_links):
        _restore_link(store, link)
    return replaced, restored


def _restore_link(store: Store, link: Json) -> None:
    for kind_name, record_id in links.ends(link):
        if not store.find(KINDS[kind_name], record_id):
            # It comes back with its other end, if that delete is undone too.
            store.run(
                "UPDATE changes SET links = json_insert(links, '$[#]', json(?)) "
                "WHERE type = ? AND id = ? AND action = 'delete'",
                *(json.dumps(link), kind_name, record_id),
            )
            return
    links.add(store, link)


def _remember(store: Store, action: str, record: Record, own_links: list[Json]) -> None:
    forget_expired(store)
    row, kept_links = (json.dumps(value, ensure_ascii=False) for value in (record.row, own_links))
    store.run(
        "INSERT INTO changes (made_at, action, type, id, key, day, row, links) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(timestamp(), action, record.kind.name, record.id, record.key, record.day, row, kept_links),
    )


def forget_expired(store: Store) -> None:
    store.run("DELETE FROM changes WHERE made_at < ?", timestamp(time.time() - UNDO_DAYS * 24 * 3600))


def forget(store: Store, kind: Kind, record_id: str) -> int:
    return store.run("DELETE FROM changes WHERE type = ? AND id = ?", kind.name, record_id).rowcount


def _check_fits(store: Store, record: Record, before: Record | None = None) -> None:
    """These errors quote no stored text, because creating a record needs no consent to read any."""
    kind, row = record.kind, record.row
    for field in kind.references:
        if row[field.name] is not None:
            store.get(KINDS[field.target], row[field.name])
    for field in kind.unique:
        if before and before.row[field.name] == row[field.name]:
            continue
        same = f"SELECT id FROM {kind.table} WHERE {field.column} = ? COLLATE NOCASE AND key != ?"
        if other := store.value(same, row[field.name], record.key):
            shown = values.quoted(row[field.name])
            raise Conflict(
                tr(
                    "A {name} with the {field} {shown} already exists: {other}.",
                    name=kind.name,
                    field=field.name,
                    shown=shown,
                    other=other,
                ),
                id=other,
            )


def _check_unreferenced(store: Store, record: Record) -> None:
    ways = [
        (kind, field.name, f"{field.column} = ?2")
        for kind in KINDS.values()
        for field in kind.references
        if field.target == record.kind.name
    ]
    ways.append((TASK, "sourceId", "source_type = ?1 AND source_id = ?2"))
    pointing = " UNION ALL ".join(
        f"SELECT key, '{kind.name}' AS type, id, '{field}' AS field, {kind.title.column} AS title "
        f"FROM {kind.table} WHERE {condition} AND key != ?3"
        for kind, field, condition in ways
    )
    found = store.run(
        f"SELECT count(*) OVER (), type, id, min(field), title FROM ({pointing}) GROUP BY key ORDER BY key LIMIT ?4",
        *(record.kind.name, record.id, record.key, MAX_REFERENCES_LISTED),
    ).fetchall()
    if not found:
        return
    total = found[0][0]
    references = [dict(zip(("type", "id", "field", "title"), columns[1:], strict=True)) for columns in found]
    listed = "".join(
        f"\n- {other['type']} {other['id']} ({other['field']}): {one_line(other['title'], 80)}"
        for other in references[:_REFERENCES_IN_MESSAGE]
    )
    raise Referenced(
        tr(
            "Not deleted: other records refer to this {name} ({total}). Clear or change their references "
            "first.{listed}",
            name=record.kind.name,
            total=total,
            listed=listed,
        ),
        references=references,
        total=total,
    )
