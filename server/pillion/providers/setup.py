"""Adding, changing and removing providers in config.toml, and describing them without their keys."""

import asyncio
from typing import TYPE_CHECKING, Any

from pillion.core.errors import InvalidInput, NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.settings import Settings
from pillion.providers.config import ENVIRONMENT, LOCAL, Provider, Providers, clean_base_url
from pillion.providers.keys import check_key
from pillion.providers.models import Models
from pillion.providers.presets import PRESETS
from pillion_protocol.settings import ProviderInfo, ProviderPreset, SaveProviderParams, SettingsInfo

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


def check_providers(settings: Settings) -> Provider:
    """Raises NotConfigured unless the file alone, without the environment, names a usable default."""
    return Providers(settings).default_in_file()


class ProviderSetup:
    def __init__(self, home: Home, models: Models) -> None:
        self._home = home
        self._models = models

    async def describe(self) -> SettingsInfo:
        providers = self._models.providers()
        self._models.keys.forget()
        return SettingsInfo(
            home=str(self._home.path),
            config_path=str(self._home.config_path),
            configured=providers.configured,
            model=providers.default.model_id,
            providers=[
                ProviderInfo(
                    name=provider.name,
                    kind=provider.kind,
                    base_url=provider.public_url or None,
                    model=provider.model,
                    has_key=provider.api_key is not None,
                    from_environment=provider.name == ENVIRONMENT,
                )
                for provider in await asyncio.gather(
                    *(self._models.keys.attach(each, providers) for each in providers.all())
                )
            ],
            presets=[
                ProviderPreset(
                    name=name, title=p.title, kind=p.kind, base_url=p.base_url, needs_key=bool(p.key_variable)
                )
                for name, p in PRESETS.items()
            ],
            values={
                key: value for key, value in self._home.settings().values.items() if key not in ("model", "providers")
            },
        )

    async def save(self, params: SaveProviderParams) -> None:
        """The key goes first, so a keyring that refuses it leaves no provider half set up."""
        if params.name == ENVIRONMENT:
            raise InvalidInput(tr("The name `env` is kept for the environment's provider."))
        table = self._table(params)
        if params.api_key is not None and table["kind"] != LOCAL:
            await self._models.keys.store(table["base_url"], check_key(params.api_key))

        def edit(document: "TOMLDocument") -> None:
            import tomlkit

            before = document.get("model") or next(iter(document.get("providers", {})), LOCAL)
            tables = document.setdefault("providers", tomlkit.table(is_super_table=True))
            written = tables.setdefault(params.name, tomlkit.table())
            for key, value in table.items():
                if value:
                    written[key] = value
                else:
                    written.pop(key, None)
            is_default = params.make_default or before.partition("/")[0] == params.name
            document["model"] = f"{params.name}/{table['model']}".removesuffix("/") if is_default else before

        self._home.edit_settings(edit, check_providers)

    def _table(self, params: SaveProviderParams) -> dict[str, Any]:
        values = self._home.settings().values
        stored, preset = values.get("providers", {}).get(params.name, {}), PRESETS.get(params.name.lower())
        name, _, default_model = values.get("model", "").partition("/")
        kind = (
            params.kind
            or stored.get("kind")
            or (preset.kind if preset else LOCAL if params.name == LOCAL else "openai")
        )
        old_url = stored.get("base_url") or (preset.base_url if preset else "")
        base_url = params.base_url or old_url
        known = self._models.providers().named.get(params.name) if stored and params.base_url else None
        if known and params.base_url == known.public_url:
            base_url = known.base_url
        base_url = "" if kind == LOCAL else clean_base_url(base_url, "baseUrl")
        # A key belongs to its URL, whether it is in the keyring or in a variable.
        moved = base_url != (old_url and clean_base_url(old_url, "base_url"))
        key_variable = None if params.api_key or moved else stored.get("api_key_env")
        model = (default_model if name == params.name else None) or stored.get("model") or ""
        return {
            "kind": kind,
            "base_url": base_url,
            "model": model if params.model is None else params.model.strip(),
            "api_key_env": key_variable if params.api_key_env is None else params.api_key_env.strip(),
        }

    async def remove(self, name: str) -> None:
        if name not in self._home.settings().values.get("providers", {}):
            raise NotFound(tr("config.toml has no provider {name}.", name=name))
        base_url = self._models.providers().named[name].base_url

        def edit(document: "TOMLDocument") -> None:
            tables: Any = document["providers"]
            del tables[name]
            if document.get("model", name).partition("/")[0] == name:
                # Another provider never becomes the default on a guess.
                document["model"] = LOCAL
                if not tables:
                    del document["model"]

        self._home.edit_settings(edit, check_providers)
        if base_url and all(other.base_url != base_url for other in self._models.providers().named.values()):
            await self._models.keys.store(base_url, "")
