"""Finding records by their fields and days."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pillion.core.errors import InvalidInput, NotFound
from pillion.core.language import tr
from pillion.records import values
from pillion.records.days import Span, minute_of
from pillion.records.kinds import KINDS, OPEN_STATUSES, TASK, Kind
from pillion.records.store import Record, RecordStore, placeholders

DEFAULT_LIMIT, MAX_LIMIT = 20, 200
_NEWEST_FIRST = "e.day DESC, e.key DESC"
_MOST_PRESSING_FIRST = (
    # A day without a time comes after the times on it.
    f"r.status NOT IN {OPEN_STATUSES}, r.due_at IS NULL, r.due_at || 'Z', "
    "r.priority != 'HIGH', r.priority = 'LOW', key DESC"
)


@dataclass(frozen=True)
class Where:
    """Conditions that must all hold, on `e` (entries) and `r` (the type's table)."""

    sql: str = "1"
    values: tuple[object, ...] = ()

    def also(self, sql: str, *values: object) -> "Where":
        return Where(f"{self.sql} AND {sql}", (*self.values, *values))

    def among(self, column: str, choices: Sequence[str]) -> "Where":
        return self.also(f"{column} IN ({placeholders(choices)})", *choices) if choices else self

    def during(self, span: Span | None, column: str = "e.day") -> "Where":
        return self.also(f"{column} BETWEEN ? AND ?", span[0].isoformat(), span[1].isoformat()) if span else self

    def due(self, span: Span) -> "Where":
        return self.also("r.due_at BETWEEN ? AND ?", span[0].isoformat(), f"{span[1]}T24")

    def overdue(self, now: datetime) -> "Where":
        return self.also("r.due_at < ? AND r.due_at != ?", minute_of(now), now.date().isoformat())

    def not_overdue(self, now: datetime) -> "Where":
        return self.also("(r.due_at >= ? OR r.due_at = ?)", minute_of(now), now.date().isoformat())

    def tagged(self, tag: str) -> "Where":
        return self.also("EXISTS (SELECT 1 FROM json_each(r.tags) WHERE casefold(value) = ?)", tag.casefold())


class Page(NamedTuple):
    records: list[Record]
    total: int


def matching(store: RecordStore, kind: Kind, where: Where, limit: int, offset: int = 0) -> Page:
    if kind is TASK:
        order = _MOST_PRESSING_FIRST
    else:
        # Naming the type lets SQLite walk the entries in order.
        order, where = _NEWEST_FIRST, where.also("e.type = ?", kind.name)
    records = list(
        store.select(kind, f"WHERE {where.sql} ORDER BY {order} LIMIT ? OFFSET ?", *where.values, limit, offset)
    )
    if len(records) < limit and not offset:
        return Page(records, len(records))
    counted = f"SELECT count(*) FROM {kind.table} r JOIN entries e USING (key) WHERE {where.sql}"
    return Page(records, store.value(counted, *where.values))


def listed(store: RecordStore, where: Where, limit: int, offset: int) -> Page:
    """Records of any type. `where` may name only `e`."""
    entries = f"FROM entries e WHERE {where.sql}"
    page = store.run(
        f"SELECT type, id {entries} ORDER BY {_NEWEST_FIRST} LIMIT ? OFFSET ?", *where.values, limit, offset
    )
    records = [store.get(KINDS[kind_name], record_id) for kind_name, record_id in page.fetchall()]
    return Page(records, store.value(f"SELECT count(*) {entries}", *where.values))


def address_by_start(
    store: RecordStore, type_name: str | None, start: str, *, deleted_too: bool = False
) -> tuple[Kind, str]:
    """The record whose id is this, or alone starts so. The prefix that names its type may be left out."""
    start, found = values.text("id", start), set()
    for kind in [KINDS[type_name]] if type_name else KINDS.values():
        tables = [f"{kind.table} WHERE"] + [
            f"{t} WHERE type = '{kind.name}' AND" for t in ("changes", "withdrawn") if deleted_too
        ]
        for table, prefix in itertools.product(tables, (start, f"{kind.prefix}_{start}") if start else ()):
            starting = f"SELECT DISTINCT id FROM {table} id BETWEEN ?1 AND ?1 || char(0x10FFFF) ORDER BY id LIMIT 5"
            found |= {(kind.name, record_id) for (record_id,) in store.run(starting, prefix)}
    found = {address for address in found if address[1] == start} or found
    if len(found) > 1:
        listed_ids = ", ".join(map(" ".join, sorted(found)[:5]))
        raise InvalidInput(tr("Several ids start with {shown}: {ids}.", shown=values.quoted(start), ids=listed_ids))
    if not found:
        raise NotFound(tr("No {name} has the id {shown}.", name=type_name or tr("record"), shown=values.quoted(start)))
    [(kind_name, record_id)] = found
    return KINDS[kind_name], record_id


def by_start(store: RecordStore, type_name: str | None, start: str) -> Record:
    return store.get(*address_by_start(store, type_name, start))


def same_name(column: str, name: str) -> str:
    """A condition with one placeholder. NOCASE has an index, but it knows only the letters of English."""
    has_other_letters = any(not letter.isascii() and letter.lower() != letter.upper() for letter in name)
    return f"casefold({column}) = casefold(?)" if has_other_letters else f"{column} = ? COLLATE NOCASE"


def find_id(store: RecordStore, kind: Kind, written: str) -> str | None:
    """The project or website that an id, a domain or a name stands for. The exact spelling goes first."""
    tries = [
        ("id = ?", written),
        ("name = ?1 COLLATE NOCASE AND name = ?1", written),
        (same_name("name", written), written),
    ]
    if "domain" in kind.fields:
        tries.insert(1, ("domain = ?", values.bare_domain(written)))
    for condition, value in tries:
        found = store.run(f"SELECT id FROM {kind.table} WHERE {condition} LIMIT 2", value).fetchall()
        if len(found) > 1:
            shown = values.quoted(written)
            raise InvalidInput(
                tr(
                    "Several {name}s are named {shown}. Look them up, and give the id of the one that is meant.",
                    name=kind.name,
                    shown=shown,
                )
            )
        if found:
            return str(found[0][0])
    return None


def resolve_id(store: RecordStore, kind: Kind, written: str) -> str:
    if found := find_id(store, kind, written):
        return found
    shown = values.quoted(written)
    raise NotFound(tr("There is no {name} {shown}.", name=kind.name, shown=shown))
