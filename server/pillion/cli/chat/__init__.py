"""`pillion chat`: a client like any editor, which starts a sidecar and talks to it over JSON-RPC."""

import argparse
import asyncio
import contextlib
import sys
from pathlib import Path
from typing import get_args

from pillion.cli.chat.conversation import Chat
from pillion.cli.chat.display import Display, JsonDisplay
from pillion.cli.chat.inputs import read_image, read_message
from pillion.cli.chat.questions import Questions
from pillion.cli.chat.screen import Screen
from pillion.cli.rules_links import offer_rules
from pillion.cli.terminal import print_json, warn
from pillion.core.errors import InvalidInput, PillionError
from pillion.core.language import system_locale, tr
from pillion.core.params import parse
from pillion_client import Sidecar, SidecarError
from pillion_protocol.base import Json
from pillion_protocol.chat import Mode, SendMessageParams
from pillion_protocol.dialog import Effort

_CAPABILITIES: Json = {
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    # Whoever types the command sees the progress bar, and can stop it.
    "experimental": {"pillion": {"downloadsUnasked": True}},
}
_NEW_SERVER_SECONDS = 5
_FAILED, _INCOMPLETE = 1, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="one turn, with the reply alone on stdout; a pipe's text goes with it")
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "-c", "--continue", dest="latest", action="store_true", help="go on with this folder's last conversation"
    )
    which.add_argument("--conversation", metavar="ID", help="go on with this one, or start it")
    parser.add_argument("-m", "--model", metavar="PROVIDER/MODEL", help="default: the conversation's own")
    parser.add_argument("--mode", choices=get_args(Mode), help="plan changes nothing; auto asks less; default: ask")
    parser.add_argument("--effort", choices=get_args(Effort), help="how much the model thinks")
    parser.add_argument(
        "--allow", action="append", metavar="PATTERN", help="let a tool, or 'run_command(pytest *)', run unasked"
    )
    parser.add_argument("--no-ask", action="store_true", help="in one turn, deny what needs approval")
    parser.add_argument("--json", action="store_true", help="one turn, as one JSON object a line")
    parser.add_argument("-f", "--file", action="append", type=Path, help="attach a file; - is standard input")
    parser.add_argument("--image", action="append", type=Path)
    parser.add_argument("--scope", action="append")
    parser.add_argument("--skill", action="append")
    parser.add_argument("--rule", action="append", help="apply a manual project rule, by path or file name")


def run(arguments: argparse.Namespace) -> int:
    try:
        return _run(arguments)
    except (SidecarError, PillionError) as error:
        if arguments.json:
            print_json({"type": "error", "kind": error.kind or "internal", "message": str(error)}, indent=None)
        warn(f"pillion: {error}")
        return _FAILED
    except KeyboardInterrupt:
        if arguments.json:
            print_json({"type": "error", "kind": "cancelled", "message": tr("(stopped)")}, indent=None)
        raise


def _run(arguments: argparse.Namespace) -> int:
    paths = arguments.file or []
    one_turn = bool(arguments.text) or not (sys.stdin and sys.stdin.isatty()) or Path("-") in paths
    if not one_turn and (arguments.json or arguments.no_ask):
        raise InvalidInput(tr("--json and --no-ask are for one turn, so give a message."))
    # The model would take it for a request, and try with its tools.
    if arguments.text in (["/undo"], ["/redo"]):
        raise InvalidInput(
            tr("{name} works only in the interactive chat, so nothing was sent.", name=arguments.text[0])
        )
    text, files = read_message(arguments.text, paths)
    fields = {
        "text": text,
        "files": files or None,
        "images": arguments.image and [read_image(path) for path in arguments.image],
        "conversation_id": arguments.conversation,
        "model": arguments.model,
        "mode": arguments.mode,
        "effort": arguments.effort,
        "allow": arguments.allow,
        "scopes": arguments.scope,
        "skills": arguments.skill,
        "rules": arguments.rule,
    }
    params = parse(SendMessageParams, fields)
    if not one_turn:
        offer_rules()
    return asyncio.run(_chat(params, arguments, one_turn))


async def _chat(params: SendMessageParams, arguments: argparse.Namespace, one_turn: bool) -> int:
    async with Sidecar.start([Path.cwd()], system_locale(), _CAPABILITIES) as sidecar:
        chat = Chat(sidecar, params)
        earlier = await chat.open(params.conversation_id, latest=arguments.latest)
        if one_turn:
            return await _one_turn(chat, params.text, arguments)
        # prompt_toolkit is slow to import, and a turn in a pipe never needs it.
        from pillion.cli.chat.prompt_loop import PromptLoop

        await PromptLoop(chat).run(earlier)
        return 0


async def _one_turn(chat: Chat, text: str, arguments: argparse.Namespace) -> int:
    screen = Screen(may_ask=not arguments.no_ask)
    display = (JsonDisplay if arguments.json else Display)(chat, screen)
    questions = Questions(chat.sidecar, screen, display.end_reply)
    await _let_new_servers_start(chat.sidecar)
    result = await display.turn(text)
    return _INCOMPLETE if result.stop_reason != "end" or questions.went_unanswered or display.left_a_file_out else 0


async def _let_new_servers_start(sidecar: Sidecar) -> None:
    """The tools of an MCP server that has never run are unknown, and there is no later turn to offer them in."""
    with contextlib.suppress(TimeoutError, SidecarError):
        async with asyncio.timeout(_NEW_SERVER_SECONDS):
            while True:
                servers = (await sidecar.list_mcp_servers()).servers
                if all(server.status != "starting" or server.tools for server in servers):
                    return
                await asyncio.sleep(0.05)
