"""What a reply cost: by the provider's own prices, else as its server says, else by genai-prices' table."""

import asyncio
from typing import TYPE_CHECKING

from pillion.providers.config import Provider
from pillion.providers.silence import is_self_hosted
from pillion_protocol.dialog import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def _may_be_listed(provider: Provider) -> bool:
    """Nobody else pays for the table's 10 MiB. A coding plan has no price for a token."""
    return provider.kind != "backend" and not is_self_hosted(provider) and "/coding" not in provider.base_url


def _look_up(provider: Provider, usage: Usage, cache_written: int) -> "PriceCalculation | None":
    """By the provider's address too, since a model costs something else at a gateway."""
    import genai_prices

    try:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=cache_written,
        )
        return genai_prices.calc_price(counts, provider.model or "", provider_api_url=provider.public_url)
    except (LookupError, ValueError):
        return None


async def listed_window(provider: Provider) -> int | None:
    listed = await asyncio.to_thread(_look_up, provider, Usage(), 0) if _may_be_listed(provider) else None
    return listed.model.context_window if listed else None


async def cost_of(provider: Provider, usage: Usage, cache_written: int) -> float | None:
    """In US dollars. The input tokens include those that were read from the cache or written to it."""
    if price := provider.price:
        read = usage.cached_tokens or 0
        parts = [
            (max(usage.input_tokens - read - cache_written, 0), price.input),
            (read, price.cache_read),
            (cache_written, price.cache_write),
            (usage.output_tokens, price.output),
        ]
        return sum(count * (price.input if dollars is None else dollars) for count, dollars in parts) / 1e6
    if usage.cost is not None or not _may_be_listed(provider):
        return usage.cost
    listed = await asyncio.to_thread(_look_up, provider, usage, cache_written)
    # The table also has models whose price it does not know.
    return float(listed.total_price) or None if listed else None
