"""Asking a provider which models it has."""

import asyncio
import json
from typing import Any

import httpx

from pillion.core.errors import ProviderError
from pillion.core.language import tr
from pillion.providers import failures
from pillion.providers.config import Provider, at_server_root
from pillion.providers.connections import Connections
from pillion.providers.dialects import dialect_for
from pillion_protocol.base import Json

_SECONDS = 10
_MAX_PAGES = 20


async def fetch_models(connections: Connections, provider: Provider) -> list[str]:
    try:
        async with asyncio.timeout(_SECONDS):
            names = [entry["id"] for entry in await fetch_entries(connections, provider)]
    except (httpx.RequestError, httpx.InvalidURL, TimeoutError) as error:
        raise failures.unreachable(provider, error) from None
    except (ValueError, LookupError, TypeError):
        raise ProviderError(
            tr(
                "{host} did not answer with a list of models. Check the base URL; it usually ends in /v1.",
                host=provider.host,
            )
        ) from None
    return list(dict.fromkeys(names))


async def fetch_entries(connections: Connections, provider: Provider) -> list[Json]:
    """Each has an `id`. Raises as `fetch_json` does, and LookupError or TypeError for JSON that is no list."""
    path = "/models"
    if provider.kind == "ollama":
        provider, path = at_server_root(provider), "/v1/models"
    entries: list[Json] = []
    query = ""
    for _ in range(_MAX_PAGES):
        page = await fetch_json(connections, provider, path + query)
        entries += ({**entry, "id": str(entry["id"])} for entry in page["data"] or ())
        # Anthropic's list comes in pages.
        if not page.get("has_more"):
            break
        query = f"?{httpx.QueryParams(after_id=page['last_id'])}"
    return entries


async def fetch_json(connections: Connections, provider: Provider, endpoint: str, question: Json | None = None) -> Any:
    """Raises ProviderError for a refusal, ValueError for what is not JSON, and httpx's own errors."""
    method, sent = ("GET", None) if question is None else ("POST", json.dumps(question).encode())
    response = await connections.send(provider, method, endpoint, dialect_for(provider).headers(provider), sent)
    try:
        body = await response.aread()
    finally:
        await response.aclose()
    if not response.is_success:
        raise failures.status_failure(provider, response.status_code, body)
    # A gateway's list can have megabytes.
    return await asyncio.to_thread(json.loads, body)
