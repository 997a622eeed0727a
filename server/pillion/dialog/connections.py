"""Pooled HTTP clients. Loopback goes direct; every other host honours the proxy variables."""

import ssl

import httpx

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.dialog.providers import Provider
from pillion_protocol import __version__

CONNECT_SECONDS = 10
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=90)


class Connections:
    def __init__(self) -> None:
        self._clients: dict[tuple[bool, bool], httpx.AsyncClient] = {}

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
        return await self._client(provider).send(request, stream=True)

    def _client(self, provider: Provider) -> httpx.AsyncClient:
        route = (provider.on_loopback, provider.base_url.lower().startswith("https"))
        if route not in self._clients:
            self._clients[route] = _new_client(*route)
        return self._clients[route]

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()
        self._clients.clear()


def _new_client(direct: bool, secure: bool) -> httpx.AsyncClient:
    if direct:
        # Loading the certificate store takes 40 ms, so plain HTTP gets a context that trusts nobody.
        verify = secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(verify=verify, limits=_LIMITS))
    try:
        return httpx.AsyncClient(limits=_LIMITS)
    except (ValueError, httpx.InvalidURL, OSError):
        raise NotConfigured(
            tr(
                "The proxy or certificate settings cannot be used. Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and "
                "NO_PROXY (a proxy starts with http://, https://, socks5:// or socks5h://) and SSL_CERT_FILE.",
                "代理或证书设置不可用。请检查 HTTP_PROXY、HTTPS_PROXY、ALL_PROXY、NO_PROXY"
                "（代理须以 http://、https://、socks5:// 或 socks5h:// 开头）和 SSL_CERT_FILE。",
            )
        ) from None
