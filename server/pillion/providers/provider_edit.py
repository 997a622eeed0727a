"""What a provider's form changes in a draft of config.toml, and which key the provider then has."""

import re
from typing import NamedTuple

from pydantic.alias_generators import to_snake

from pillion.core.config_edit import ConfigDraft
from pillion.core.errors import Conflict, InvalidInput, NotConfigured
from pillion.core.language import tr
from pillion.core.settings import Settings, refusal
from pillion.providers.config import ENVIRONMENT, LOCAL, Provider, ProviderTable, build_provider, clean_base_url
from pillion.providers.keyring_entries import KeyringEntry
from pillion.providers.keys import check_key
from pillion.providers.presets import PRESETS
from pillion_protocol.settings import ProviderFields


class Edited(NamedTuple):
    # None for a new provider, and for one whose table was faulty.
    before: Provider | None
    after: Provider
    notices: list[str]


def stored_provider(settings: Settings, name: str) -> Provider | None:
    """A faulty table gives None, since a form must be able to mend or remove it."""
    try:
        return _provider(settings, name) if name in settings.values.get("providers", {}) else None
    except NotConfigured:
        return None


def _provider(settings: Settings, name: str) -> Provider:
    return build_provider(name, settings.table(ProviderTable, "providers", name), tr("The base URL"))


def edit_provider(config: ConfigDraft, fields: ProviderFields) -> Edited:
    try:
        return _edit(config, fields)
    except NotConfigured as error:
        raise refusal(error, {("providers", fields.name, to_snake(name)): name for name in fields.to_wire()}) from None


def _edit(config: ConfigDraft, fields: ProviderFields) -> Edited:
    name, table = fields.name, ("providers", fields.name)
    is_new = name not in config.settings.values.get("providers", {})
    _check(fields, is_new)
    before = stored_provider(config.settings, name)
    values = _address(fields, before, is_new)
    moved = before is not None and values.get("base_url", before.base_url) != before.base_url
    if moved and not fields.keep_key:
        values |= {"api_key_env": None, "headers": None}
    if fields.api_key:
        values["api_key_env"] = None
    values |= dict.fromkeys(map(to_snake, fields.clear or ()))
    for key in ("model", "api_key_env", "context_tokens", "max_output_tokens", "timeout_seconds"):
        if (value := getattr(fields, key)) is not None:
            values[key] = (value.strip() or None) if isinstance(value, str) else value
    for key, value in values.items():
        config.set((*table, key), value)
    # A table that was written with dotted keys goes with its last key.
    config.set(table, {})
    _set_headers(config, name, fields.headers or {})
    for model, price in (fields.prices or {}).items():
        for key, dollars in price.model_dump(by_alias=False).items():
            config.set((*table, "prices", model, key), dollars)
    after, notices = _provider(config.settings, name), []
    if before and (lost := [each for each in before.options.headers if each not in after.options.headers]) and moved:
        notices.append(tr("These headers were for the old address, and are removed: {names}.", names=", ".join(lost)))
    return Edited(before, after, notices)


def _check(fields: ProviderFields, is_new: bool) -> None:
    if fields.name == ENVIRONMENT:
        raise InvalidInput(tr("The name `env` is kept for the environment's provider."))
    if fields.create and not is_new:
        raise Conflict(tr("There is a provider {name} already. Give this one another name.", name=fields.name))
    # Not quoted, since people paste the key itself here.
    if not re.fullmatch(r"([^\W\d]\w*)?", (fields.api_key_env or "").strip()):
        raise InvalidInput(tr("A variable's name holds only letters, digits and _. Give its name, not the key."))


def _address(fields: ProviderFields, before: Provider | None, is_new: bool) -> dict[str, object]:
    """`kind` and `base_url`, where they change. Both are then written, so that neither shifts with the other."""
    preset, url = PRESETS.get(fields.name.lower()), fields.base_url and fields.base_url.strip()
    if before and url == before.public_url:
        # The form shows the URL without its password or query.
        url = None
    if not is_new and url is None and fields.kind in (None, before and before.kind):
        return {}
    if url is None and before:
        url = before.base_url
    url = clean_base_url(url, tr("The base URL")) if url else None
    usual = preset.kind if preset else LOCAL if fields.name == LOCAL else "openai"
    # A gateway under the name `openai` may well lack the vendor's newer API.
    if preset and url and usual == "responses" and preset.base_url not in ("", url):
        usual = "openai"
    kind = fields.kind or (before.kind if before else usual)
    if kind == LOCAL:
        return {"kind": kind, "base_url": None}
    if not url and not preset:
        clean_base_url("", tr("The base URL"))
    table = ProviderTable.model_construct(kind=kind, base_url=url)  # type: ignore[arg-type]
    return {"kind": kind, "base_url": build_provider(fields.name, table, tr("The base URL")).base_url}


def _set_headers(config: ConfigDraft, name: str, headers: dict[str, str]) -> None:
    for header, value in headers.items():
        written = config.settings.values["providers"][name].get("headers", {})
        spelling = next((each for each in written if each.lower() == header.strip().lower()), header.strip())
        config.set(("providers", name, "headers", spelling), value.strip() or None)


def entry_after(fields: ProviderFields, edited: Edited, entry: KeyringEntry | None) -> KeyringEntry:
    """`entry` is the provider's before the change. A new provider has none, whatever an earlier one left."""
    before, url = edited.before, edited.after.base_url
    keeps = before and entry and entry.url == before.base_url and (fields.keep_key or url == entry.url)
    key = check_key(fields.api_key) if fields.api_key is not None else entry.key if entry and keeps else ""
    shared = entry.shared if entry and key and url == entry.shared else None
    return KeyringEntry(url, key if url else "", shared)
