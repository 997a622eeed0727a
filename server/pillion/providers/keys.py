"""API keys. Each belongs to one URL, so a changed URL never receives the old one's key."""

import asyncio
import os
import re
from dataclasses import replace
from urllib.parse import urlsplit

from pillion.core.errors import NotConfigured, WriteFailed
from pillion.core.language import tr
from pillion.providers.config import ENVIRONMENT, Provider, Providers
from pillion.providers.presets import VENDOR_KEY_VARIABLES

_SERVICE = "pillion"
_VARIABLE = re.compile(r"\$\{env:(\w+)\}")


class Keys:
    def __init__(self) -> None:
        # A keyring can take many milliseconds to answer.
        self._from_keyring: dict[str, str | None] = {}

    async def attach(self, provider: Provider, providers: Providers) -> Provider:
        key = await self._find(provider, providers)
        return replace(provider, api_key=check_key(key) if key else provider.api_key, headers=_headers(provider))

    async def _find(self, provider: Provider, providers: Providers) -> str | None:
        if provider.kind == "local":
            return None
        if (key := os.environ.get("PILLION_API_KEY")) and provider.name == providers.default.name:
            return key
        if variable := provider.options.api_key_env:
            return os.environ.get(variable)
        if provider.name != ENVIRONMENT:
            if provider.base_url not in self._from_keyring:
                self._from_keyring[provider.base_url] = await asyncio.to_thread(_read_keyring, provider.base_url)
            if key := self._from_keyring[provider.base_url]:
                return key
        url = urlsplit(provider.base_url)
        variable = VENDOR_KEY_VARIABLES.get(f"{url.scheme}://{url.netloc}")
        return os.environ.get(variable) if variable else None

    def forget(self) -> None:
        """Another process may have stored a key since the keyring was last asked."""
        self._from_keyring.clear()

    async def store(self, base_url: str, key: str) -> None:
        """An empty key removes the stored one."""
        await asyncio.to_thread(_write_keyring, base_url, check_key(key))
        self.forget()


def _headers(provider: Provider) -> dict[str, str]:
    def variable(found: re.Match[str]) -> str:
        if not (value := os.environ.get(found[1], "").strip()):
            raise NotConfigured(
                tr(
                    "A header of {provider} needs {variable}, which is not set.",
                    provider=provider.name,
                    variable=found[1],
                )
            )
        return value

    headers = {
        name.lower(): _VARIABLE.sub(variable, value.get_secret_value()).strip()
        for name, value in provider.options.headers.items()
    }
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise NotConfigured(
                tr(
                    "The header {name} of {provider} holds a line break or a character outside ASCII.",
                    name=name,
                    provider=provider.name,
                )
            )
    return headers


def check_key(key: str) -> str:
    """A key goes into a header, where a line break or a non-ASCII character would not stay text."""
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise NotConfigured(tr("The API key holds a line break or a character outside ASCII. Paste it again."))
    return key


def _read_keyring(base_url: str) -> str | None:
    import keyring

    try:
        return keyring.get_password(_SERVICE, base_url)
    except Exception:
        # Each keyring backend fails in its own way. Many providers need no key, and the others will say so.
        return None


def _write_keyring(base_url: str, key: str) -> None:
    import keyring

    try:
        if key:
            keyring.set_password(_SERVICE, base_url, key)
        elif _read_keyring(base_url):
            keyring.delete_password(_SERVICE, base_url)
    except Exception as error:
        raise WriteFailed(
            tr(
                "The system keyring did not take the key ({name}). Unlock the keyring, or put the key in an "
                "environment variable and name that with `pillion setup --key-env NAME`.",
                name=type(error).__name__,
            )
        ) from None
