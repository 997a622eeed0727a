"""The providers and settings as a page shows them, without keys or the values of headers."""

import itertools

from pillion.core.errors import NotConfigured
from pillion.providers.config import ENVIRONMENT, Provider, Providers
from pillion.providers.keys import FoundKey, Keys
from pillion.providers.presets import PRESETS
from pillion_protocol.settings import ModelPrice, ProviderInfo, ProviderPreset, SettingsInfo


def describe(providers: Providers, keys: Keys, notices: list[str]) -> SettingsInfo:
    """Blocks."""
    settings = providers.settings
    keys.forget()
    try:
        model = providers.default.model_id
    except NotConfigured as error:
        model, notices = "", [*notices, str(error)]
    return SettingsInfo(
        home=str(settings.path.parent),
        config_path=str(settings.path),
        revision=settings.revision,
        configured=providers.configured,
        model=model,
        providers=[_provider_info(provider, keys.find(provider, providers)) for provider in providers.all()],
        presets=[
            ProviderPreset(
                name=name,
                free_name=_free_name(name, providers),
                title=preset.title,
                kind=preset.kind,
                base_url=preset.base_url,
                url_example=preset.url_example,
                needs_key=bool(preset.key_variable),
            )
            for name, preset in PRESETS.items()
        ],
        values={key: value for key, value in settings.values.items() if key not in ("model", "providers")},
        notices=notices,
    )


def _free_name(name: str, providers: Providers) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in providers.named)


def _provider_info(provider: Provider, found: FoundKey) -> ProviderInfo:
    table = provider.options
    return ProviderInfo(
        name=provider.name,
        kind=provider.kind,
        base_url=provider.public_url or None,
        model=provider.model,
        has_key=found.key is not None,
        key_variable=found.variable,
        api_key_env=table.api_key_env,
        header_names=list(table.headers) or None,
        context_tokens=table.context_tokens,
        max_output_tokens=table.max_output_tokens,
        timeout_seconds=table.timeout_seconds if "timeout_seconds" in table.model_fields_set else None,
        prices={model: ModelPrice(**price.model_dump()) for model, price in table.prices.items()} or None,
        from_environment=provider.name == ENVIRONMENT,
    )
