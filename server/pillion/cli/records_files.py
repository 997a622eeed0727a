"""The actions of `pillion records` on the records as a whole. Each calls the command that clients call."""

import argparse
import contextlib
import os
import sys
import time
import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from pillion.app.session import Session
from pillion.cli.records_daily import addressed
from pillion.cli.terminal import TerminalClient, in_session, print_json, printable, progress_bar
from pillion.commands import record_upkeep as commands
from pillion.core.client import ReportProgress
from pillion.core.errors import InvalidInput
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.records.export_files import FORMAT_NAMES as FORMAT_NAMES
from pillion.records.exporting import FORMATS, all_rows
from pillion.records.kinds import KINDS
from pillion.records.store import open_store
from pillion_protocol.base import Empty, Model
from pillion_protocol.records import (
    BackUpRecordsParams,
    ExportRecordsParams,
    ImportRecordsParams,
    IndexRecordsParams,
    PurgeRecordsParams,
    RevokeRecordSharingParams,
)

P = TypeVar("P")
R = TypeVar("R")
_LONG_SECONDS = 0.3


class _QuietClient(TerminalClient):
    @contextlib.asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[ReportProgress]:
        """A bar on a terminal, once the work has turned out to be long."""
        started, bar = time.monotonic(), None
        with contextlib.ExitStack() as showing:

            def report(share: float, note: str) -> None:
                nonlocal bar
                if not bar and sys.stderr.isatty() and time.monotonic() - started > _LONG_SECONDS:
                    bar = showing.enter_context(progress_bar(title))
                if bar:
                    bar(share, note)

            yield report


def _call(command: Callable[[Session, P], Awaitable[R]], params: P) -> R:
    async def work(session: Session) -> R:
        session.client = _QuietClient()
        return await command(session, params)

    return in_session(work)


def _report(arguments: argparse.Namespace, result: Model, sentence: str) -> None:
    if arguments.json:
        print_json(result)
    else:
        print(printable(sentence))


def _absolute(file: str) -> str:
    return os.path.join(os.getcwd(), os.path.expanduser(file))


def _tally(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return f" ({parts})" if parts else ""


def index(home: Home, arguments: argparse.Namespace) -> None:
    state = in_session(lambda session: commands.index_records(session, IndexRecordsParams(enabled=not arguments.off)))
    indexed = tr("{records:,} records are indexed. Search now goes by meaning too.", records=state.records)
    _report(arguments, state, indexed if state.enabled else tr("Search goes by words alone."))


def import_(home: Home, arguments: argparse.Namespace) -> None:
    params = ImportRecordsParams(path=_absolute(arguments.file), type=arguments.type, date_order=arguments.date_order)
    done = _call(commands.import_records, params)
    sentence = tr("Imported {total:,} records{parts}.", total=done.imported, parts=_tally(done.types))
    skipped = tr(" Here already: {skipped:,}.", skipped=done.skipped) if done.skipped else ""
    _report(arguments, done, sentence + skipped)


def export(home: Home, arguments: argparse.Namespace) -> None:
    format_name = FORMAT_NAMES.get(arguments.format)
    if arguments.file in ("-", "/dev/stdout"):
        kinds = [kind for kind in KINDS.values() if kind.name in (arguments.types or KINDS)]
        with open_store(home) as store, store.reading():
            texts = FORMATS[format_name or "jsonl"](all_rows(store, kinds, lambda share: None), kinds)
            sys.stdout.buffer.writelines(map(str.encode, map(printable, texts) if sys.stdout.isatty() else texts))
        return
    params = ExportRecordsParams(
        path=_absolute(arguments.file), format=format_name, types=arguments.types, replace=arguments.replace
    )
    done = _call(commands.export_records, params)
    sentence = tr(
        "Exported {total:,} records{parts} to {target}.",
        total=done.exported,
        parts=_tally(done.types),
        target=arguments.file,
    )
    _report(arguments, done, sentence)


def back_up(home: Home, arguments: argparse.Namespace) -> None:
    done = _call(commands.back_up_records, BackUpRecordsParams(path=arguments.file and _absolute(arguments.file)))
    _report(arguments, done, done.path)


def _agrees(question: str) -> bool:
    """An answer counts wherever it comes from. A script that gives no input at all has said it by its command."""
    if sys.stdin.isatty():
        print(printable(question), end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        return not sys.stdin.isatty()
    return unicodedata.normalize("NFKC", answer).strip().lower() in ("y", "yes", "是")


def purge(home: Home, arguments: argparse.Namespace) -> None:
    with open_store(home) as store:
        target = addressed(store, arguments.address)
        # Once a record is gone, the same command must not erase the next one whose id starts so.
        if target and target[1] != arguments.address[-1]:
            raise InvalidInput(tr("Nothing was erased. Give the whole id: {id}", id=target[1]))
        record = target and store.find(*target)
    what = f"“{one_line(record.title, 60)}”" if record else target[1] if target else None
    question = tr("Erase {what} for good? [y/N] ", what=what or tr("every deleted record and earlier version"))
    if not (arguments.yes or _agrees(question)):
        raise InvalidInput(tr("Nothing was erased."))
    params = PurgeRecordsParams(type=target[0].name, id=target[1]) if target else PurgeRecordsParams()
    done = _call(commands.purge_records, params)
    sentence = tr(
        "Versions erased: {erased:,}. Backups, exports and conversations keep their copies.",
        erased=done.erased,
    )
    _report(arguments, done, sentence)


def sharing(home: Home, arguments: argparse.Namespace) -> None:
    if arguments.revoke:
        state = _call(commands.revoke_record_sharing, RevokeRecordSharingParams(address=arguments.revoke))
    else:
        state = _call(commands.get_record_sharing, Empty())
    _report(arguments, state, "\n".join(state.addresses) or tr("No remote provider may see records."))
