"""Each model's profile: what the settings say of it, over what has been learnt."""

from typing import Any

from pillion.core.home import Home
from pillion.core.profile import ModelProfile
from pillion.providers.config import Provider

_LEARNT = "model profile"


class Profiles:
    """Its methods ask the database."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def of(self, provider: Provider) -> ModelProfile:
        learnt = self._home.preferences.get(_LEARNT, provider.origin, {})
        windows = filter(None, [provider.options.context_tokens, learnt.get("context_tokens")])
        return ModelProfile(
            provider=provider.name,
            model_id=provider.model_id,
            address=provider.public_url,
            # A backend on loopback may well pass the request on to another machine.
            on_this_machine=provider.on_loopback and provider.kind != "backend",
            context_tokens=min(windows, default=None),
            takes_tools=learnt.get("takes_tools", True),
            takes_images=learnt.get("takes_images", True),
        )

    def learn(self, provider: Provider, **facts: Any) -> None:
        """`facts` are fields of the profile."""
        preferences = self._home.preferences
        preferences.set(_LEARNT, provider.origin, preferences.get(_LEARNT, provider.origin, {}) | facts)
