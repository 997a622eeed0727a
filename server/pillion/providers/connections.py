"""Pooled HTTP clients. Loopback goes direct; every other host honours the proxy variables."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import lru_cache, partial
from typing import cast

import httpx

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.providers.config import Provider
from pillion.providers.silence import silence_seconds
from pillion_protocol import __version__

CONNECT_SECONDS = 10
_MAX_IDLE = 100
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=90)
_Sender = httpx.AsyncClient | httpx.AsyncHTTPTransport


class Connections:
    def __init__(self) -> None:
        self._pools: dict[tuple[str, bytes, bytes], _Pool] = {}

    async def send(
        self, provider: Provider, method: str, endpoint: str, headers: dict[str, str], body: bytes | None = None
    ) -> httpx.Response:
        """Returns with the headers; the caller closes the response. No redirect is followed: it could leak the key."""
        timeout = httpx.Timeout(silence_seconds(provider), connect=CONNECT_SECONDS)
        headers = {"user-agent": f"pillion/{__version__}", **headers, **provider.headers}
        if body is not None:
            headers["content-type"] = "application/json"
        url = _parsed(provider.url(endpoint))
        request = httpx.Request(method, url, headers=headers, content=body, extensions={"timeout": timeout.as_dict()})
        server = url.scheme, url.userinfo, url.netloc
        if server not in self._pools:
            self._pools[server] = _Pool(provider.on_loopback, url)
        return await self._pools[server].send(request)

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()


_parsed = lru_cache(maxsize=32)(httpx.URL)


class _Pool:
    """The connections to one server. Each request borrows a client with a single connection.

    One shared client walks all its connections whenever a request starts or ends, which a busy backend cannot afford.
    """

    def __init__(self, on_loopback: bool, url: httpx.URL) -> None:
        self._on_loopback = on_loopback
        # Such a server needs nothing that a client adds to a transport: no proxy, no password and no certificates.
        self._plain = on_loopback and url.scheme == "http" and not url.userinfo
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if self._plain else None
        self._loading = asyncio.Lock()
        self._all: set[_Sender] = set()
        self._idle: list[_Sender] = []

    async def send(self, request: httpx.Request) -> httpx.Response:
        sender = self._idle.pop() if self._idle else await self._new_sender()
        self._all.add(sender)
        try:
            if isinstance(sender, httpx.AsyncClient):
                response = await sender.send(request, stream=True)
            else:
                response = await sender.handle_async_request(request)
        except BaseException:
            await self._take_back(sender)
            raise
        response.stream = _PooledStream(cast(httpx.AsyncByteStream, response.stream), partial(self._take_back, sender))
        return response

    async def _take_back(self, sender: _Sender) -> None:
        if len(self._idle) < _MAX_IDLE:
            self._idle.append(sender)
        else:
            self._all.discard(sender)
            await sender.aclose()

    async def close(self) -> None:
        while self._all:
            await self._all.pop().aclose()

    async def _new_sender(self) -> _Sender:
        try:
            async with self._loading:
                # Loading the certificates takes 40 ms, so the clients share them.
                self._tls = self._tls or await asyncio.to_thread(httpx.create_ssl_context)
            if self._plain:
                return httpx.AsyncHTTPTransport(verify=self._tls, limits=_LIMITS)
            return httpx.AsyncClient(verify=self._tls, limits=_LIMITS, trust_env=not self._on_loopback)
        except (ValueError, httpx.InvalidURL, OSError):
            raise NotConfigured(
                tr(
                    "The proxy or certificate settings cannot be used. Check HTTP_PROXY, HTTPS_PROXY, "
                    "ALL_PROXY and NO_PROXY (a proxy starts with http://, https://, socks5:// or socks5h://) "
                    "and SSL_CERT_FILE."
                )
            ) from None


class _PooledStream(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, give_back: Callable[[], Awaitable[None]]) -> None:
        self._stream = stream
        self._give_back = give_back

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        try:
            await self._stream.aclose()
        finally:
            await self._give_back()
