"""From a model's name to a provider that is ready to be asked."""

import asyncio
import contextlib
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

if TYPE_CHECKING:
    from pillion.providers.discovery import Discovery
    from pillion.providers.local.embedded import EmbeddedModel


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

    @cached_property
    def _discovery(self) -> "Discovery":
        """It brings httpx, which a start without a turn does not need."""
        from pillion.providers.discovery import Discovery

        return Discovery()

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
                await asyncio.to_thread(known.take_answers, self.embedded.answers(running), has_answered=True)
                yield ReadyProvider.of(running, known, self.embedded.around_request(running, client))
            return
        assert self._providers
        try:
            ready = ReadyProvider.of(await self.keys.attach(provider, self._providers), known)
            if provider.kind != "backend" and not known.is_current:
                await self._discovery.update(ready)
            yield ready
        except ProviderError:
            self.keys.forget()
            raise

    async def close(self) -> None:
        if "_discovery" in self.__dict__:
            await self._discovery.close()
        if "embedded" in self.__dict__:
            await self.embedded.close()
