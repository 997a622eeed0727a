"""Providers and settings."""

import asyncio
import contextlib
from collections.abc import Sequence

from pillion.app.checkup import check_up
from pillion.app.config_check import check_settings
from pillion.app.model_check import check_model
from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.config_edit import edit_config
from pillion.core.errors import InvalidInput, NotConfigured, NotFound, PillionError
from pillion.core.language import tr
from pillion.core.settings import refusal
from pillion.providers.config import Provider, Providers
from pillion.providers.model_list import fetch_models
from pillion.providers.settings_info import describe
from pillion.providers.setup import ProviderSetup
from pillion_protocol.base import Empty
from pillion_protocol.settings import (
    Checkup,
    ListModelsParams,
    ModelInfo,
    ModelList,
    ProviderCheck,
    ProviderFields,
    RemoveProviderParams,
    SaveProviderParams,
    SaveSettingParams,
    SaveSettingsParams,
    SettingChange,
    SettingsInfo,
)


def _setup(session: Session) -> ProviderSetup:
    return ProviderSetup(session.home, session.app.models.keys)


def _describe(session: Session, notices: Sequence[str] = ()) -> SettingsInfo:
    return describe(session.app.models.providers(), session.app.models.keys, list(notices))


@blocking
def get_settings(session: Session, params: Empty) -> SettingsInfo:
    """The providers and settings. Keys are never returned."""
    return _describe(session)


@blocking
def save_provider(session: Session, params: SaveProviderParams) -> SettingsInfo:
    """Add or change a provider, wholly or not at all. Fields left out keep their value."""
    return _describe(session, _setup(session).save(params))


@blocking
def remove_provider(session: Session, params: RemoveProviderParams) -> SettingsInfo:
    """Remove a provider and its stored key. No other takes its place as the default."""
    return _describe(session, _setup(session).remove(params))


async def check_provider(session: Session, params: ProviderFields) -> ProviderCheck:
    """Try a provider as `saveProvider` would leave it, saving nothing: list its models, and ask one with a tool."""
    return await check_model(session, *await asyncio.to_thread(_setup(session).try_out, params))


async def save_setting(session: Session, params: SaveSettingParams) -> SettingsInfo:
    """Change one value in config.toml, keeping its comments."""
    return await save_settings(
        session, SaveSettingsParams(changes=[params], expected_revision=params.expected_revision)
    )


async def save_settings(session: Session, params: SaveSettingsParams) -> SettingsInfo:
    """Change several values in config.toml, all or none."""
    await session.order.run(_write_settings, session, params)
    # It is saved, so a fault in another table must not read as a refusal.
    with contextlib.suppress(PillionError):
        await session.app.announce_changes()
    return await get_settings(session, Empty())


def _keys(change: SettingChange) -> tuple[str, ...]:
    keys = tuple(change.key.split("."))
    if not all(keys) or keys[0] == "providers":
        raise InvalidInput(tr("Name a setting such as rules.max_length. Providers have saveProvider."))
    return keys


def _write_settings(session: Session, params: SaveSettingsParams) -> None:
    try:
        with edit_config(session.home, params.expected_revision) as config:
            for change in params.changes:
                config.set(_keys(change), change.value)
            for change in params.changes:
                check_settings(config.settings, _keys(change)[0])
            # The result lists the providers, so a fault in those has to come before the write.
            Providers(config.settings)
    except NotConfigured as error:
        raise refusal(error, {_keys(change): change.key for change in params.changes}) from None


async def list_models(session: Session, params: ListModelsParams) -> ModelList:
    """Ask the configured providers for their models."""
    models, problems = session.app.models, []
    providers = await asyncio.to_thread(models.providers)
    default = providers.find_default()
    if params.provider is not None and params.provider not in providers.named:
        raise NotFound(tr("There is no provider {provider}.", provider=params.provider))

    async def models_of(provider: Provider) -> list[ModelInfo]:
        names = [provider.model] if provider.model else []
        try:
            if provider.kind != "local":
                names += await fetch_models(session.app.connections, await models.keys.attach(provider, providers))
        except PillionError as error:
            problems.append(f"{provider.name}: {error}")
        if not provider.model and (provider.kind == "local" or providers.is_default(provider.name)):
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
        models=[m for found in lists for m in found], default=default.model_id if default else "", problems=problems
    )


async def check_setup(session: Session, params: Empty) -> Checkup:
    """What `pillion doctor` reports. It makes one real request to the default model."""
    return Checkup(checks=await check_up(session))
