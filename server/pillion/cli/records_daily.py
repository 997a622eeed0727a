"""The everyday actions of `pillion records`. With --json, each prints the data of the tool that does the same."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from pillion.cli.records_table import print_records
from pillion.cli.terminal import print_json, printable, warn
from pillion.core.errors import InvalidInput
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.search_terms import Term
from pillion.records import changes, queries, questions, undoing, values, views
from pillion.records.actions import perform
from pillion.records.catalogue import BY_NAME
from pillion.records.cells import as_text, split_tags
from pillion.records.days import due_day, with_plain_day
from pillion.records.history import Target
from pillion.records.kinds import DUE_IN, KINDS, OPEN_STATUSES, PROJECT, TASK, Kind
from pillion.records.meaning.index import MeaningIndex, state_of
from pillion.records.related import Meaning
from pillion.records.search import terms_of
from pillion.records.spellings import type_spelled
from pillion.records.store import Record, RecordStore, open_store
from pillion_protocol.base import Json


def _day(store: RecordStore, written: str) -> str:
    return with_plain_day(written, store.today, ahead=False)


def _due(store: RecordStore, written: str) -> str:
    return str(due_day(written, store.today)) if written in DUE_IN else with_plain_day(written, store.today, ahead=True)


def _call(store: RecordStore, tool: str, arguments: argparse.Namespace, meaning: Meaning | None = None) -> Json | None:
    """The options are named as the tool's parameters. With --json the data is printed, and not returned."""
    declared = BY_NAME[tool]
    declared.check_on(store.options.home.settings().values)
    given = {name: value for name, value in vars(arguments).items() if name in declared.parameters}
    given |= {name: _day(store, given[name]) for name in ("from", "to", "date") if given.get(name)}
    data = perform(store, declared, given, meaning).data
    if arguments.json:
        print_json(data)
        return None
    return data


def _print_rows(store: RecordStore, typed: Iterable[tuple[str, Json]], terms: Sequence[Term] = ()) -> None:
    with store.reading():
        records = filter(None, (store.find(KINDS[type_name], row["id"]) for type_name, row in typed))
        shown = views.views(store, list(records), terms)
    print_records(shown)


def _say_if_cut(shown: int, total: int) -> None:
    if shown < total:
        warn(tr("{shown:,} of {total:,} are shown. For more: --limit", shown=shown, total=total))


def search(home: Home, arguments: argparse.Namespace) -> None:
    arguments.text = " ".join(arguments.words)
    with open_store(home) as store, contextlib.closing(MeaningIndex(home, lambda: open_store(home))) as meaning:
        if not arguments.match:
            meaning.catch_up_briefly()
        found = _call(store, "search_personal_data", arguments, meaning)
        if meaning.problem:
            warn(meaning.problem)
        elif not arguments.match and (waiting := state_of(store).waiting):
            warn(
                tr("{waiting:,} records are not indexed by meaning yet. Run `pillion records index`.", waiting=waiting)
            )
        if not found:
            return
        terms, near = terms_of(store, arguments.text), found.get("related")
        if found["hits"] or not near:
            _print_rows(store, ((hit["type"], hit["row"]) for hit in found["hits"]), terms)
        if near:
            print("\n" * bool(found["hits"]) + tr("Related:"))
            _print_rows(store, ((hit["type"], hit["row"]) for hit in near), questions.telling(terms))
        _say_if_cut(len(found["hits"]), found["total"])


def list_(home: Home, arguments: argparse.Namespace) -> None:
    with open_store(home) as store:
        if page := _call(store, "list_personal_records", arguments):
            _print_rows(store, zip(page["types"], page["records"], strict=True))
            if offset := page["nextOffset"]:
                warn(tr("{total:,} in all. For more: --offset {offset}", total=page["total"], offset=offset))


def tasks(home: Home, arguments: argparse.Namespace) -> None:
    arguments.statuses = list(OPEN_STATUSES)
    with open_store(home) as store:
        if page := _call(store, "query_tasks", arguments):
            _print_rows(store, ((TASK.name, row) for row in page["records"]))
            _say_if_cut(page["count"], page["total"])


