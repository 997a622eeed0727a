"""How long a provider may say nothing."""

import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

from pillion.providers.config import Provider

# One's own machine may read a first prompt for many minutes, and Ollama holds a tool call back until it is whole.
_SELF_HOSTED_SECONDS = 3600
# A reasoning model sends nothing while it thinks, unless it may give summaries.
_RESPONSES_SECONDS = 600
_KEEP_ALIVE_FACTOR = 5


@lru_cache(maxsize=32)
def _is_private(base_url: str) -> bool:
    url = urlsplit(base_url)
    try:
        return url.scheme == "http" or ipaddress.ip_address(url.hostname or "").is_private
    except ValueError:
        return False


def is_self_hosted(provider: Provider) -> bool:
    """No vendor serves its models without TLS, or at a private address."""
    return provider.kind == "ollama" or _is_private(provider.base_url) or provider.on_loopback


def _is_set(provider: Provider) -> bool:
    return "timeout_seconds" in provider.options.model_fields_set


def silence_seconds(provider: Provider) -> float:
    """Without a byte. A backend sends keep-alives while it waits."""
    if not _is_set(provider) and provider.kind != "backend":
        if is_self_hosted(provider):
            return _SELF_HOSTED_SECONDS
        if provider.kind == "responses":
            return _RESPONSES_SECONDS
    return provider.options.timeout_seconds


def keep_alive_seconds(provider: Provider) -> float:
    """With keep-alives, but no part of a reply."""
    if not _is_set(provider) and (provider.kind == "backend" or is_self_hosted(provider)):
        return _SELF_HOSTED_SECONDS
    return silence_seconds(provider) * _KEEP_ALIVE_FACTOR
