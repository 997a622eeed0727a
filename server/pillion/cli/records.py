"""`pillion records`: its actions and their options. `records_daily` and `records_files` carry them out."""

import argparse
import contextlib
from collections.abc import Callable

from pillion.cli import records_daily as daily
from pillion.cli import records_files as files
from pillion.core.home import Home, find_home
from pillion.records.kinds import DUE_IN, KINDS, PERIODS, TASK
from pillion.records.spellings import type_spelled

Action = Callable[[Home, argparse.Namespace], None]
Add = Callable[[str, Action, str], argparse.ArgumentParser]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(action=daily.list_)
    subparsers = parser.add_subparsers(metavar="ACTION")

    def add(name: str, action: Action, purpose: str) -> argparse.ArgumentParser:
        added = subparsers.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(action=action)
        added.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        return added

    for group in (_add_finding, _add_changing, _add_upkeep):
        group(add)


def _add_address(parser: argparse.ArgumentParser, count: str, note: str = "the start of an id is enough") -> None:
    parser.add_argument("address", nargs=count, metavar="ID", help=f"its type may go before it; {note}")


def _add_finding(add: Add) -> None:
    search = add("search", daily.search, "find records by keywords or a question, the best first")
    search.add_argument("words", nargs="+", metavar="WORD")
    search.add_argument("--any", action="store_const", const="any", dest="match", help="one keyword is enough")
    search.add_argument("--all", action="store_const", const="all", dest="match", help="leave related records out")
    search.add_argument(
        "--type", action="append", type=type_spelled, choices=KINDS, dest="types", help="may be repeated"
    )
    listing = add("list", daily.list_, "list records, newest first")
    listing.add_argument("type", nargs="?", type=type_spelled, choices=KINDS)
    listing.add_argument("--offset", type=int, metavar="N", help="skip this many")
    for windowed in (search, listing):
        windowed.add_argument("--from", metavar="DAY")
        windowed.add_argument("--to", metavar="DAY")
        windowed.add_argument("--period", choices=PERIODS)
    tasks = add("tasks", daily.tasks, "list the open tasks, the most pressing first")
    tasks.add_argument("--overdue", action="store_const", const="overdue", dest="due", help="only those past due")
    tasks.add_argument("--due", choices=("today", "this-week"))
    tasks.add_argument("--project", metavar="NAME")
    for limited in (search, listing, tasks):
        limited.add_argument("--limit", type=int, metavar="N", help="default 20, at most 200")
    review = add("review", daily.review, "what happened on a day or in a week, and what is due")
    review.add_argument("span", nargs="?", choices=("today", "day", "week"), default="today")
    review.add_argument("--date", metavar="DAY", help="another day, or any day of another week")
    _add_address(add("show", daily.show, "print one record in full"), "+")


def _add_changing(add: Add) -> None:
    adding = add("add", daily.add, "add a task, a diary entry or any other record")
    adding.add_argument("type", type=type_spelled, choices=KINDS, metavar="TYPE", help=", ".join(["diary", *KINDS]))
    adding.add_argument("words", nargs="+", metavar="WORD", help="its title")
    adding.add_argument("--due", metavar="WHEN", help=f"such as 2027-03-05, 'friday 3pm' or {', '.join(DUE_IN)}")
    adding.add_argument("--priority", type=str.upper, choices=TASK.fields["priority"].choices)
    adding.add_argument("--project", metavar="NAME")
    adding.add_argument("--date", metavar="DAY", help="such as 2027-03-05 or yesterday; default: today")
    adding.add_argument("--text", help="its note or content; - reads standard input")
    adding.add_argument("--tag", action="append", dest="tags", help="may be repeated")
    adding.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE", help="any other field")
    add("done", daily.done, "tick a task off").add_argument("id", metavar="ID", help="its start is enough")
    _add_address(add("undo", daily.undo, "take back the latest change or import, or one record's latest change"), "*")
    _add_address(add("redo", daily.redo, "make again what was undone last"), "*")


def _add_upkeep(add: Add) -> None:
    indexing = add("index", files.index, "search by meaning too; downloads a 480 MB model that runs on this machine")
    indexing.add_argument("--off", action="store_true", help="drop the vectors, and search by words alone")
    importing = add("import", files.import_, "add the records of a file: all of them, or none")
    importing.add_argument("file", metavar="FILE", help="JSON Lines, JSON, CSV, a backup, or a dsh-personal database")
    importing.add_argument("--type", type=type_spelled, choices=KINDS, help="for rows that name none")
    importing.add_argument("--date-order", choices=("dmy", "mdy"), help="how to read dates such as 03/05/2026")
    export = add("export", files.export, "write the records as JSON Lines, Markdown or CSV")
    export.add_argument("file", metavar="FILE", help="- is standard output")
    export.add_argument("--format", choices=files.FORMAT_NAMES, help="default: by the file's ending, or jsonl")
    export.add_argument(
        "--type", action="append", type=type_spelled, choices=KINDS, dest="types", help="may be repeated"
    )
    export.add_argument("--replace", action="store_true", help="even a file that is no export")
    backup = add("backup", files.back_up, "copy the database, safely while it is in use")
    backup.add_argument("file", nargs="?", metavar="FILE", help="default: a new file in backups/ beside it")
    purge = add("purge", files.purge, "erase all that could be undone, or one record with its past")
    _add_address(purge, "*", "give the whole id")
    purge.add_argument("--yes", "-y", action="store_true", help="do not ask")
    sharing = add("sharing", files.sharing, "list the remote providers that may be sent stored records")
    sharing.add_argument("--revoke", metavar="ADDRESS", help="ask again before records go to this one")


def run(arguments: argparse.Namespace) -> int:
    with contextlib.closing(Home(find_home())) as home:
        arguments.action(home, arguments)
    return 0
