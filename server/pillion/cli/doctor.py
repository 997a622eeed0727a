"""`pillion doctor`."""

import argparse

from pillion.app.checkup import check_up
from pillion.cli.terminal import in_session, print_json, printable
from pillion_protocol.settings import Check, Checkup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def print_check(check: Check) -> None:
    print(printable(f"{check.status:8}{check.name:10}{check.message}"))
    if check.remedy:
        print(printable(f"{'':18}{check.remedy}"))


def run(arguments: argparse.Namespace) -> int:
    checks = in_session(check_up)
    if arguments.json:
        print_json(Checkup(checks=checks))
    else:
        for check in checks:
            print_check(check)
    return int(any(check.status == "error" for check in checks))
