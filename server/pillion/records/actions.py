"""What the tools do: from a call's arguments, through the store, to a result. Each runs in one transaction."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, NotFound
from pillion.core.language import tr
from pillion.core.turn import DoneCall
from pillion.records import changes, history, links, queries, reviews, undoing, upkeep, values, wording
from pillion.records.arguments import Arguments
from pillion.records.catalogue import Declaration
from pillion.records.changes import RowVersions
from pillion.records.days import due_day, period_span, week_of
from pillion.records.kinds import (
    DUE_FILTERS,
    DUE_IN,
    KINDS,
    LINK_FIELDS,
    MATCHES,
    OPEN_STATUSES,
    PROJECT,
    PROJECT_LOG,
    TASK,
)
from pillion.records.queries import Where
from pillion.records.related import Meaning, related
from pillion.records.search import Hit, search, terms_of
from pillion.records.store import Record, RecordStore
from pillion_protocol.base import Json

_MAX_DAYS_AGO = 36_500


class ActionAnswer(NamedTuple):
    text: str
    data: Json
    change: RowVersions | None = None


def perform(store: RecordStore, declaration: Declaration, given: Json, meaning: Meaning | None = None) -> ActionAnswer:
    arguments = Arguments(declaration, given, store, meaning)
    with store.reading() if declaration.access == "read" else store.writing():
        answer = _ACTIONS[declaration.action](store, arguments)
    if arguments.flag("permanent") and (remark := upkeep.erase_after_delete(store)):
        return answer._replace(text=f"{answer.text}\n{remark}")
    return answer


def dry_run(store: RecordStore, declaration: Declaration, given: Json) -> str | None:
    """The diff that a change would make. Raises whatever the change would raise."""
    with store.writing(keep=False):
        change = _ACTIONS[declaration.action](store, Arguments(declaration, given, store)).change
    return wording.difference(change) if change else None


def undo_as_shown(store: RecordStore, declaration: Declaration, given: Json, diff: str | None) -> ActionAnswer:
    """An undo carries no revision, so the diff that the user agreed to stands in for one."""
    with store.writing():
        answer = _undo(store, Arguments(declaration, given, store))
        if not answer.change or wording.difference(answer.change) != diff:
            raise Conflict(tr("Nothing was undone: the records changed after this was asked."))
    return answer


def saved_before(
    store: RecordStore, declaration: Declaration, given: Json, earlier: Sequence[DoneCall]
) -> DoneCall | None:
    """The one among these calls of the tool that made the same record, if that is still there."""
    with store.writing(keep=False):
        arguments = Arguments(declaration, given, store)
        earlier = [done for done in earlier if store.find(arguments.kind, done.result.data["row"]["id"])]
        if not (same := [done for done in earlier if done.call.arguments == given]):
            # A model that tries again seldom spells its call the same way.
            gist = _gist(_create(store, arguments).data["row"])
            same = [done for done in earlier if _gist(done.result.data["row"]) == gist]
    return same[0] if same else None


def _gist(row: Json) -> str:
    return wording.brief({**row, "id": None}, length=values.MAX_TEXT_LENGTH).casefold()


def _one(verb: str, record: Record, before: Record | None = None, **more: object) -> ActionAnswer:
    data = {**record.data, **more}
    return ActionAnswer(
        f"{verb} {wording.line(record)}\nrevision: {record.revision}", data, RowVersions(before, record)
    )


def _rows(records: list[Record], total: int, remark: str = "", **more: object) -> ActionAnswer:
    data = {"records": [record.row for record in records], "count": len(records), "total": total, **more}
    heading = f"{len(records)} found" if total == len(records) else f"{len(records)} of {total} shown"
    return ActionAnswer(wording.listing(f"{heading}.{remark}", records), data)


def _fields(store: RecordStore, arguments: Arguments) -> Json:
    """The arguments that are row fields, cleaned. A project or website may be given by its name."""
    kind = arguments.kind
    given = {name: value for name, value in arguments.given.items() if name in kind.by_column}
    if "due_in" in arguments:
        given.setdefault("due_at", due_day(arguments.choice("due_in", DUE_IN), store.today).isoformat())
    for field in kind.references:
        if (name := field.column.removesuffix("_id")) in arguments:
            given[field.column] = queries.resolve_id(store, KINDS[field.target], arguments.text(name))
    return values.cleaned(kind.by_column, given, store.options.zone)


def _create(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    is_new_project = arguments.kind is PROJECT_LOG and not queries.find_id(store, PROJECT, arguments.text("project"))
    if is_new_project:
        named = {"project": arguments.text("project")}
        changes.create(store, PROJECT, values.cleaned({"project": PROJECT.title}, named, store.options.zone))
    record, _ = changes.create(store, arguments.kind, _fields(store, arguments))
    return _one("Created the project, and saved" if is_new_project else "Saved", record)


def _get(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    record = store.get(arguments.kind, arguments.record_id)
    data = record.data
    if own_links := links.of(store, record):
        data["links"] = own_links
    return ActionAnswer(wording.as_json({**data, "localDay": record.day}), data)


def _current(store: RecordStore, arguments: Arguments) -> Record:
    return changes.current(store, arguments.kind, arguments.record_id, arguments.text("expected_revision"))


def _patch(store: RecordStore, arguments: Arguments) -> Json:
    kind, patch = arguments.kind, arguments.given["patch"]
    if not isinstance(patch, dict):
        raise values.invalid("patch", tr("must be an object of row fields"))
    for name in patch:
        if name in kind.fields and name not in kind.editable:
            raise values.invalid(name, tr("cannot be changed"))
    values.check_names(patch, [*kind.editable, *(["dueIn"] if kind is TASK else [])])
    if "dueIn" in patch:
        patch = {"dueAt": due_day(values.choice("dueIn", patch["dueIn"], DUE_IN), store.today).isoformat(), **patch}
        del patch["dueIn"]
    return values.cleaned(kind.editable, patch, store.options.zone)


def _update(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    patch = _patch(store, arguments) if "patch" in arguments else _fields(store, arguments)
    before = _current(store, arguments)
    return _one("Updated", changes.update(store, before, patch)[0], before)


def _complete(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    before = _current(store, arguments)
    return _one("Completed", changes.update(store, before, {"status": "DONE"})[0], before)


def _delete(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    record, permanent = _current(store, arguments), arguments.flag("permanent")
    changes.delete(store, record, permanent=permanent)
    if permanent:
        # The result is stored with the conversation, so it must not repeat what is being erased.
        text = f"Deleted {record.kind.name} {record.id} permanently."
    else:
        text = f"Deleted {wording.line(record)}\nundo_personal_change can restore it for {history.UNDO_DAYS} days."
    return ActionAnswer(text, {"type": record.kind.name, "row": record.row}, RowVersions(record, None))


def _undo(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    if ("type" in arguments) != ("id" in arguments):
        raise InvalidInput(tr("Give both type and id, or neither."))
    target = (arguments.kind, arguments.record_id) if "id" in arguments else None
    change, replaced, restored = undoing.undo_edit(store, target)
    assert restored
    return _one(f"Undid the {change.action} of", restored, replaced, undone=change.action)


def _named_link(store: RecordStore, arguments: Arguments) -> tuple[Json, Record]:
    """The link's given fields, and the record that it starts from."""
    by_column = {field.column: field for field in LINK_FIELDS.values()}
    link = values.cleaned(by_column, arguments.given, store.options.zone)
    start, end = (store.get(KINDS[kind_name], record_id) for kind_name, record_id in links.ends(link))
    if start.key == end.key:
        raise InvalidInput(tr("A record cannot be linked to itself."))
    return link, start


