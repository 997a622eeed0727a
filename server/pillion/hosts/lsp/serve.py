"""`pillion serve`: one LSP client on stdio."""

import asyncio
import os
import sys

from pillion.app.application import App
from pillion.core.home import find_home
from pillion.hosts.lsp.server import LspServer
from pillion.hosts.stdio import Stdio
from pillion_protocol.framing import HeaderFraming

_EDITOR_CHECK_SECONDS = 1.0


async def serve() -> int:
    """Returns the exit status, which LSP wants to be 1 for an `exit` without a `shutdown`."""
    stdio = Stdio(HeaderFraming())
    status = 0

    def on_exit() -> None:
        nonlocal status
        status = 0 if server.shut_down else 1
        stdio.stop()

    def open_app(offered_home: str | None) -> App:
        # An editor that cannot be seen from here runs in another container.
        if server.editor_process and _is_alive(server.editor_process):
            _stop_with_editor(server.editor_process, stdio)
        return App(find_home(offered_home))

    server = LspServer(stdio, open_app, on_exit)
    await server.close(grace=await stdio.run(server.connection.receive))
    if server.session:
        await server.session.app.close()
    stdio.close()
    return status


def _stop_with_editor(process_id: int, stdio: Stdio) -> None:
    """A dead editor's other children may keep our input open."""
    if _is_alive(process_id):
        asyncio.get_running_loop().call_later(_EDITOR_CHECK_SECONDS, _stop_with_editor, process_id, stdio)
    else:
        stdio.stop()


def _is_alive(process_id: int) -> bool:
    if sys.platform == "win32":
        import psutil

        return psutil.pid_exists(process_id)
    try:
        os.kill(process_id, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
