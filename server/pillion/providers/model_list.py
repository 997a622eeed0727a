"""Asking a provider which models it has."""

import asyncio
import json
from typing import Any

import httpx

from pillion.core.errors import ProviderError
from pillion.core.language import tr
from pillion.providers import failures
from pillion.providers.config import Provider
from pillion.providers.connections import Connections
from pillion.providers.dialects import dialect_for

_SECONDS = 10
_MAX_PAGES = 20


async def fetch_models(connections: Connections, provider: Provider) -> list[str]:
    names: list[str] = []
    query = ""
    try:
        async with asyncio.timeout(_SECONDS):
            for _ in range(_MAX_PAGES):
                page = await _page(connections, provider, query)
                names += (str(entry["id"]) for entry in page["data"] or ())
                # Anthropic's list comes in pages.
                if not page.get("has_more"):
                    break
                query = f"?{httpx.QueryParams(after_id=page['last_id'])}"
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


async def _page(connections: Connections, provider: Provider, query: str) -> Any:
    response = await connections.send(provider, "GET", f"/models{query}", dialect_for(provider).headers(provider))
    try:
        body = await response.aread()
    finally:
        await response.aclose()
    if not response.is_success:
        raise failures.status_failure(provider, response.status_code, body)
    return json.loads(body)
