"""Providers, models and the settings that a settings page shows."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Json, Model, Params

ProviderKind = Literal["local", "openai", "responses", "anthropic", "ollama", "backend"]
_REVISION = "The `revision` that the form showed. If config.toml has changed since, the error is `conflict`."


class ModelPrice(Params):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class ProviderInfo(Model):
    name: str
    kind: ProviderKind
    base_url: str | None = None
    model: str | None = None
    has_key: bool
    key_variable: str | None = Field(None, description="Where its key is read from or, without `hasKey`, would be.")
    api_key_env: str | None = None
    header_names: list[str] | None = Field(None, description="Their values are never returned.")
    context_tokens: int | None = None
    max_output_tokens: int | None = None
    timeout_seconds: float | None = None
    prices: dict[str, ModelPrice] | None = None
    from_environment: bool = False


class ProviderPreset(Model):
    name: str
    free_name: str = Field(description="The name to add it under: `name`, or `name-2` if that is taken.")
    title: str
    kind: ProviderKind
    base_url: str = Field(description="Empty where the user has an address of their own, like `urlExample`.")
    url_example: str | None = None
    needs_key: bool


class SettingsInfo(Model):
    home: str
    config_path: str
    revision: str = Field(description="Changes with config.toml.")
    configured: bool = Field(description="False until the user has chosen a default provider.")
    model: str = Field(description="The default, as `provider/model`. Empty while there is none.")
    providers: list[ProviderInfo]
    presets: list[ProviderPreset]
    values: Json = Field(description="The tables of config.toml other than `providers`, as written.")
    notices: list[str] = Field(description="To be shown: what a change also did, and why there is no default.")


class ProviderName(Params):
    name: str = Field(pattern=r"^[\w.-]{1,64}$")


class RemoveProviderParams(ProviderName):
    expected_revision: str | None = Field(None, description=_REVISION)


class ProviderFields(ProviderName):
    """A field that is left out keeps its stored value. An empty text clears it."""

    kind: ProviderKind | None = Field(None, description="Absent takes the stored value, or the preset of this name.")
    base_url: str | None = Field(None, description="A new one drops the key and the headers, unless `keepKey`.")
    model: str | None = None
    api_key: str | None = Field(None, repr=False, description="Goes to the keyring. Empty removes the stored key.")
    api_key_env: str | None = Field(None, description="Read the key from this variable instead.")
    keep_key: bool = Field(False, description="Take the key and the headers along to a new `baseUrl`.")
    headers: dict[str, str] | None = Field(None, repr=False, description="Those to change. Empty removes one.")
    context_tokens: int | None = None
    max_output_tokens: int | None = None
    timeout_seconds: float | None = None
    prices: dict[str, ModelPrice] | None = Field(None, description="By model. Other models keep theirs.")
    clear: list[Literal["headers", "contextTokens", "maxOutputTokens", "timeoutSeconds", "prices"]] | None = Field(
        None, description="Removed before the other fields are set."
    )
    create: bool = Field(False, description="For a form that adds one: a name that is taken is a `conflict`.")


class SaveProviderParams(ProviderFields):
    make_default: bool | None = Field(None, description="Absent: a new provider does, and a stored one does not.")
    expected_revision: str | None = Field(None, description=_REVISION)


class SettingChange(Params):
    key: str = Field(description="Dotted, as in config.toml: `records.timezone`.")
    value: str | bool | int | float | list[str] | None = Field(None, description="Absent restores the default.")


class SaveSettingParams(SettingChange):
    expected_revision: str | None = Field(None, description=_REVISION)


class SaveSettingsParams(Params):
    changes: list[SettingChange] = Field(max_length=100)
    expected_revision: str | None = Field(None, description=_REVISION)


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
    title: str = Field(description="`name` for people, in the client's language.")
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str | None = None


class Checkup(Model):
    checks: list[Check]


class ProviderCheck(Model):
    check: Check
    models: list[str] = Field(description="The names that the provider lists.")
    answered: bool = Field(False, description="Whether the model answered a real request.")
    takes_tools: bool | None = None
    called_tool: bool | None = None
    takes_images: bool | None = None
    context_tokens: int | None = None
