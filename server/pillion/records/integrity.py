"""What must hold between records: references lead somewhere, and names are not taken twice."""

from pillion.core.errors import Conflict, Referenced
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.records import values
from pillion.records.kinds import KINDS, TASK, Kind
from pillion.records.queries import same_name
from pillion.records.store import Record, RecordStore

MAX_REFERENCES_LISTED = 200
_REFERENCES_IN_MESSAGE = 20


def check_fits(store: RecordStore, record: Record, before: Record | None = None) -> None:
    """These errors quote no stored text, because creating a record needs no consent to read any."""
    kind, row = record.kind, record.row
    for field in kind.references:
        if row[field.name] is not None:
            store.get(KINDS[field.target], row[field.name])
    for field in kind.unique:
        if before and before.row[field.name] == row[field.name]:
            continue
        same = f"SELECT id FROM {kind.table} WHERE {same_name(field.column, row[field.name])} AND key != ?"
        if other := store.value(same, row[field.name], record.key):
            raise Conflict(
                tr(
                    "A {name} with the {field} {shown} already exists: {other}.",
                    name=kind.name,
                    field=field.name,
                    shown=values.quoted(row[field.name]),
                    other=other,
                ),
                id=other,
            )


def check_unreferenced(store: RecordStore, target: Kind, first_key: int, last_key: int) -> None:
    """No record outside this range of keys may refer to a `target` inside it."""
    ids = f"(SELECT id FROM {target.table} WHERE key BETWEEN ?2 AND ?3)"
    ways = [
        (kind, field.name, f"{field.column} IN {ids}")
        for kind in KINDS.values()
        for field in kind.references
        if field.target == target.name
    ]
    ways.append((TASK, "sourceId", f"source_type = ?1 AND source_id IN {ids}"))
    pointing = " UNION ALL ".join(
        f"SELECT key, '{kind.name}' AS type, id, '{field}' AS field, {kind.title.column} AS title "
        f"FROM {kind.table} WHERE {condition} AND key NOT BETWEEN ?2 AND ?3"
        for kind, field, condition in ways
    )
    found = store.run(
        f"SELECT count(*) OVER (), type, id, min(field), title FROM ({pointing}) GROUP BY key ORDER BY key LIMIT ?4",
        *(target.name, first_key, last_key, MAX_REFERENCES_LISTED),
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
            name=target.name,
            total=total,
            listed=listed,
        ),
        references=references,
        total=total,
    )
