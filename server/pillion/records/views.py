"""Records and their types, as clients are given them."""

import re
from collections.abc import Sequence

from pillion.core.search_terms import Term
from pillion.records import excerpts, labels, reviews
from pillion.records.days import Span, is_overdue
from pillion.records.kinds import FILED_ON, KINDS, OPEN_STATUSES, Field, Kind
from pillion.records.store import Record, RecordStore
from pillion_protocol.records import (
    RecordChoice,
    RecordField,
    RecordKind,
    RecordReview,
    RecordView,
    ReviewDay,
    ReviewSection,
)


def record_kinds() -> list[RecordKind]:
    return [
        RecordKind(type=KINDS[name].name, label=one, plural=many, fields=list(map(_field, _form_fields(KINDS[name]))))
        for name, (one, many) in labels.of_types().items()
    ]


def _form_fields(kind: Kind) -> list[Field]:
    """The title first, and long texts last."""
    fields = [field for field in kind.editable.values() if not field.for_programs]
    fields += [] if kind.dated else [Field(FILED_ON, "day")]
    return sorted(fields, key=lambda field: (field is not kind.title, field.shape == "text"))


def _field(field: Field) -> RecordField:
    return RecordField(
        name=field.name,
        label=labels.of_fields()[field.name],
        shape=field.shape,
        required=field.required,
        nullable=field.nullable,
        default=field.default,
        choices=[RecordChoice(value=value, label=labels.of_choices()[value]) for value in field.choices],
        target=KINDS[field.target].name if field.target else None,
    )


def view(store: RecordStore, record: Record, matched: re.Pattern[str] = excerpts.NO_WORDS) -> RecordView:
    due = record.row.get("status") in OPEN_STATUSES and record.row["dueAt"]
    return RecordView(
        type=record.kind.name,
        id=record.id,
        title=record.title,
        row=record.row,
        revision=record.revision,
        day=record.day,
        overdue=is_overdue(due, store.now) if due else None,
        heading=excerpts.marked(record.title, matched),
        excerpt=excerpts.marked(excerpts.body_of(record), matched),
    )


def views(store: RecordStore, records: Sequence[Record], terms: Sequence[Term] = ()) -> list[RecordView]:
    matched = excerpts.pattern_of(excerpts.matched_words(terms, records))
    return [view(store, record, matched) for record in records]


def review(store: RecordStore, span: Span) -> RecordReview:
    named = labels.of_sections(is_past=(is_past := span[1] < store.today))
    # These say how things stand today.
    left_out = ("tasksOpen", "websites") if is_past else ()
    return RecordReview(
        days=[ReviewDay(date=day, counts=counts) for day, counts in reviews.activity(store, span).items()],
        sections=[
            ReviewSection(name=name, label=named[name], records=views(store, page.records), total=page.total)
            for name, page in reviews.sections(store, span).items()
            if name not in left_out
        ],
    )