def review(home: Home, arguments: argparse.Namespace) -> None:
    tool = "generate_weekly_review" if arguments.span == "week" else "generate_daily_review"
    with open_store(home) as store:
        if not (facts := _call(store, tool, arguments)):
            return
        with store.reading():
            sections = views.review(
                store, (date.fromisoformat(facts["from"]), date.fromisoformat(facts["to"]))
            ).sections
    print(facts.get("date") or f"{facts['from']} – {facts['to']}")
    for section in sections:
        if section.total:
            print(f"\n{section.label} ({section.total:,})")
            print_records(section.records)
    if not any(section.total for section in sections):
        print(tr("Nothing was recorded."))


def addressed(store: RecordStore, words: Sequence[str]) -> Target | None:
    """`ID` or `TYPE ID`, of a record that is here or can be brought back."""
    if not words:
        return None
    if len(words) > 2 or (words[-1] in KINDS and len(words) == 1):
        raise InvalidInput(tr("Give an id, or a type and an id."))
    type_name = values.kind_named(type_spelled(words[0])).name if words[1:] else None
    with store.reading():
        return queries.address_by_start(store, type_name, words[-1], deleted_too=True)


def show(home: Home, arguments: argparse.Namespace) -> None:
    with open_store(home) as store:
        target = addressed(store, arguments.address)
        assert target
        arguments.type, arguments.id = target[0].name, target[1]
        record = _call(store, "get_personal_record", arguments)
    if record:
        for name, value in {"type": record["type"], **record["row"], "revision": record["revision"]}.items():
            if text := as_text(value):
                print(f"{name}: {printable(text)}".replace("\n", "\n  "))
        for link in record.get("links", ()):
            print(printable("link: {fromType} {fromId} {relationType} {toType} {toId}".format_map(link)))


def _report(store: RecordStore, arguments: argparse.Namespace, record: Record) -> None:
    if arguments.json:
        print_json(record.data)
    else:
        print_records([views.view(store, record)])


def _given_fields(store: RecordStore, kind: Kind, arguments: argparse.Namespace) -> Json:
    """An option that the type lacks keeps its own name, and is refused with the list of fields."""
    long_texts = (field.name for field in reversed(kind.editable.values()) if field.shape == "text")
    project_ids = (field.name for field in kind.references if field.target == PROJECT.name)
    given = {
        kind.title.name: " ".join(arguments.words),
        "dueAt": arguments.due and _due(store, arguments.due),
        "priority": arguments.priority,
        "tags": arguments.tags,
        next(long_texts, "text"): arguments.text,
        next(project_ids, "project"): arguments.project and queries.resolve_id(store, PROJECT, arguments.project),
        **({kind.dated: arguments.date} if kind.dated else {}),
    }
    for name, _, value in (assignment.partition("=") for assignment in arguments.set):
        given[name] = split_tags(value) if name == "tags" else value
    return {name: value for name, value in given.items() if value is not None}


def add(home: Home, arguments: argparse.Namespace) -> None:
    kind = KINDS[arguments.type]
    if arguments.text == "-":
        arguments.text = sys.stdin.read()
    with open_store(home) as store:
        with store.writing():
            zone = store.options.zone
            arguments.date = arguments.date and _day(store, arguments.date)
            fields = values.cleaned(kind.editable, _given_fields(store, kind, arguments), zone)
            day = str(values.day("date", arguments.date, zone)) if arguments.date else None
            record, _ = changes.create(store, kind, fields, day)
        _report(store, arguments, record)


def done(home: Home, arguments: argparse.Namespace) -> None:
    with open_store(home) as store:
        with store.writing():
            record, _ = changes.update(store, queries.by_start(store, TASK.name, arguments.id), {"status": "DONE"})
        _report(store, arguments, record)


def _reverse(
    home: Home, arguments: argparse.Namespace, reverse: Callable[[RecordStore, Target | None], undoing.Reversal]
) -> str | None:
    with open_store(home) as store:
        target = addressed(store, arguments.address)
        with store.writing():
            change, before, after = reverse(store, target)
    if not arguments.json:
        return printable(change.description)
    record, verb = after or before, "undone" if reverse is undoing.undo else "redone"
    print_json({**(record.data if record else {}), verb: change.action, "description": change.description})
    return None


def undo(home: Home, arguments: argparse.Namespace) -> None:
    if change := _reverse(home, arguments, undoing.undo):
        print(tr("Undid {change}. `pillion records redo` makes it again.", change=change))


def redo(home: Home, arguments: argparse.Namespace) -> None:
    if change := _reverse(home, arguments, undoing.redo):
        print(tr("Redid {change}.", change=change))
