"""`pillion doctor`."""

import argparse
from collections.abc import Sequence

from pillion.app.checkup import check_up
from pillion.cli.terminal import in_session, print_json, printable
from pillion.core.language import language, tr
from pillion_protocol.settings import Check, Checkup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def print_checks(checks: Sequence[Check]) -> None:
    words = {"ok": tr("ok"), "warning": tr("warning"), "error": tr("error")}
    for check in checks:
        title = check.name if language() == "en" else check.title
        print(printable(f"{_padded(words[check.status], 8)}{_padded(title, 10)}{check.message}"))
        if check.remedy:
            print(printable(f"{'':18}{check.remedy}"))


def _padded(word: str, columns: int) -> str:
    """A Chinese character takes two columns."""
    return word.ljust(columns - sum(not character.isascii() for character in word))


def run(arguments: argparse.Namespace) -> int:
    checks = in_session(check_up)
    if arguments.json:
        print_json(Checkup(checks=checks))
    else:
        print_checks(checks)
    return int(any(check.status == "error" for check in checks))
