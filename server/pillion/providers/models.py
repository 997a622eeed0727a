"""From a model's name to a provider that is ready to be asked."""

import contextlib
from collections.abc import AsyncIterator, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.turn import ModelFacts
from pillion.providers.config import Provider, Providers
from pillion.providers.keys import Keys

if TYPE_CHECKING:
    from pillion.providers.local.embedded import EmbeddedModel


class Models:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._providers: Providers | None = None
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

    def describe(self, model_id: str | None) -> tuple[Provider, ModelFacts]:
        """Starts and downloads nothing."""
        provider = self.providers().choose(model_id)
        return provider, self.embedded.describe(provider) if provider.kind == "local" else _facts(provider)

    @contextlib.asynccontextmanager
    async def open(
        self, model_id: str | None, client: Client, warn: Callable[[str, str], None]
    ) -> AsyncIterator[tuple[Provider, ModelFacts]]:
        """The provider with its key. The embedded model stays loaded while this is open."""
        providers = self.providers()
        provider = providers.choose(model_id)
        if provider.kind == "local":
            async with self.embedded.serving(provider, client, warn) as running:
                yield running, self.embedded.describe(provider)
        else:
            yield await self.keys.attach(provider, providers), _facts(provider)

    async def close(self) -> None:
        if "embedded" in self.__dict__:
            await self.embedded.close()


def _facts(provider: Provider) -> ModelFacts:
    return ModelFacts(
        provider=provider.name,
        address=provider.public_url,
        # A backend on loopback may well pass the request on to another machine.
        on_this_machine=provider.on_loopback and provider.kind != "backend",
        context_tokens=provider.options.context_tokens,
    )
