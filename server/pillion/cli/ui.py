"""`pillion ui`."""

import argparse
import threading
import webbrowser
from pathlib import Path

import uvicorn

from pillion.app.application import App
from pillion.core.home import find_home
from pillion.hosts.http import listen
from pillion.hosts.web.site import Site
from pillion_protocol.framing import MAX_FRAME_BYTES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    with listen("127.0.0.1", arguments.port) as listener:
        site = Site(App(find_home()), Path.cwd(), listener.getsockname()[1])
        print(site.url, flush=True)
        if not arguments.no_browser:
            threading.Thread(target=webbrowser.open, args=(site.launch_url(),), daemon=True).start()
        config = uvicorn.Config(
            site.asgi(),
            # An access log would hold the token.
            log_config=None,
            access_log=False,
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])
    return 0
