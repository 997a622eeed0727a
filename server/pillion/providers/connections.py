"""Pooled HTTP clients. Loopback goes direct; every other host honours the proxy variables."""

import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cached_property, lru_cache, partial
from typing import cast

import httpx

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.providers.config import Provider
from pillion_protocol import __version__

CONNECT_SECONDS = 10
_MAX_IDLE = 100
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=90)
_Line = httpx.AsyncClient | httpx.AsyncHTTPTransport


class Connections:
    def __init__(self) -> None:
        self._pools: dict[str, _Pool] = {}

    async def send(
        self, provider: Provider, method: str, endpoint: str, headers: dict[str, str], body: bytes | None = None
    ) -> httpx.Response:
        """Returns with the headers; the caller closes the response. No redirect is followed: it could leak the key."""
        timeout = httpx.Timeout(provider.options.timeout_seconds, connect=CONNECT_SECONDS)
        headers = {"user-agent": f"pillion/{__version__}", **headers}
        if body is not None:
            headers["content-type"] = "application/json"
        url = _parsed(provider.url(endpoint))
        request = httpx.Request(method, url, headers=headers, content=body, extensions={"timeout": timeout.as_dict()})
        if provider.base_url not in self._pools:
            self._pools[provider.base_url] = _Pool(provider.on_loopback, url)
        return await self._pools[provider.base_url].send(request)

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()


_parsed = lru_cache(maxsize=32)(httpx.URL)


class _Pool:
    """Lends each request a line of its own.

    One shared client would walk all its connections for every request, and keep none alive while many are in use.
    """

    def __init__(self, on_loopback: bool, url: httpx.URL) -> None:
        self._on_loopback = on_loopback
        # Such a server needs nothing that a client adds to a transport: no proxy, no password and no certificates.
        self._plain = on_loopback and url.scheme == "http" and not url.userinfo
        self._all: set[_Line] = set()
        self._idle: list[_Line] = []

    async def send(self, request: httpx.Request) -> httpx.Response:
        line = self._idle.pop() if self._idle else self._new_line()
        self._all.add(line)
        try:
            if isinstance(line, httpx.AsyncClient):
                response = await line.send(request, stream=True)
            else:
                response = await line.handle_async_request(request)
        except BaseException:
            await self._take_back(line)
            raise
        response.stream = _PooledStream(cast(httpx.AsyncByteStream, response.stream), partial(self._take_back, line))
        return response

    async def _take_back(self, line: _Line) -> None:
        if len(self._idle) < _MAX_IDLE:
            self._idle.append(line)
        else:
            self._all.discard(line)
            await line.aclose()

    async def close(self) -> None:
        while self._all:
            await self._all.pop().aclose()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Loading the certificate store takes 40 ms, so the lines share it."""
        return httpx.create_ssl_context()

    def _new_line(self) -> _Line:
        if self._plain:
            # httpx hands `verify` on as the TLS context, and even an empty context costs memory.
            return httpx.AsyncHTTPTransport(verify=cast(ssl.SSLContext, None), limits=_LIMITS)
        try:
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
