"""Keys in the system keyring: one entry for each provider of each home. Every call here blocks."""

import contextlib
import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from pillion.core.errors import WriteFailed
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.providers.config import Provider

_SERVICE = "pillion"


class KeyringEntry(NamedTuple):
    # The key goes to no other address, even after an edit by hand.
    url: str
    key: str
    # The address whose shared entry this provider once used. The first release named entries by their address alone.
    shared: str | None = None


class KeyringEntries:
    def __init__(self, home: Home) -> None:
        self._home = home

    def _account(self, name: str) -> str:
        return f"{name} in {os.path.realpath(self._home.path)}"

    def own(self, name: str) -> KeyringEntry | None:
        try:
            return KeyringEntry(**json.loads(_read(self._account(name)) or ""))
        except (ValueError, TypeError):
            return None

    def find(self, name: str, url: str) -> KeyringEntry | None:
        if entry := self.own(name):
            return entry
        return KeyringEntry(url, key, url) if url and (key := _read(url)) else None

    def adopt(self, name: str, entry: KeyringEntry) -> None:
        """Copies a shared entry, so that the key outlives its removal by another home."""
        if entry.shared and not self.own(name):
            with contextlib.suppress(WriteFailed):
                self.write(name, entry)

    def write(self, name: str, entry: KeyringEntry | None) -> None:
        # An entry without a key serves only to keep a shared one from the provider.
        needed = entry and (entry.key or _read(entry.url))
        secret = json.dumps(entry._asdict()) if entry and needed else None
        if secret != _read(self._account(name)):
            _write(self._account(name), secret)

    def release_shared(self, url: str, others: Iterable[Provider]) -> None:
        """Deletes the address's shared entry unless one of the other providers came by its key there."""
        entries = (self.find(other.name, url) for other in others if other.base_url == url)
        if not any(entry and entry.shared == url for entry in entries):
            _write(url, None)


def _read(account: str) -> str | None:
    import keyring

    try:
        return keyring.get_password(_SERVICE, account)
    except Exception:
        # Each keyring backend fails in its own way. Many providers need no key, and the others will say so.
        return None


def _write(account: str, secret: str | None) -> None:
    import keyring

    try:
        if secret:
            keyring.set_password(_SERVICE, account, secret)
        elif _read(account):
            keyring.delete_password(_SERVICE, account)
    except Exception as error:
        raise WriteFailed(
            tr(
                "The system keyring did not take the key ({name}). Unlock the keyring, or put the key in an "
                "environment variable and name that with `pillion setup --key-env NAME`.",
                name=type(error).__name__,
            )
        ) from None