def _link(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    link = links.add(store, values.completed(LINK_FIELDS, _named_link(store, arguments)[0], "", timestamp()))
    return ActionAnswer(f"Linked {wording.brief(link)}", {"links": [link]})


def _unlink(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    named, start = _named_link(store, arguments)
    found = [
        link
        for link in links.of(store, start)
        if set(links.ends(link)) == set(links.ends(named)) and named.get("relationType") in (None, link["relationType"])
    ]
    if not found:
        raise NotFound(tr("These records have no such link."))
    links.remove(store, found)
    return ActionAnswer("\n".join(f"Unlinked {wording.brief(link)}" for link in found), {"links": found})


def _query(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    kind, where = arguments.kind, Where().during(arguments.window)
    for name, value in _fields(store, arguments).items():
        where = where.also(f"r.{kind.fields[name].column} = ?", value)
    if "tag" in arguments:
        where = where.tagged(arguments.text("tag"))
    statuses = arguments.choices("statuses", TASK.fields["status"].choices)
    if "due" in arguments:
        due, statuses = arguments.choice("due", DUE_FILTERS), statuses or list(OPEN_STATUSES)
        where = where.overdue(store.now) if due == "overdue" else where.due(period_span(due, store.today))
    match = arguments.choice("match", MATCHES)
    if "text" in arguments and (text := arguments.text("text")):
        hits, total = search(store, terms_of(store, text), match=match, where=where, limit=arguments.limit, kind=kind)
        return _rows([hit.record for hit in hits], total)
    return _rows(*queries.matching(store, kind, where.among("r.status", statuses), arguments.limit))


def _list(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    where = Where().during(arguments.window).among("e.type", [arguments.kind.name] if "type" in arguments else [])
    records, total = queries.listed(store, where, arguments.limit, offset := arguments.count("offset"))
    next_offset = offset + len(records) if offset + len(records) < total else None
    remark = f" The next offset is {next_offset}." if next_offset else ""
    return _rows(records, total, remark, types=[record.kind.name for record in records], nextOffset=next_offset)


def _search(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    if not (text := arguments.text("text")):
        raise values.invalid("text", tr("cannot be empty"))
    where = Where().during(arguments.window).among("e.type", arguments.choices("types", tuple(KINDS)))
    terms, limit = terms_of(store, text), arguments.limit
    hits, total = search(store, terms, match=arguments.choice("match", MATCHES), where=where, limit=limit)
    data = {"terms": [term.text for term in terms], "hits": _scored(hits), "total": total}
    count = f"{total} found" if total == len(hits) else f"{len(hits)} of {total} shown"
    lines = [wording.listing(f"{count} for {wording.as_json(data['terms'])}.", (hit.record for hit in hits))]
    if "match" not in arguments:
        near = related(
            store, text, terms, where, limit - len(hits), [hit.record.key for hit in hits], arguments.meaning
        )
        data["related"] = _scored(near)
        if near:
            heading = (
                "Related, the nearest first. These lack some of the words: judge each, and do not count them blindly."
            )
            lines.append(wording.listing(heading, (hit.record for hit in near)))
    if not (hits or data.get("related")):
        lines.append("Try other words.")
    return ActionAnswer("\n".join(lines), data)


def _scored(hits: list[Hit]) -> list[Json]:
    return [{"type": hit.record.kind.name, "score": hit.score, "row": hit.record.row} for hit in hits]


def _review_day(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    if (days_ago := arguments.count("days_ago")) > _MAX_DAYS_AGO:
        raise values.invalid("days_ago", tr("must be at most {max_days_ago}", max_days_ago=_MAX_DAYS_AGO))
    day = arguments.day("date", store.today - timedelta(days_ago))
    facts = reviews.review(store, (day, day))
    return ActionAnswer(wording.review(facts), {"date": day.isoformat(), **facts})


def _review_week(store: RecordStore, arguments: Arguments) -> ActionAnswer:
    facts = reviews.review(store, week_of(arguments.day("date", store.today)))
    return ActionAnswer(wording.review(facts), facts)


_ACTIONS: dict[str, Callable[[RecordStore, Arguments], ActionAnswer]] = {
    "create": _create,
    "get": _get,
    "update": _update,
    "complete": _complete,
    "delete": _delete,
    "undo": _undo,
    "link": _link,
    "unlink": _unlink,
    "query": _query,
    "list": _list,
    "search": _search,
    "review_day": _review_day,
    "review_week": _review_week,
}
