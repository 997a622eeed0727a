"""`pillion mcp-server`."""

import argparse
import asyncio

from pillion.core.home import find_home
from pillion.core.logs import silence_libraries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--allow-changes", action="store_true", help="also offer update, delete, unlink and undo")
    parser.add_argument("--share-rules", action="store_true", help="offer the personal rules as a resource")


def run(arguments: argparse.Namespace) -> int:
    silence_libraries()
    # The SDK takes half a second to load, which --help should not.
    from pillion.hosts.mcp_server import serve

    asyncio.run(serve(find_home(), allow_changes=arguments.allow_changes, share_rules=arguments.share_rules))
    return 0
