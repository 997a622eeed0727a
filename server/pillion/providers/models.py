"""From a model's name to a provider that is ready to be asked."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pillion.core.client import Client
from pillion.core.errors import ProviderError
from pillion.core.home import Home
from pillion.core.profile import ModelProfile
from pillion.providers.config import Provider, Providers
from pillion.providers.keys import Keys
from pillion.providers.profiles import KnownModel, ReadyProvider
from pillion.providers.removed import refuse_removed
from pillion.providers.silence import is_self_hosted

if TYPE_CHECKING:
    from pillion.providers.local.embedded import EmbeddedModel

# How long a server's answers hold. One's own is restarted with other options, and costs nothing to ask.
_OWN_SERVER_SECONDS, _VENDOR_SECONDS = 60, 24 * 3600


class Models:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._providers: Providers | None = None
        self._known: dict[tuple[str, str], KnownModel] = {}
        self.keys = Keys(home)

    def providers(self) -> Providers:
        settings = self._home.settings()
        if self._providers is None or self._providers.settings is not settings:
            self._providers = Providers(settings)
        return self._providers

    @cached_property
    def embedded(self) -> "EmbeddedModel":
        from pillion.providers.local.embedded import EmbeddedModel

        return EmbeddedModel(self._home)

    def choose(self, model_id: str | None) -> Provider:
        """Reads the settings, so call it on a thread. Starts and downloads nothing."""
        providers = self.providers()
        refuse_removed(self._home, providers, model_id)
        return providers.choose(model_id)

    def profile(self, provider: Provider) -> ModelProfile:
        """For a provider from `choose`. Call it on a thread."""
        profile = self._known_model(provider).read()
        return self.embedded.profile(provider, profile) if provider.kind == "local" else profile

    def learn(self, provider: Provider, **facts: Any) -> None:
        """Remember fields of its profile that a refusal has shown. Call it on a thread."""
        self._known_model(provider).learn(facts)

    def forget(self, provider: Provider) -> None:
        """Have its abilities and limits found out afresh. Call it on a thread."""
        self._known_model(provider).forget()

    def _known_model(self, provider: Provider) -> KnownModel:
        key = provider.name, provider.origin
        known = self._known.get(key)
        if known is None or known.provider.options != provider.options:
            known = self._known[key] = KnownModel(self._home, provider)
        return known

    @contextlib.asynccontextmanager
    async def connect(
        self, provider: Provider, client: Client, warn: Callable[[str, str], None]
    ) -> AsyncIterator[ReadyProvider]:
        """A provider from `choose`, ready to be asked. The embedded model stays loaded while this is open."""
        known = self._known_model(provider)
        if provider.kind == "local":
            async with self.embedded.serving(provider, client, warn) as running:
                yield ReadyProvider.of(running, known, self.embedded.around_request(running, client))
            return
        assert self._providers
        try:
            ready = ReadyProvider.of(await self.keys.attach(provider, self._providers), known)
            await _update(ready)
            yield ready
        except ProviderError:
            self.keys.forget()
            raise

    async def close(self) -> None:
        if "embedded" in self.__dict__:
            await self.embedded.close()


async def _update(provider: ReadyProvider) -> None:
    """Ask the server about the model, unless its last answers still hold."""
    known, seconds = provider.known, _OWN_SERVER_SECONDS if is_self_hosted(provider) else _VENDOR_SECONDS

    def is_current() -> bool:
        return 0 <= time.time() - known.asked_at < seconds

    if provider.kind == "backend" or is_current():
        return
    is_waiting = known.asking.locked()
    async with known.asking:
        # It brings httpx, which a start without a turn does not need.
        from pillion.providers.discovery import discover

        if is_waiting:
            return
        await asyncio.to_thread(known.read)
        if not is_current() and (answers := await discover(provider)) is not None:
            await asyncio.to_thread(known.take_answers, answers)
