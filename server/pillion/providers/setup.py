"""Adding, changing and removing providers, in config.toml and the keyring together. Every call here blocks."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from pillion.core.config_edit import ConfigDraft, edit_config
from pillion.core.errors import NotConfigured, NotFound
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.settings import Settings
from pillion.providers.config import ENVIRONMENT, LOCAL, Provider, Providers
from pillion.providers.keyring_entries import KeyringEntry
from pillion.providers.keys import FoundKey, Keys
from pillion.providers.provider_edit import Edited, edit_provider, entry_after, stored_provider
from pillion.providers.removed import remember_removed
from pillion_protocol.settings import ProviderFields, RemoveProviderParams, SaveProviderParams

# A provider's name, the entry that it had, and the one that it gets.
_SetEntry = Callable[[str, KeyringEntry | None, KeyringEntry | None], None]


def check_providers(settings: Settings) -> None:
    """Raises NotConfigured unless the file alone, without the environment, is sound."""
    if not (providers := Providers(settings)).undecided:
        providers.default_in_file()


class ProviderSetup:
    """Each change returns sentences about what else it did."""

    def __init__(self, home: Home, keys: Keys) -> None:
        self._home = home
        self._keys = keys
        self._keyring = keys.keyring

    def save(self, params: SaveProviderParams) -> list[str]:
        name = params.name
        with self._changing(params.expected_revision) as (config, set_entry):
            settings = config.settings
            edited, had_key = self._edit(config, params)
            _set_default(config, settings, params)
            check_providers(config.settings)
            before, after = edited.before, edited.after
            moved = not before or before.base_url != after.base_url
            if moved or params.api_key is not None:
                entry = self._keyring.find(name, before.base_url) if before else None
                set_entry(name, entry, entry_after(params, edited, entry))
        may_lose_key = had_key and moved and params.api_key is None
        if may_lose_key and not self._keys.find(after, Providers(config.settings)).key:
            notice = tr("The key was for the old address, so {name} has none now. Enter it again.", name=name)
            return [notice, *edited.notices]
        return edited.notices

    def remove(self, params: RemoveProviderParams) -> list[str]:
        name = params.name
        with self._changing(params.expected_revision) as (config, set_entry):
            settings = config.settings
            if name not in settings.values.get("providers", {}):
                raise NotFound(tr("config.toml has no provider {name}.", name=name))
            before, was_default = stored_provider(settings, name), _written_default(settings).split("/")[0] == name
            self._key_before(settings, None)
            config.set(("providers", name), None)
            others = config.settings.values.get("providers")
            if was_default or not (others or settings.values.get("model")):
                config.set(("model",), "" if others else None)
            remember_removed(self._home, name)
            set_entry(name, self._keyring.find(name, before.base_url if before else ""), None)
        if was_default and not others and name != LOCAL:
            return [tr("No provider is left. Until you add one, the small embedded model answers.")]
        return []

    def try_out(self, fields: ProviderFields) -> tuple[Provider, FoundKey]:
        """The provider and its key as a save of these fields would leave them. Nothing is saved."""
        settings = self._home.settings()
        if fields.name == ENVIRONMENT and (providers := Providers(settings)).is_default(ENVIRONMENT):
            return providers.default, self._keys.find(providers.default, providers)
        config = ConfigDraft(settings, settings.text)
        edited, _ = self._edit(config, fields)
        _set_default(config, settings, SaveProviderParams(name=fields.name, model=fields.model))
        providers = Providers(config.settings)
        provider = next(each for each in providers.all() if each.name == fields.name)
        provider = replace(provider, model=edited.after.model) if fields.model else provider
        entry = self._keyring.find(fields.name, edited.before.base_url) if edited.before else None
        return provider, self._keys.find_with(entry_after(fields, edited, entry), provider, providers)

    def _edit(self, config: ConfigDraft, fields: ProviderFields) -> tuple[Edited, bool]:
        """Also returns whether the provider had a key."""
        found = self._key_before(config.settings, stored_provider(config.settings, fields.name))
        if fields.keep_key and found.key and fields.api_key is fields.api_key_env is None:
            # A variable that was read only for the old address has to be named for the new.
            fields = fields.model_copy(update={"api_key_env": found.variable})
        return edit_provider(config, fields), found.key is not None

    def _key_before(self, settings: Settings, provider: Provider | None) -> FoundKey:
        """Also lets the default claim PILLION_API_KEY, before another provider takes its place."""
        with contextlib.suppress(NotConfigured):
            providers = Providers(settings)
            if default := providers.find_default():
                self._keys.find(default, providers, in_use=True)
            if provider:
                return self._keys.find(provider, providers)
        return FoundKey()

    @contextlib.contextmanager
    def _changing(self, expected_revision: str | None) -> Iterator[tuple[ConfigDraft, _SetEntry]]:
        """All or nothing: the keyring is written first, and put back if the file then cannot be."""
        released: list[str] = []

        def set_entry(name: str, old: KeyringEntry | None, new: KeyringEntry | None) -> None:
            undo.callback(self._keyring.write, name, self._keyring.own(name))
            self._keyring.write(name, new)
            self._keys.announce_change()
            if old and old.shared and not (new and new.shared):
                released.append(old.shared)

        with contextlib.ExitStack() as undo:
            with edit_config(self._home, expected_revision) as config:
                yield config, set_entry
            undo.pop_all()
        for url in released:
            others = (stored_provider(config.settings, name) for name in config.settings.values.get("providers", {}))
            self._keyring.release_shared(url, filter(None, others))


def _written_default(settings: Settings) -> str:
    """As `provider/model` or `provider`, also where the file leaves the only provider unnamed. Empty for none."""
    written, names = settings.values.get("model"), list(settings.values.get("providers", {}))
    if len(names) != 1 or written == "" or (written and ("/" in written or written.strip() in (*names, LOCAL))):
        return (written or "").strip()
    return f"{names[0]}/{written.strip()}" if written else str(names[0])


def _set_default(config: ConfigDraft, before: Settings, params: SaveProviderParams) -> None:
    """Writes `model` only where the default changes, or would otherwise be in doubt."""
    name, is_new = params.name, params.name not in before.values.get("providers", {})
    default = _written_default(before)
    provider, _, model = default.partition("/")
    if provider == name:
        wanted = default if params.model is None else f"{name}/{params.model.strip()}"
    elif is_new if params.make_default is None else params.make_default:
        wanted = f"{name}/{config.settings.values['providers'][name].get('model', '')}"
        # The old default keeps its model, which may have stood only at the top.
        if (old := stored_provider(before, provider)) and model and not old.model:
            config.set(("providers", provider, "model"), model)
    else:
        wanted = default
    wanted = wanted.removesuffix("/")
    if wanted != _written_default(config.settings) or is_new:
        config.set(("model",), wanted)
