"""The `pillion` command. It imports only the subcommand that was asked for.

A subcommand is a module here with `add_arguments(parser)` and `run(arguments) -> int`.
"""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Container
from types import ModuleType

from pillion.core.errors import PillionError
from pillion.core.language import speaking, system_locale
from pillion_protocol import __version__

SUBCOMMANDS = {
    "chat": "chat in the terminal",
    "history": "list, search, show and export conversations",
    "usage": "total the tokens and the cost",
    "ui": "open the chat, rules, records and settings in a browser",
    "setup": "choose a model provider",
    "doctor": "say what is wrong, and how to mend it",
    "rules": "show, edit, explain, check and sync rules",
    "records": "search, review, import and export personal records",
    "skills": "list, import and switch skills",
    "mcp": "manage MCP servers and tool approvals",
    "serve": "run the sidecar for an editor: JSON-RPC on stdio, LSP framing",
    "acp": "run as an Agent Client Protocol agent on stdio",
    "mcp-server": "offer the record tools to another MCP assistant",
    "backend": "run and administer the dialog backend",
    "completion": "print the completion script for a shell",
}
# Start-up makes many objects that live for ever. Young collections alone keep it quick and small.
_STARTING_THRESHOLDS, _RUNNING_THRESHOLDS = (3000, 10**6, 10**6), (3000, 10, 10)


def main() -> None:
    gc.set_threshold(*_STARTING_THRESHOLDS)
    # A plugin of pydantic would see every message.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    _use_utf8_in_pipes()
    try:
        with speaking(system_locale()):
            status = _run(sys.argv[1:])
            sys.stdout.flush()
    except PillionError as error:
        print(f"pillion: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        # `| head` has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)


def _module(subcommand: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{subcommand.replace('-', '_')}")


def build_parser(
    detailed: Container[str], kind: type[argparse.ArgumentParser] = argparse.ArgumentParser
) -> argparse.ArgumentParser:
    """Only the `detailed` subcommands are imported, and get their arguments."""
    parser = kind(prog="pillion", description="Your rules, tools and records in every editor's chat.")
    parser.add_argument("--version", action="version", version=f"pillion {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, purpose in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=purpose)
        if name in detailed:
            _module(name).add_arguments(subparser)
    return parser


def _run(words: list[str]) -> int:
    parser = build_parser(words[:1])
    arguments = parser.parse_args(words)
    if not words or words[0] not in SUBCOMMANDS:
        parser.print_help()
        return 0
    gc.freeze()
    gc.set_threshold(*_RUNNING_THRESHOLDS)
    status: int = _module(words[0]).run(arguments)
    return status


def _use_utf8_in_pipes() -> None:
    """Scripts get UTF-8 in any locale. A terminal keeps its encoding, and a character that it lacks is no crash."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
