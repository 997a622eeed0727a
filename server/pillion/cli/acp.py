"""`pillion acp`."""

import argparse
import asyncio

from pillion.core.logs import silence_libraries
from pillion.hosts.acp.serve import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The client sends all that there is to choose."""


def run(arguments: argparse.Namespace) -> int:
    silence_libraries()
    return asyncio.run(serve())
