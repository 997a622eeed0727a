"""The page, its files and its socket, behind a token that lasts for one run."""

import asyncio
import contextlib
import os
import secrets
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from pillion.app.application import App
from pillion.app.page_state import read_appearance
from pillion.hosts.http import LocalGuard
from pillion.hosts.web.tab import Tab

STATIC = Path(__file__).parent / "static"
# The one inline script, which draws diagrams in a sandboxed frame.
_MERMAID = f"'sha256-{(STATIC / 'mermaid.sha256').read_text('ascii')}'"
_HEADERS = {
    "content-security-policy": (
        f"default-src 'none'; script-src 'self' {_MERMAID}; style-src 'self'; font-src 'self'; connect-src 'self'; "
        "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}
# Python asks the Windows registry for these, which often calls JavaScript plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


def _matches(offered: str | None, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest((offered or "").encode(), secret.encode())


class Site:
    def __init__(self, app: App, folder: Path, port: int) -> None:
        self._app = app
        self._folder = folder
        self._address = f"http://127.0.0.1:{port}"
        self._token = secrets.token_urlsafe(32)
        self._launch_code: str | None = None
        # Lets a reload fetch the page. Cookies reach every port of a host, so this one never opens the socket.
        self._cookie = (f"pillion-{port}", secrets.token_urlsafe(16))

    @property
    def url(self) -> str:
        return f"{self._address}/?token={self._token}"

    def launch_url(self) -> str:
        """Works once. It goes on a browser's command line, which other users of the machine can read."""
        self._launch_code = secrets.token_urlsafe(16)
        return f"{self._address}/?launch={self._launch_code}"

    def asgi(self) -> Starlette:
        @contextlib.asynccontextmanager
        async def lifespan(_: Starlette) -> AsyncIterator[None]:
            yield
            await self._app.close()

        return Starlette(
            routes=[Route("/", self._page), WebSocketRoute("/rpc", self._socket), Route("/{name:path}", self._file)],
            middleware=[Middleware(LocalGuard), Middleware(GZipMiddleware, compresslevel=6)],
            lifespan=lifespan,
        )

    async def _page(self, request: Request) -> Response:
        if _matches(request.query_params.get("launch"), self._launch_code):
            self._launch_code = None
            return RedirectResponse(self.url, headers=_HEADERS)
        name, value = self._cookie
        if not (_matches(request.query_params.get("token"), self._token) or _matches(request.cookies.get(name), value)):
            return PlainTextResponse("Open the address that `pillion ui` printed, with its token.", 403)
        response = HTMLResponse(await asyncio.to_thread(self._index), headers=_HEADERS)
        response.set_cookie(name, value, httponly=True, samesite="strict")
        return response

    def _index(self) -> str:
        """The page knows its theme and language before it draws anything."""
        chosen = read_appearance(self._app.home).to_wire()
        attributes = "".join(f' data-{name}="{value}"' for name, value in chosen.items())
        return (STATIC / "index.html").read_text("utf-8").replace("<html", f"<html{attributes}", 1)

    async def _file(self, request: Request) -> Response:
        """The build is public code, so it needs no token."""
        name = request.path_params["name"]
        if name not in await asyncio.to_thread(os.listdir, STATIC) or name == "index.html":
            return PlainTextResponse("Not found", 404)
        return FileResponse(STATIC / name, headers=_HEADERS, media_type=_MEDIA_TYPES.get(Path(name).suffix))

    async def _socket(self, socket: WebSocket) -> None:
        if not _matches(socket.query_params.get("token"), self._token):
            return await socket.close(1008)
        await socket.accept()
        return await Tab(socket, self._app, self._folder).run()
