"""Finding and changing personal records."""

from collections.abc import Callable
from typing import TypeVar

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.search_terms import Term
from pillion.records import changes, history, queries, questions, undoing, values, views
from pillion.records.catalogue import BY_NAME
from pillion.records.days import today_in, week_of
from pillion.records.kinds import FILED_ON, KINDS, OPEN_STATUSES, TASK
from pillion.records.queries import Where
from pillion.records.related import related
from pillion.records.search import Hit, as_beginning, search, terms_of
from pillion.records.store import RecordStore
from pillion_protocol.base import Empty
from pillion_protocol.records import (
    DeleteRecordParams,
    ListRecordsParams,
    RecordChange,
    RecordChanged,
    RecordChangeParams,
    RecordHistory,
    RecordKinds,
    RecordList,
    RecordParams,
    RecordReview,
    RecordView,
    ReviewRecordsParams,
    SaveRecordParams,
    SearchRecordsParams,
)

T = TypeVar("T")


async def _in_transaction(session: Session, work: Callable[[RecordStore], T], *, writes: bool = False) -> T:
    def transaction(store: RecordStore) -> T:
        with store.writing() if writes else store.reading():
            return work(store)

    return await session.app.records.run(transaction, writes=writes)


def _of_type(name: str | None) -> Where:
    return Where().among("e.type", [name] if name else [])


@blocking
def list_record_kinds(session: Session, params: Empty) -> RecordKinds:
    """The types of record with their fields, to draw forms from."""
    return RecordKinds(kinds=views.record_kinds(), today=str(today_in(session.home.settings().timezone)))


async def list_records(session: Session, params: ListRecordsParams) -> RecordList:
    """Records, newest first."""

    def work(store: RecordStore) -> RecordList:
        if params.tasks:
            where = Where().among("r.status", OPEN_STATUSES)
            where = where.overdue(store.now) if params.tasks == "overdue" else where
            page = queries.matching(store, TASK, where, params.limit, params.offset)
        else:
            page = queries.listed(store, _of_type(params.type), params.limit, params.offset)
        return RecordList(records=views.views(store, page.records), total=page.total)

    return await _in_transaction(session, work)


def _hits(store: RecordStore, params: SearchRecordsParams, limit: int) -> tuple[list[Term], list[Hit], int]:
    terms = terms_of(store, params.text)
    if params.typing and terms:
        terms[-1] = as_beginning(terms[-1])
    return terms, *search(store, terms, match="all", where=_of_type(params.type), limit=limit)


async def search_records(session: Session, params: SearchRecordsParams) -> RecordList:
    """The records that hold every word, the best first."""

    def work(store: RecordStore) -> RecordList:
        terms, hits, total = _hits(store, params, params.limit)
        return RecordList(records=views.views(store, [hit.record for hit in hits], terms), total=total)

    return await _in_transaction(session, work)


async def find_related_records(session: Session, params: SearchRecordsParams) -> RecordList:
    """The nearest records besides those of `searchRecords`. The first call may wait for the model to load."""

    def work(store: RecordStore) -> RecordList:
        with store.reading():
            terms, where = terms_of(store, params.text), _of_type(params.type)
            found = [hit.record.key for hit in _hits(store, params, queries.MAX_LIMIT)[1]]
            near = related(store, params.text, terms, where, params.limit, found, session.app.records.meaning)
            shown = views.views(store, [hit.record for hit in near], questions.telling(terms))
            return RecordList(records=shown, total=len(shown))

    return await session.app.records.search(work)


async def get_record(session: Session, params: RecordParams) -> RecordView:
    """One record."""
    return await _in_transaction(session, lambda store: views.view(store, store.get(KINDS[params.type], params.id)))


async def save_record(session: Session, params: SaveRecordParams) -> RecordChanged:
    """Add a record, or change the given fields of one."""
    kind, given = KINDS[params.type], dict(params.fields)

    def work(store: RecordStore) -> RecordChanged:
        zone = store.options.zone
        day = str(values.day(FILED_ON, given.pop(FILED_ON), zone)) if FILED_ON in given and not kind.dated else None
        fields = values.cleaned(kind.editable, given, zone)
        if params.id is None:
            record, number = changes.create(store, kind, fields, day)
            return RecordChanged(record=views.view(store, record), change=number)
        before = changes.current(store, kind, params.id, values.text("revision", params.revision))
        after, changed = changes.update(store, before, fields, day)
        return RecordChanged(record=views.view(store, after), change=changed)

    return await _in_transaction(session, work, writes=True)


async def delete_record(session: Session, params: DeleteRecordParams) -> RecordChanged:
    """Delete a record. That can be undone for seven days; `purgeRecords` erases one."""

    def work(store: RecordStore) -> RecordChanged:
        record = changes.current(store, KINDS[params.type], params.id, params.revision)
        return RecordChanged(record=views.view(store, record), change=changes.delete(store, record, permanent=False))

    return await _in_transaction(session, work, writes=True)


async def get_record_history(session: Session, params: Empty) -> RecordHistory:
    """The change that would be undone next, and the one that would be redone."""

    def work(store: RecordStore) -> RecordHistory:
        undo, redo = (history.latest(store, None, undone=undone) for undone in (False, True))
        return RecordHistory(undo=undo and history.as_change(store, undo), redo=redo and history.as_change(store, redo))

    return await _in_transaction(session, work)


async def undo_record_change(session: Session, params: RecordChangeParams) -> RecordChange:
    """Take back exactly this change. It is a `conflict` if later work would go with it."""
    return await _in_transaction(session, lambda store: undoing.undo(store, params.change).change, writes=True)


async def redo_record_change(session: Session, params: RecordChangeParams) -> RecordChange:
    """Make a change that was undone again."""
    return await _in_transaction(session, lambda store: undoing.redo(store, params.change).change, writes=True)


async def review_records(session: Session, params: ReviewRecordsParams) -> RecordReview:
    """What happened in a week, and what is due."""

    def work(store: RecordStore) -> RecordReview:
        BY_NAME["generate_weekly_review"].check_on(session.home.settings().values)
        day = values.day("date", params.date, store.options.zone) if params.date else store.today
        return views.review(store, week_of(day))

    return await _in_transaction(session, work)
