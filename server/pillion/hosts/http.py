"""What the page's server and the backend share: the listening socket, and the check of Host and Origin."""

import os
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.core.network import is_loopback

_BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes a free one. Listening before the server starts lets its address be printed truthfully."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if number and number > 0 else str(error)
        raise NotConfigured(
            tr(
                "Cannot listen on {host}:{port}: {cause}. Choose another with --port.",
                host=host,
                port=port,
                cause=cause,
            )
        ) from None
    # Connections inherit it. Without it a small write waits 40 ms for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _forbidden(request: Request) -> Response:
    refusal = {"error": {"kind": "forbidden", "message": "The request's Host or Origin is not this server's."}}
    return JSONResponse(refusal, 403)


class LocalGuard:
    """Refuses other sites' pages by their Origin, and with `check_host` a name that was rebound to loopback."""

    def __init__(
        self, app: ASGIApp, check_host: bool = True, refuse: Callable[[Request], Response] = _forbidden
    ) -> None:
        self._app = app
        self._check_host = check_host
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._allows(Headers(scope=scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await self._refuse(Request(scope))(scope, receive, send)

    def _allows(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return False
        try:
            return not self._check_host or ("@" not in host and is_loopback(urlsplit(f"//{host}").hostname or ""))
        except ValueError:
            return False
