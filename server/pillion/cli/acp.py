"""`pillion acp`."""

import argparse
import asyncio

from pillion.core.logs import silence_libraries
from pillion.hosts.acp.serve import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # An editor signs in by adding arguments to the command that it was given.
    parser.add_argument("--setup", action="store_true", help="run `pillion setup` instead")


def run(arguments: argparse.Namespace) -> int:
    if arguments.setup:
        # The agent would pay for the terminal's libraries at every start.
        from pillion.cli import setup

        setup.add_arguments(parser := argparse.ArgumentParser())
        return setup.run(parser.parse_args([]))
    silence_libraries()
    return asyncio.run(serve())
