"""`pillion records import`, `export`, `backup` and `purge`."""

import argparse
import contextlib
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pillion.cli.terminal import print_json, printable, progress_bar
from pillion.core.errors import InvalidInput
from pillion.core.files import write_atomic
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.records import upkeep, values
from pillion.records.file import Progress, is_part_of
from pillion.records.kinds import KINDS, RELATION
from pillion.records.store import open_store
from pillion_protocol.base import Json

FORMAT_NAMES = {"jsonl": "jsonl", "md": "md", "markdown": "md", "csv": "csv"}
_LONG_SECONDS = 0.3


@contextlib.contextmanager
def _progress(title: str) -> Iterator[Progress]:
    """A bar on a terminal, once the work has turned out to be long."""
    started, bar = time.monotonic(), None
    with contextlib.ExitStack() as showing:

        def report(share: float) -> None:
            nonlocal bar
            if not bar and sys.stderr.isatty() and time.monotonic() - started > _LONG_SECONDS:
                bar = showing.enter_context(progress_bar(title))
            if bar:
                bar(share, "")

        yield report
        if bar:
            report(1)


def _report(arguments: argparse.Namespace, data: Json, sentence: str) -> None:
    if arguments.json:
        print_json(data)
    else:
        print(printable(sentence))


def _tally(counts: dict[str, int]) -> tuple[int, str]:
    """The number of records, and the count of each type in words."""
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return sum(counts.values()) - counts.get(RELATION, 0), f" ({parts})" if parts else ""


def import_(home: Home, arguments: argparse.Namespace) -> None:
    from pillion.records.importing import import_file

    with open_store(home) as store, _progress(tr("Importing")) as progress:
        added, skipped = import_file(store, Path(arguments.file).expanduser(), progress)
    total, parts = _tally(added)
    _report(
        arguments,
        {"imported": total, "skipped": skipped, "types": added},
        tr("Imported {total:,} records{parts}.", total=total, parts=parts)
        + (tr(" {skipped:,} were here already.", skipped=skipped) if skipped else ""),
    )


def export(home: Home, arguments: argparse.Namespace) -> None:
    from pillion.records.exporting import FORMATS, all_rows

    target = Path(arguments.file).expanduser()
    format_name = arguments.format or target.suffix[1:].lower()
    kinds = [kind for kind in KINDS.values() if kind.name in (arguments.types or KINDS)]
    counts: Counter[str] = Counter()

    def counted(rows: Iterator[tuple[str, Json]]) -> Iterator[tuple[str, Json]]:
        for type_name, row in rows:
            counts[type_name] += 1
            yield type_name, row

    with open_store(home) as store, store.reading(), _progress(tr("Exporting")) as progress:
        if any(is_part_of(database, target) for database in (store.options.path, home.path / "state.db")):
            raise InvalidInput(tr("{target} is one of Pillion's databases.", target=target))
        to_output = arguments.file in ("-", "/dev/stdout")
        if not to_output and target.exists() and not target.is_file():
            raise InvalidInput(tr("{target} is not a file. Give a file's name, or -.", target=target))
        rows = counted(all_rows(store, kinds, (lambda share: None) if to_output else progress))
        texts = FORMATS[FORMAT_NAMES.get(format_name, "jsonl")](rows, kinds)
        if to_output:
            sys.stdout.buffer.writelines(map(str.encode, map(printable, texts) if sys.stdout.isatty() else texts))
            return
        write_atomic(target, map(str.encode, texts))
    total, parts = _tally(counts)
    _report(
        arguments,
        {"exported": total, "types": counts, "path": str(target.absolute())},
        tr("Exported {total:,} records{parts} to {target}.", total=total, parts=parts, target=target),
    )


def back_up(home: Home, arguments: argparse.Namespace) -> None:
    with open_store(home) as store, _progress(tr("Backing up")) as progress:
        path = upkeep.back_up(store, arguments.file and Path(arguments.file).expanduser().absolute(), progress)
    _report(arguments, {"path": str(path)}, str(path))


def purge(home: Home, arguments: argparse.Namespace) -> None:
    if arguments.type and not arguments.id:
        raise InvalidInput(tr("Give both a type and an id, or neither."))
    target = (KINDS[arguments.type], values.text("id", arguments.id)) if arguments.type else None
    if sys.stdin.isatty() and not arguments.yes:
        what = arguments.id or tr("every deleted record and earlier version")
        print(
            printable(tr("Erase {what} for good? [y/N] ", what=what)),
            end="",
            file=sys.stderr,
            flush=True,
        )
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InvalidInput(tr("Nothing was erased."))
    with open_store(home) as store, _progress(tr("Erasing")) as progress:
        erased = upkeep.purge(store, target, progress)
    _report(
        arguments,
        {"erased": erased},
        tr(
            "Erased {erased:,} versions of records. Backups, exports and conversations keep their copies.",
            erased=erased,
        ),
    )
