"""Providers and settings."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.settings import (
    Checkup,
    ListModelsParams,
    ModelList,
    ProviderName,
    SaveProviderParams,
    SaveSettingParams,
    SettingsInfo,
)


async def get_settings(session: Session, params: Empty) -> SettingsInfo:
    """The providers and settings. Keys are never returned."""
    raise NotImplementedError


async def save_provider(session: Session, params: SaveProviderParams) -> SettingsInfo:
    """Add or change a provider. Fields left out keep their value."""
    raise NotImplementedError


async def remove_provider(session: Session, params: ProviderName) -> SettingsInfo:
    """Remove a provider and its stored key."""
    raise NotImplementedError


async def save_setting(session: Session, params: SaveSettingParams) -> SettingsInfo:
    """Change one value in config.toml, keeping its comments."""
    raise NotImplementedError


async def list_models(session: Session, params: ListModelsParams) -> ModelList:
    """Ask the configured providers for their models."""
    raise NotImplementedError


async def check_setup(session: Session, params: Empty) -> Checkup:
    """What `pillion doctor` reports."""
    raise NotImplementedError
