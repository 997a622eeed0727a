"""`pillion completion`: a shell's completion script, made from the parsers themselves."""

import argparse
from pathlib import Path
from typing import Any

import shtab

from pillion.cli import SUBCOMMANDS, build_parser


class _Parser(argparse.ArgumentParser):
    """Tells shtab which arguments are files, and which are free text."""

    def add_argument(self, *names: Any, **options: Any) -> argparse.Action:
        action = super().add_argument(*names, **options)
        if action.type is Path or action.dest in ("file", "path", "source") or action.metavar in ("FILE", "PATH"):
            vars(action)["complete"] = shtab.FILE
        elif not action.option_strings and not action.choices:
            # Otherwise zsh completes no option where free text could stand.
            vars(action)["complete"] = {"zsh": f"_guard '^-*' {action.dest}"}
        return action


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(arguments: argparse.Namespace) -> int:
    print(shtab.complete(build_parser(SUBCOMMANDS, _Parser), arguments.shell))
    return 0
