"""Creating, updating and deleting, for every type. Each runs inside the caller's write transaction."""

from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput
from pillion.core.language import tr
from pillion.records import history, links, values
from pillion.records.integrity import check_fits, check_unreferenced
from pillion.records.kinds import TASK, Kind
from pillion.records.store import Record, RecordStore, new_id
from pillion_protocol.base import Json


class RowVersions(NamedTuple):
    before: Record | None
    after: Record | None


def create(store: RecordStore, kind: Kind, given: Json, day: str | None = None) -> tuple[Record, int]:
    """`given` has been cleaned. `day` files a record that has no date of its own. Gives the change's number too."""
    now, today = timestamp(), store.today.isoformat()
    values.check_not_in_future(given, today)
    row = values.completed(kind.fields, {**given, "id": new_id(kind)}, today, now)
    if kind is TASK:
        _settle_task(row, today)
    record = Record(kind, store.reserve_keys(1), store.day_of(kind, row, day), row)
    check_fits(store, record)
    store.put(record)
    return record, history.remember(store, "create", record)


def _settle_task(row: Json, today: str) -> None:
    row["doneAt"] = (row["doneAt"] or today) if row["status"] == "DONE" else None


def current(store: RecordStore, kind: Kind, record_id: str, expected_revision: str) -> Record:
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


def update(store: RecordStore, before: Record, patch: Json, day: str | None = None) -> tuple[Record, int | None]:
    """As `create`. A patch that changes nothing leaves no trace."""
    if not (patch or day):
        raise InvalidInput(tr("Give at least one field to change."))
    kind, today, row = before.kind, store.today.isoformat(), {**before.row, **patch}
    values.check_not_in_future({name: row[name] for name in patch if row[name] != before.row[name]}, today)
    if kind is TASK:
        _settle_task(row, today)
        if patch.keys() & {"sourceType", "sourceId"} and (row["sourceType"] is None) != (row["sourceId"] is None):
            raise InvalidInput(tr("sourceType and sourceId must both have a value, or both be null."))
    after = before._replace(row=row, day=store.day_of(kind, row, day or before.day))
    if after == before:
        return before, None
    if "updatedAt" in row:
        row["updatedAt"] = timestamp()
    check_fits(store, after, before)
    store.put(after, before)
    return after, history.remember(store, "update", before)


def delete(store: RecordStore, record: Record, *, permanent: bool) -> int | None:
    check_unreferenced(store, record.kind, record.key, record.key)
    links.remove(store, own_links := links.of(store, record))
    store.remove(record)
    if not permanent:
        return history.remember(store, "delete", record, own_links)
    history.forget(store, (record.kind, record.id))
    return None
