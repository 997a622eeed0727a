"""Finding records by their fields and days."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pillion.core.errors import InvalidInput, NotFound
from pillion.core.language import tr
from pillion.records import values
from pillion.records.days import Span
from pillion.records.kinds import KINDS, OPEN_STATUSES, TASK, Kind
from pillion.records.store import Record, Store, placeholders

DEFAULT_LIMIT, MAX_LIMIT = 20, 200
_NEWEST_FIRST = "e.day DESC, e.key DESC"
_MOST_PRESSING_FIRST = (
    f"r.status NOT IN {OPEN_STATUSES}, r.due_at IS NULL, r.due_at, r.priority != 'HIGH', r.priority = 'LOW', key DESC"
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

    def tagged(self, tag: str) -> "Where":
        return self.also("EXISTS (SELECT 1 FROM json_each(r.tags) WHERE casefold(value) = ?)", tag.casefold())


class Page(NamedTuple):
    records: list[Record]
    total: int


def matching(store: Store, kind: Kind, where: Where, limit: int) -> Page:
    if kind is TASK:
        order = _MOST_PRESSING_FIRST
    else:
        # Naming the type lets SQLite walk the entries in order.
        order, where = _NEWEST_FIRST, where.also("e.type = ?", kind.name)
    records = list(store.select(kind, f"WHERE {where.sql} ORDER BY {order} LIMIT ?", *where.values, limit))
    if len(records) < limit:
        return Page(records, len(records))
    counted = f"SELECT count(*) FROM {kind.table} r JOIN entries e USING (key) WHERE {where.sql}"
    return Page(records, store.value(counted, *where.values))


def listed(store: Store, where: Where, limit: int, offset: int) -> Page:
    """Records of any type. `where` may name only `e`."""
    entries = f"FROM entries e WHERE {where.sql}"
    page = store.run(
        f"SELECT type, id {entries} ORDER BY {_NEWEST_FIRST} LIMIT ? OFFSET ?", *where.values, limit, offset
    )
    records = [store.get(KINDS[kind_name], record_id) for kind_name, record_id in page.fetchall()]
    return Page(records, store.value(f"SELECT count(*) {entries}", *where.values))


def find_id(store: Store, kind: Kind, written: str) -> str | None:
    """The project or website that an id, a domain or a name stands for. The exact spelling goes first."""
    tries = [
        ("id = ?", written),
        ("name = ?1 COLLATE NOCASE AND name = ?1", written),
        ("name = ? COLLATE NOCASE", written),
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


def resolve_id(store: Store, kind: Kind, written: str) -> str:
    if found := find_id(store, kind, written):
        return found
    shown = values.quoted(written)
    raise NotFound(tr("There is no {name} {shown}.", name=kind.name, shown=shown))
