"""Providers and settings."""

import asyncio
from typing import TYPE_CHECKING, Any

from pillion.app.checkup import check_up
from pillion.app.config_check import check_settings
from pillion.app.session import Session
from pillion.core.errors import InvalidInput, NotConfigured, NotFound, PillionError
from pillion.core.language import tr
from pillion.providers.config import Provider
from pillion.providers.model_list import fetch_models
from pillion.providers.setup import ProviderSetup
from pillion_protocol.base import Empty
from pillion_protocol.settings import (
    Checkup,
    ListModelsParams,
    ModelInfo,
    ModelList,
    ProviderName,
    SaveProviderParams,
    SaveSettingParams,
    SettingsInfo,
)

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


async def get_settings(session: Session, params: Empty) -> SettingsInfo:
    """The providers and settings. Keys are never returned."""
    return await ProviderSetup(session.home, session.app.models).describe()


async def save_provider(session: Session, params: SaveProviderParams) -> SettingsInfo:
    """Add or change a provider. Fields left out keep their value."""
    await ProviderSetup(session.home, session.app.models).save(params)
    return await get_settings(session, Empty())


async def remove_provider(session: Session, params: ProviderName) -> SettingsInfo:
    """Remove a provider and its stored key."""
    await ProviderSetup(session.home, session.app.models).remove(params.name)
    return await get_settings(session, Empty())


async def save_setting(session: Session, params: SaveSettingParams) -> SettingsInfo:
    """Change one value in config.toml, keeping its comments."""
    *tables, key = steps = params.key.split(".")
    if not all(steps) or steps[0] == "providers":
        raise InvalidInput(tr("Name a setting such as rules.max_length. Providers have saveProvider."))

    def edit(document: "TOMLDocument") -> None:
        table: Any = document
        for name in tables:
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise InvalidInput(tr("{name} is a value, not a table.", name=name))
        if params.value is None:
            table.pop(key, None)
        else:
            table[key] = params.value

    try:
        await session.order.run(session.home.edit_settings, edit, lambda settings: check_settings(settings, steps[0]))
    except NotConfigured as error:
        raise InvalidInput(tr("Nothing was saved. {error}", error=error)) from None
    await session.app.announce_changes()
    return await get_settings(session, Empty())


async def list_models(session: Session, params: ListModelsParams) -> ModelList:
    """Ask the configured providers for their models."""

    models, problems = session.app.models, []
    providers = models.providers()
    if params.provider is not None and params.provider not in providers.named:
        raise NotFound(tr("There is no provider {provider}.", provider=params.provider))

    async def models_of(provider: Provider) -> list[ModelInfo]:
        names = [provider.model] if provider.model else []
        try:
            if provider.kind != "local":
                names += await fetch_models(session.app.connections, await models.keys.attach(provider, providers))
        except PillionError as error:
            problems.append(f"{provider.name}: {error}")
        if not provider.model and (provider.kind == "local" or provider.name == providers.default.name):
            names.insert(0, "")
        return [
            ModelInfo(
                id=f"{provider.name}/{name}".removesuffix("/"), provider=provider.name, model=name or provider.name
            )
            for name in dict.fromkeys(names)
        ]

    asked = [provider for provider in providers.all() if params.provider in (None, provider.name)]
    lists = await asyncio.gather(*map(models_of, asked))
    return ModelList(
        models=[m for found in lists for m in found], default=providers.default.model_id, problems=problems
    )


async def check_setup(session: Session, params: Empty) -> Checkup:
    """What `pillion doctor` reports."""
    return Checkup(checks=await check_up(session))
