"""Which key and headers a provider is sent. A key goes only to the address that it was given for."""

import asyncio
import contextlib
import os
import re
from dataclasses import dataclass, field, replace

from pillion.core.errors import Busy, NotConfigured, WriteFailed
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.providers.config import ENVIRONMENT, LOCAL, Provider, Providers
from pillion.providers.keyring_entries import KeyringEntries, KeyringEntry
from pillion.providers.presets import vendor_key_variable

GENERAL_VARIABLE = "PILLION_API_KEY"
_VARIABLE = re.compile(r"\$\{env:(\w+)\}")
# From a hash of each value that PILLION_API_KEY has had to a hash of the address that it belongs to.
_CLAIMS = "key claim"
_KEYRING_VERSION = ("keyring", "version")


@dataclass(frozen=True)
class FoundKey:
    key: str | None = field(default=None, repr=False)
    # The variable that holds the key or, without a key, the one that should.
    variable: str | None = None


class Keys:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.keyring = KeyringEntries(home)
        # A keyring can take many milliseconds to answer.
        self._entries: dict[tuple[str, str], tuple[object, KeyringEntry | None]] = {}

    async def attach(self, provider: Provider, providers: Providers) -> Provider:
        """For a request that is about to be sent."""
        if provider.kind == LOCAL or provider.has_credentials:
            return provider
        found = _named_key(provider) or await asyncio.to_thread(self.find, provider, providers, in_use=True)
        return with_key(provider, found.key)

    def find(self, provider: Provider, providers: Providers, *, in_use: bool = False) -> FoundKey:
        """Blocks. It writes nothing unless the key is `in_use`."""
        in_keyring = provider.kind != LOCAL and not _named_key(provider)
        return self.find_with(self._entry(provider, in_use) if in_keyring else None, provider, providers, in_use)

    def find_with(
        self, entry: KeyringEntry | None, provider: Provider, providers: Providers, in_use: bool = False
    ) -> FoundKey:
        """`entry` stands for the provider's in the keyring."""
        if provider.kind == LOCAL:
            return FoundKey()
        if named := _named_key(provider):
            return named
        if entry and entry.key and entry.url == provider.base_url:
            return FoundKey(entry.key)
        general = _in_variable(GENERAL_VARIABLE)
        if general.key and self._has_claim(general.key, provider, providers, in_use):
            return general
        return _in_variable(vendor_key_variable(provider.name, provider.base_url))

    def _entry(self, provider: Provider, in_use: bool) -> KeyringEntry | None:
        version, name = (self._home.preferences.get(*_KEYRING_VERSION), in_use), (provider.name, provider.base_url)
        if (known := self._entries.get(name)) and known[0] == version:
            return known[1]
        entry = self.keyring.find(*name)
        if entry and in_use:
            self.keyring.adopt(provider.name, entry)
        self._entries[name] = version, entry
        return entry

    def _has_claim(self, key: str, provider: Provider, providers: Providers, in_use: bool) -> bool:
        """The variable names no provider. Its value stays with the first that used it, whatever the default becomes."""
        address = sha256(provider.base_url)
        if claimed := self._home.preferences.get(_CLAIMS, sha256(key)):
            return bool(claimed == address)
        if not providers.is_default(provider.name):
            return False
        if in_use:
            with contextlib.suppress(Busy, WriteFailed):
                self._home.preferences.set(_CLAIMS, sha256(key), address)
        return True

    def forget(self) -> None:
        """The keyring may have been unlocked, or changed by another program."""
        self._entries.clear()

    def announce_change(self) -> None:
        """Blocks. Every open editor then asks the keyring again before its next request."""
        self._home.preferences.set(*_KEYRING_VERSION, os.urandom(8).hex())


def _in_variable(variable: str | None) -> FoundKey:
    return FoundKey(os.environ.get(variable or "", "").strip() or None, variable)


def _named_key(provider: Provider) -> FoundKey | None:
    """For a provider whose key is known to be in a variable."""
    if provider.name != ENVIRONMENT:
        return _in_variable(provider.options.api_key_env) if provider.options.api_key_env else None
    general = _in_variable(GENERAL_VARIABLE)
    return general if general.key else _in_variable(vendor_key_variable(provider.name, provider.base_url))


def with_key(provider: Provider, key: str | None) -> Provider:
    return replace(provider, api_key=check_key(key) if key else None, headers=_headers(provider), has_credentials=True)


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
