"""Pooled HTTP clients. Loopback goes direct; every other host honours the proxy variables."""

import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cached_property, partial
from typing import cast

import httpx

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.dialog.providers import Provider
from pillion_protocol import __version__

CONNECT_SECONDS = 10
_MAX_IDLE = 100
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=90)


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
        request = httpx.Request(
            method, provider.url(endpoint), headers=headers, content=body, extensions={"timeout": timeout.as_dict()}
        )
        if provider.base_url not in self._pools:
            self._pools[provider.base_url] = _Pool(provider)
        return await self._pools[provider.base_url].send(request)

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()


class _Pool:
    """Lends each request a client of its own.

    One shared client would walk all its connections for every request, and keep none alive while many are in use.
    """

    def __init__(self, provider: Provider) -> None:
        self._direct = provider.on_loopback
        self._secure = provider.base_url.lower().startswith("https")
        self._all: set[httpx.AsyncClient] = set()
        self._idle: list[httpx.AsyncClient] = []

    async def send(self, request: httpx.Request) -> httpx.Response:
        client = self._idle.pop() if self._idle else self._new_client()
        self._all.add(client)
        try:
            response = await client.send(request, stream=True)
        except BaseException:
            await self._take_back(client)
            raise
        response.stream = _Lent(cast(httpx.AsyncByteStream, response.stream), partial(self._take_back, client))
        return response

    async def _take_back(self, client: httpx.AsyncClient) -> None:
        if len(self._idle) < _MAX_IDLE:
            self._idle.append(client)
        else:
            self._all.discard(client)
            await client.aclose()

    async def close(self) -> None:
        while self._all:
            await self._all.pop().aclose()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Loading the certificate store takes 40 ms, so plain HTTP on loopback gets a context that trusts nobody."""
        needs_store = self._secure or not self._direct
        return httpx.create_ssl_context() if needs_store else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _new_client(self) -> httpx.AsyncClient:
        try:
            return httpx.AsyncClient(verify=self._tls, limits=_LIMITS, trust_env=not self._direct)
        except (ValueError, httpx.InvalidURL, OSError):
            raise NotConfigured(
                tr(
                    "The proxy or certificate settings cannot be used. Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and "
                    "NO_PROXY (a proxy starts with http://, https://, socks5:// or socks5h://) and SSL_CERT_FILE.",
                    "代理或证书设置不可用。请检查 HTTP_PROXY、HTTPS_PROXY、ALL_PROXY、NO_PROXY"
                    "（代理须以 http://、https://、socks5:// 或 socks5h:// 开头）和 SSL_CERT_FILE。",
                )
            ) from None


class _Lent(httpx.AsyncByteStream):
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
