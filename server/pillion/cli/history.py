"""`pillion history`: list, search, show and export conversations."""

import argparse
import sys
from functools import partial
from pathlib import Path

from pillion.app.session import Session
from pillion.cli.chat.reports import print_conversations, transcript
from pillion.cli.terminal import count, in_session, print_json, printable, warn
from pillion.commands import conversations as commands
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.params import parse
from pillion_protocol.chat import ConversationParams
from pillion_protocol.conversations import ListConversationsParams

_SHOWN_IN_A_TERMINAL = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="only the conversations that hold each word")
    parser.add_argument("--here", action="store_true", help="only those begun in this folder")
    parser.add_argument("-n", "--limit", type=count, metavar="N", help="default: 30 in a terminal, otherwise all")
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--show", metavar="ID", help="print one conversation")
    one.add_argument("--export", metavar="ID", help="print it as Markdown, with its tool calls and their results")
    parser.add_argument("--json", action="store_true")


def run(arguments: argparse.Namespace) -> int:
    is_listing = arguments.show is arguments.export is None
    in_session(partial(_list if is_listing else _print_one, arguments))
    return 0


async def _list(arguments: argparse.Namespace, session: Session) -> None:
    limit = arguments.limit or (_SHOWN_IN_A_TERMINAL if sys.stdout.isatty() and not arguments.json else None)
    fields = {
        "query": " ".join(arguments.words),
        "folder": str(Path.cwd().resolve()) if arguments.here else None,
        "limit": limit and limit + 1,
    }
    found = await commands.list_conversations(session, parse(ListConversationsParams, fields))
    is_cut = limit and len(found.conversations) > limit
    found.conversations = found.conversations[:limit]
    if arguments.json:
        print_json(found)
    else:
        print_conversations(found.conversations, "ID", [each.conversation_id for each in found.conversations])
    if is_cut and not arguments.limit:
        warn(tr("There are more. Add words, or --limit."))


async def _print_one(arguments: argparse.Namespace, session: Session) -> None:
    if arguments.words:
        raise InvalidInput(tr("--show and --export take one id, and print to standard output."))
    params = parse(ConversationParams, {"conversation_id": arguments.show or arguments.export})
    if arguments.export:
        exported = await commands.export_conversation(session, params)
        if arguments.json:
            print_json(exported)
        else:
            print(printable(exported.markdown) if sys.stdout.isatty() else exported.markdown, end="")
    elif arguments.json:
        print_json(await commands.get_conversation(session, params))
    else:
        print(transcript((await commands.get_conversation(session, params)).messages))
