"""`pillion serve`."""

import argparse
import asyncio

from pillion.core.logs import silence_libraries
from pillion.hosts.lsp.serve import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted because LSP clients pass it")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    silence_libraries()
    return asyncio.run(serve())
