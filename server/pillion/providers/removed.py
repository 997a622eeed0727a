"""The names of removed providers. Alone, such a name would pass for a model of the default provider."""

from pillion.core.home import Home
from pillion.providers.config import Providers

_REMOVED = "removed provider"


def remember_removed(home: Home, name: str) -> None:
    home.preferences.set(_REMOVED, name, True)


def refuse_removed(home: Home, providers: Providers, model_id: str | None) -> None:
    if model_id and "/" not in model_id and model_id not in providers.named:
        default = providers.find_default()
        if not (default and default.model == model_id) and home.preferences.get(_REMOVED, model_id):
            raise providers.unknown(model_id)
