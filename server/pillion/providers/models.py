"""From a model's name to a provider that is ready to be asked."""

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
from pillion.providers.profiles import Profiles

if TYPE_CHECKING:
    from pillion.providers.local.embedded import EmbeddedModel


class Models:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._providers: Providers | None = None
        self._profiles = Profiles(home)
        self.keys = Keys()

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
        return self.providers().choose(model_id)

    def profile(self, provider: Provider) -> ModelProfile:
        """For a provider from `choose`. Call it on a thread."""
        profile = self._profiles.of(provider)
        return self.embedded.profile(provider, profile) if provider.kind == "local" else profile

    def learn(self, provider: Provider, **facts: Any) -> None:
        """Remember fields of its profile that a refusal has shown. Call it on a thread."""
        self._profiles.learn(provider, **facts)

    @contextlib.asynccontextmanager
    async def connect(
        self, provider: Provider, client: Client, warn: Callable[[str, str], None]
    ) -> AsyncIterator[Provider]:
        """A provider from `choose`, ready to be asked. The embedded model stays loaded while this is open."""
        if provider.kind == "local":
            async with self.embedded.serving(provider, client, warn) as running:
                yield running
            return
        assert self._providers
        try:
            yield await self.keys.attach(provider, self._providers)
        except ProviderError:
            self.keys.forget()
            raise

    async def close(self) -> None:
        if "embedded" in self.__dict__:
            await self.embedded.close()
