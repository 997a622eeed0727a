"""The user's copy on the backend, over HTTP."""

import asyncio

import httpx
from pydantic import ValidationError

from pillion.core.errors import Conflict, ProviderError, RetryableError
from pillion.core.language import tr
from pillion.providers import failures
from pillion.providers.config import Provider
from pillion.providers.connections import Connections
from pillion.providers.dialects.backend import BackendDialect
from pillion_protocol.sync import MAX_SYNC_BYTES, SyncedRules

_PATIENCE_SECONDS = 20


class RemoteCopy:
    def __init__(self, connections: Connections, provider: Provider) -> None:
        self._connections = connections
        self._provider = provider

    def account(self, copy: SyncedRules) -> str | None:
        return copy.user and f"{copy.user} at {self._provider.public_url}"

    async def read(self, since: int) -> SyncedRules:
        """Its `ancestor` is the digest that revision `since` has on the backend."""
        return self._parse(await self._ask("GET", query=f"?since={since}"))

    async def replace(self, rules: SyncedRules) -> SyncedRules:
        """Raises Conflict if another machine came first."""
        return self._parse(await self._ask("PUT", rules.model_dump_json().encode()))

    async def erase(self) -> None:
        await self._ask("DELETE")

    def _parse(self, body: bytes) -> SyncedRules:
        try:
            return SyncedRules.model_validate_json(body)
        except ValidationError:
            raise self._not_a_backend() from None

    def _not_a_backend(self) -> ProviderError:
        host = self._provider.host
        return ProviderError(tr("{host} did not answer as a Pillion backend does. Check the base URL.", host=host))

    async def _ask(self, method: str, body: bytes | None = None, query: str = "") -> bytes:
        provider, answer = self._provider, bytearray()
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                response = await self._connections.send(
                    provider, method, f"/rules{query}", BackendDialect.headers(provider), body
                )
                try:
                    async for chunk in response.aiter_bytes():
                        answer += chunk
                        if len(answer) > 2 * MAX_SYNC_BYTES:
                            raise self._not_a_backend()
                finally:
                    await response.aclose()
        except (httpx.ConnectError, httpx.ProxyError, httpx.InvalidURL, httpx.TimeoutException, TimeoutError) as error:
            raise failures.unreachable(provider, error) from None
        except httpx.RequestError:
            raise RetryableError(failures.cut_off(provider)) from None
        if response.status_code == 409:
            raise Conflict(tr("Another machine keeps changing the synced rules. Try again."))
        if not response.is_success:
            raise failures.status_failure(provider, response.status_code, bytes(answer))
        # A login page answers 200 to anything, and that must not pass for an erasure.
        if method == "DELETE" and response.status_code != 204:
            raise self._not_a_backend()
        return bytes(answer)
