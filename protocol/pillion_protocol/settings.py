"""Providers, models and the settings that a settings page shows."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Json, Model, Params

ProviderKind = Literal["local", "openai", "responses", "anthropic", "ollama", "backend"]


class ProviderInfo(Model):
    name: str
    kind: ProviderKind
    base_url: str | None = None
    model: str | None = None
    has_key: bool
    from_environment: bool = False


class ProviderPreset(Model):
    name: str
    title: str
    kind: ProviderKind
    base_url: str
    needs_key: bool


class SettingsInfo(Model):
    home: str
    config_path: str
    configured: bool = Field(description="False until the user has named a provider.")
    model: str = Field(description="The default, as `provider/model`.")
    providers: list[ProviderInfo]
    presets: list[ProviderPreset]
    values: Json = Field(description="The tables of config.toml other than `providers`, as written.")


class ProviderName(Params):
    name: str = Field(pattern=r"^[\w.-]{1,64}$")


class SaveProviderParams(ProviderName):
    kind: ProviderKind | None = Field(None, description="Absent takes the stored value, or the preset of this name.")
    base_url: str | None = None
    model: str | None = None
    api_key: str | None = Field(None, repr=False, description="Goes to the keyring. Empty removes the stored key.")
    api_key_env: str | None = Field(None, description="Read the key from this variable instead.")
    make_default: bool = True


class SaveSettingParams(Params):
    key: str = Field(description="Dotted, as in config.toml: `records.timezone`.")
    value: str | bool | int | float | list[str] | None = Field(None, description="Absent restores the default.")


class ListModelsParams(Params):
    provider: str | None = Field(None, description="Absent asks every configured provider.")


class ModelInfo(Model):
    id: str = Field(description="`provider/model`, as `sendMessage` takes it.")
    provider: str
    model: str


class ModelList(Model):
    models: list[ModelInfo]
    default: str
    problems: list[str] = Field(description="One sentence for each provider that could not be asked.")


class Check(Model):
    name: str
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str | None = None


class Checkup(Model):
    checks: list[Check]
