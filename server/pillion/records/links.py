"""Explicit links between any two records. Unlike a reference, a link never blocks a delete."""

from collections.abc import Iterable, Iterator

from pillion.records.kinds import LINK_FIELDS
from pillion.records.store import Record, RecordStore
from pillion_protocol.base import Json

COLUMNS = ", ".join(field.column for field in LINK_FIELDS.values())
_AT_EITHER_END = "(from_type, from_id) = (?1, ?2) OR (to_type, to_id) = (?1, ?2)"
_SAME_LINK = "(from_type, from_id, relation_type, to_type, to_id) = (?, ?, ?, ?, ?)"


def ends(link: Json) -> list[tuple[str, str]]:
    return [(link["fromType"], link["fromId"]), (link["toType"], link["toId"])]


def select(store: RecordStore, condition: str = "1", *values: object) -> Iterator[Json]:
    for columns in store.run(f"SELECT {COLUMNS} FROM relations WHERE {condition} ORDER BY rowid", *values):
        yield dict(zip(LINK_FIELDS, columns, strict=True))


def of(store: RecordStore, record: Record) -> list[Json]:
    return list(select(store, _AT_EITHER_END, record.kind.name, record.id))


def _identity(link: Json) -> list[str]:
    return [link[name] for name in LINK_FIELDS if name != "createdAt"]


def add(store: RecordStore, link: Json) -> Json:
    """The stored link, which is the older one if it was there already."""
    store.run(
        f"INSERT OR IGNORE INTO relations ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", *_identity(link), link["createdAt"]
    )
    [stored] = select(store, _SAME_LINK, *_identity(link))
    return stored


def remove(store: RecordStore, links: Iterable[Json]) -> list[Json]:
    """Gives those that were there."""
    return [link for link in links if store.run(f"DELETE FROM relations WHERE {_SAME_LINK}", *_identity(link)).rowcount]
