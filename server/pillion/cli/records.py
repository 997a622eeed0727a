"""`pillion records`: looking things up. What moves or erases whole files is in `records_files`."""

import argparse
from collections.abc import Callable, Iterable

from pillion.cli import records_files
from pillion.cli.terminal import print_json, print_table, printable, warn
from pillion.core.errors import NotConfigured, NotFound
from pillion.core.home import Home, find_home
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.records.actions import perform
from pillion.records.catalogue import BY_NAME
from pillion.records.days import local_day
from pillion.records.kinds import KINDS, PERIODS
from pillion.records.privacy import CONSENT_TOPIC
from pillion.records.reviews import SECTIONS
from pillion.records.store import open_store
from pillion_protocol.base import Json

Action = Callable[[Home, argparse.Namespace], None]
_TITLE_WIDTH = 60
_DETAILS = ("category", "action", "rating", "status", "priority", "dueAt", "domain")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(action=_list)
    subparsers = parser.add_subparsers(metavar="ACTION")

    def add(name: str, action: Action, purpose: str) -> argparse.ArgumentParser:
        added = subparsers.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(action=action)
        added.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        return added

    search = add("search", _search, "find records by keywords, the best first")
    search.add_argument("words", nargs="+", metavar="WORD")
    search.add_argument("--any", action="store_const", const="any", dest="match", help="one keyword is enough")
    search.add_argument("--type", action="append", choices=KINDS, dest="types", help="may be repeated")
    listing = add("list", _list, "list records, newest first")
    listing.add_argument("type", nargs="?", choices=KINDS)
    listing.add_argument("--offset", type=int, metavar="N", help="skip this many")
    for windowed in (search, listing):
        windowed.add_argument("--from", metavar="DAY")
        windowed.add_argument("--to", metavar="DAY")
        windowed.add_argument("--period", choices=PERIODS)
        windowed.add_argument("--limit", type=int, metavar="N", help="default 20, at most 200")
    review = add("review", _review, "what happened on a day or in a week")
    review.add_argument("span", nargs="?", choices=("today", "day", "week"), default="today")
    review.add_argument("--date", metavar="DAY", help="another day, or any day of another week")
    show = add("show", _show, "print one record in full")
    undo = add("undo", _undo, "take back the latest update or delete, of one record or of any")
    purge = add("purge", records_files.purge, "erase all that could be undone, or one record with its past")
    purge.add_argument("--yes", "-y", action="store_true", help="do not ask on a terminal")
    for addressed, count in ((show, None), (undo, "?"), (purge, "?")):
        addressed.add_argument("type", nargs=count, choices=KINDS, metavar="TYPE")
        addressed.add_argument("id", nargs=count, metavar="ID")
    importing = add("import", records_files.import_, "add the records of a file: all of them, or none")
    importing.add_argument("file", metavar="FILE", help="JSON Lines, a backup, or a dsh-personal database")
    export = add("export", records_files.export, "write the records as JSON Lines, Markdown or CSV")
    export.add_argument("file", metavar="FILE", help="- is standard output")
    export.add_argument("--format", choices=records_files.FORMAT_NAMES, help="default: by the file's ending, or jsonl")
    export.add_argument("--type", action="append", choices=KINDS, dest="types", help="may be repeated")
    backup = add("backup", records_files.back_up, "copy the database, safely while it is in use")
    backup.add_argument("file", nargs="?", metavar="FILE", help="default: a new file in backups/ beside it")
    sharing = add("sharing", _sharing, "list the remote providers that may be sent stored records")
    sharing.add_argument("--revoke", metavar="ADDRESS", help="ask again before records go to this one")


def run(arguments: argparse.Namespace) -> int:
    home = Home(find_home())
    try:
        arguments.action(home, arguments)
    finally:
        home.close()
    return 0


