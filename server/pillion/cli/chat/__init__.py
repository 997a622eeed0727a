"""`pillion chat`: a client like any editor, which starts a sidecar and talks to it over JSON-RPC."""

import argparse
import asyncio
import base64
import contextlib
import mimetypes
import sys
from pathlib import Path

from pillion.cli.chat.display import CAPABILITIES, Display
from pillion.cli.terminal import warn
from pillion.core.errors import NotFound
from pillion.core.files import decode_text, no_such_file, read_bytes
from pillion.core.language import system_locale, tr
from pillion.core.params import parse
from pillion_client import Sidecar, SidecarError
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.conversations import ListConversationsParams
from pillion_protocol.framing import MAX_FRAME_BYTES

_NEW_SERVER_SECONDS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="one turn, with the reply alone on stdout; default: standard input")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("-c", "--continue", dest="latest", action="store_true", help="go on with the last conversation")
    which.add_argument("--conversation", metavar="ID", help="go on with this one, or start it")
    parser.add_argument("-m", "--model", metavar="PROVIDER/MODEL")
    parser.add_argument("-f", "--file", action="append", type=Path, help="attach a file")
    parser.add_argument("--image", action="append", type=Path)
    parser.add_argument("--scope", action="append")
    parser.add_argument("--skill", action="append")
    parser.add_argument("--rule", action="append", help="apply a manual project rule, by path or file name")


def run(arguments: argparse.Namespace) -> int:
    # Bytes that the locale could not decode are taken for UTF-8.
    text = " ".join(arguments.text).encode(errors="surrogateescape").decode(errors="replace")
    one_turn = bool(arguments.text) or not sys.stdin.isatty()
    if one_turn and not arguments.text:
        text = decode_text(sys.stdin.buffer.read(MAX_FRAME_BYTES), Path("stdin"))
    fields = {
        "text": text,
        "conversation_id": arguments.conversation,
        "model": arguments.model,
        "files": arguments.file and [{"uri": path.absolute().as_uri()} for path in arguments.file],
        "images": arguments.image and [_image(path) for path in arguments.image],
        "scopes": arguments.scope,
        "skills": arguments.skill,
        "rules": arguments.rule,
    }
    try:
        return asyncio.run(_chat(parse(SendMessageParams, fields), arguments.latest, one_turn))
    except SidecarError as error:
        warn(f"pillion: {error}")
        return 1


def _image(path: Path) -> dict[str, str | None]:
    try:
        data = read_bytes(path, MAX_FRAME_BYTES // 2)
    except FileNotFoundError:
        raise no_such_file(path) from None
    mimetypes.add_type("image/webp", ".webp")
    return {"mime_type": mimetypes.guess_type(path)[0], "data": base64.b64encode(data).decode()}


async def _let_new_servers_start(sidecar: Sidecar) -> None:
    """The tools of an MCP server that has never run are unknown, and there is no later turn to offer them in."""
    with contextlib.suppress(TimeoutError, SidecarError):
        async with asyncio.timeout(_NEW_SERVER_SECONDS):
            while True:
                servers = (await sidecar.list_mcp_servers()).servers
                if all(server.status != "starting" or server.tools for server in servers):
                    return
                await asyncio.sleep(0.05)


async def _chat(params: SendMessageParams, latest: bool, one_turn: bool) -> int:
    async with Sidecar.start([Path.cwd()], system_locale(), CAPABILITIES) as sidecar:
        display = Display(sidecar)
        if latest:
            if not (found := (await sidecar.list_conversations(ListConversationsParams(limit=1))).conversations):
                raise NotFound(tr("There is no conversation yet."))
            params.conversation_id = found[0].conversation_id
        if one_turn:
            await _let_new_servers_start(sidecar)
            await display.turn(params)
        else:
            from pillion.cli.chat.prompt_loop import PromptLoop

            await PromptLoop(sidecar, display, params).run()
    return 0