def _call(home: Home, tool: str, arguments: argparse.Namespace) -> Json | None:
    """The options are named as the tool's parameters. With --json the data is printed, and not returned."""
    declared = BY_NAME[tool]
    given = {name: value for name, value in vars(arguments).items() if name in declared.parameters}
    with open_store(home) as store:
        if not declared.is_on(home.settings().values):
            raise NotConfigured(tr("records.{switch} is off.", switch=declared.switch))
        data = perform(store, declared, given).data
    if arguments.json:
        print_json(data)
        return None
    return data


def _print_rows(home: Home, typed: Iterable[tuple[str, Json]]) -> None:
    zone, lines = home.settings().timezone, []
    for type_name, row in typed:
        kind = KINDS[type_name]
        day = row[kind.dated] if kind.dated else local_day(row["createdAt"], zone)
        details = [str(row[name]) for name in _DETAILS if row.get(name) not in (None, "")]
        details += [f"#{tag}" for tag in row.get("tags", ())]
        title, more = (one_line(text, _TITLE_WIDTH) for text in (row[kind.title.name], " ".join(details)))
        lines.append((day, type_name, row["id"], title, more))
    if lines:
        print_table((tr("Day"), tr("Type"), "ID", tr("Title"), tr("Details")), lines)
    else:
        warn(tr("No records found."))


def _search(home: Home, arguments: argparse.Namespace) -> None:
    arguments.text = " ".join(arguments.words)
    if found := _call(home, "search_personal_data", arguments):
        _print_rows(home, ((hit["type"], hit["row"]) for hit in found["hits"]))


def _list(home: Home, arguments: argparse.Namespace) -> None:
    if page := _call(home, "list_personal_records", arguments):
        _print_rows(home, zip(page["types"], page["records"], strict=True))
        if offset := page["nextOffset"]:
            total = page["total"]
            warn(tr("{total:,} in all. For more: --offset {offset}", total=total, offset=offset))


def _review(home: Home, arguments: argparse.Namespace) -> None:
    tool = "generate_weekly_review" if arguments.span == "week" else "generate_daily_review"
    if not (facts := _call(home, tool, arguments)):
        return
    headings = {
        "tasksDone": tr("Tasks done"),
        "tasksOpen": tr("Open tasks"),
        "experiences": tr("Experiences"),
        "projectLogs": tr("Project logs"),
        "dailyLogs": tr("Diary"),
        "blogPosts": tr("New posts"),
        "ideas": tr("New ideas"),
        "websites": tr("Websites with open tasks"),
    }
    print(facts.get("date") or f"{facts['from']} – {facts['to']}")
    sections = {name: [(kind.name, row) for row in facts[name]] for name, kind in SECTIONS.items()}
    sections["websites"] = [("website", entry["website"]) for entry in facts["websites"]]
    for name, rows in sections.items():
        if rows:
            print(f"\n{headings[name]} ({facts['counts'][name]:,})")
            _print_rows(home, rows)
    if not any(sections.values()):
        print(tr("Nothing was recorded."))


def _show(home: Home, arguments: argparse.Namespace) -> None:
    if record := _call(home, "get_personal_record", arguments):
        for name, value in {**record["row"], "revision": record["revision"]}.items():
            if value not in (None, "", []):
                text = ", ".join(value) if isinstance(value, list) else str(value)
                print(f"{name}: {printable(text)}".replace("\n", "\n  "))
        for link in record.get("links", ()):
            print(printable("link: {fromType} {fromId} {relationType} {toType} {toId}".format_map(link)))


def _undo(home: Home, arguments: argparse.Namespace) -> None:
    if record := _call(home, "undo_personal_change", arguments):
        print(tr("Restored:"))
        _print_rows(home, [(record["type"], record["row"])])


def _sharing(home: Home, arguments: argparse.Namespace) -> None:
    if address := arguments.revoke:
        if not home.preferences.get(CONSENT_TOPIC, address):
            raise NotFound(tr("Records are not shared with {address}.", address=address))
        home.preferences.remove(CONSENT_TOPIC, address)
    addresses = sorted(home.preferences.all(CONSENT_TOPIC))
    if arguments.json:
        print_json({"addresses": addresses})
    else:
        print(printable("\n".join(addresses)) or tr("No remote provider may see records."))
