"""Which model a turn goes to, from config.toml and the environment."""

import contextlib
import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, cast, get_args
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from pillion.core.errors import NotConfigured, NotFound
from pillion.core.language import tr
from pillion.core.network import is_loopback
from pillion.core.settings import Settings, Table
from pillion.core.text import sha256
from pillion.providers.presets import AZURE_DOMAIN, PRESETS, VENDOR_OF_KIND, serves
from pillion_protocol.base import Json
from pillion_protocol.settings import ProviderKind

ENVIRONMENT = "env"
LOCAL = "local"
_ENDPOINTS = ("/chat/completions", "/responses", "/messages", "/api/chat", "/dialog")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
# These describe the request's own bytes, so no setting can be right for them.
_FRAMING_HEADERS = ("content-length", "content-type", "transfer-encoding")
_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(Table):
    """US dollars for a million tokens. Without a price of their own, cached tokens cost what input does."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None


class ProviderTable(Table):
    kind: ProviderKind | None = None
    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    context_tokens: Annotated[int, Field(ge=512)] | None = None
    max_output_tokens: Annotated[int, Field(gt=0)] | None = None
    timeout_seconds: Annotated[float, Field(gt=0)] = 120
    idle_seconds: Annotated[float, Field(gt=0)] = 600
    # Added to each request, for a vendor's own options such as `temperature` or `thinking`.
    extra_body: Json = Field(default_factory=dict)
    # As written, so a value may still hold `${env:NAME}`.
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    # By the model's name.
    prices: dict[str, Price] = Field(default_factory=dict)

    @field_validator("headers")
    @classmethod
    def _check_names(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        # A name that is none may be a whole header, key and all, so it is not quoted.
        if not all(_HEADER_NAME.fullmatch(name) for name in headers):
            raise ValueError(tr("a header's name holds only letters, digits and hyphens"))
        if framing := [name for name in headers if name.lower() in _FRAMING_HEADERS]:
            raise ValueError(tr("Pillion sets {name} itself", name=framing[0]))
        return headers


@dataclass(frozen=True)
class Provider:
    name: str
    kind: ProviderKind
    base_url: str
    model: str | None
    options: ProviderTable
    api_key: str | None = field(default=None, repr=False)
    # The table's headers, with names in lower case and variables filled in. They are attached with the key.
    headers: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    # The key and the headers have been looked up.
    has_credentials: bool = False
    # Stands for the embedded model's address, whose port is another in each process.
    model_file: str | None = None

    @property
    def model_id(self) -> str:
        return f"{self.name}/{self.model}" if self.model else self.name

    @property
    def price(self) -> Price | None:
        """What the settings say that this model costs."""
        return self.options.prices.get(self.model or "")

    def redact(self, text: str) -> str:
        """For what a server says, since some quote the key or a header that they refuse."""
        words = (word for value in self.headers.values() for word in value.split() if len(word) >= 8)
        for secret in sorted(filter(None, (self.api_key, *words)), key=len, reverse=True):
            text = text.replace(secret, "[key]")
        return text

    @cached_property
    def host(self) -> str:
        """Safe to show: a URL may hold a password, and this part does not."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def public_url(self) -> str:
        """Without a password or a query, either of which may be a key."""
        return urlsplit(self.base_url)._replace(netloc=self.host, query="").geturl()

    @cached_property
    def on_loopback(self) -> bool:
        name = urlsplit(self.base_url).hostname or ""
        # Servers print the address that they bind, and people paste it.
        return is_loopback(name) or name in ("0.0.0.0", "::")

    @cached_property
    def origin(self) -> str:
        """Marks reasoning as this model's own."""
        return sha256(f"{self.kind} {self.model_file or self.base_url} {self.model}")[:16]

    def url(self, endpoint: str) -> str:
        base, mark, query = self.base_url.partition("?")
        return f"{base}{endpoint}{mark and ('&' if '?' in endpoint else '?')}{query}"


def at_server_root(provider: Provider) -> Provider:
    """Where Ollama and llama.cpp's server have their own APIs."""
    base, mark, query = provider.base_url.partition("?")
    return replace(provider, base_url=base.removesuffix("/v1").removesuffix("/api") + mark + query)


def clean_base_url(written: str, where: str) -> str:
    """People also paste the whole endpoint, or leave a slash at the end."""
    base, mark, query = written.strip().partition("?")
    base = base.rstrip("/")
    base = next((base.removesuffix(endpoint) for endpoint in _ENDPOINTS if base.endswith(endpoint)), base)
    try:
        parts = urlsplit(base)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not base.isprintable() or " " in base:
        raise NotConfigured(tr("{where} must be a URL such as {url}.", where=where, url="http://127.0.0.1:8080/v1"))
    # Azure's portal shows the address without its path.
    if parts.netloc.endswith(AZURE_DOMAIN) and not parts.path:
        base += "/openai/v1"
    return base + mark + query


def _assumed_kind(name: str, base_url: str | None) -> ProviderKind:
    preset = PRESETS.get(name.lower())
    if not base_url:
        return preset.kind if preset else "local"
    # A URL alone means the common dialect, whatever the name. Falling back to `local` would quietly ignore it.
    is_presets = preset and (base_url.rstrip("/") == preset.base_url or name.lower() == preset.kind == "anthropic")
    return preset.kind if preset and is_presets else "openai"


def build_provider(name: str, table: ProviderTable, url_setting: str) -> Provider:
    kind = table.kind or _assumed_kind(name, table.base_url)
    if kind == LOCAL:
        # Such a table was meant for a server, and the embedded model must not answer in its place.
        if not table.kind and (table.base_url is not None or table.api_key_env or table.headers):
            clean_base_url("", url_setting)
        return Provider(name, "local", "", table.model, table)
    preset, vendor = PRESETS.get(name.lower()), PRESETS.get(VENDOR_OF_KIND.get(kind, ""))
    # Many speak a vendor's dialect, so its URL is assumed only where no other name or key says otherwise.
    if preset is None and vendor and table.api_key_env in (None, vendor.key_variable):
        preset = vendor
    written = table.base_url or (preset.base_url if preset and serves(preset, kind) else "")
    if not written and preset and preset.url_example:
        raise NotConfigured(tr("{where} must be a URL such as {url}.", where=url_setting, url=preset.url_example))
    return Provider(name, kind, clean_base_url(written, url_setting), table.model, table)


def _environment_provider() -> Provider | None:
    kind, base_url = os.environ.get("PILLION_PROVIDER", "").strip().lower(), os.environ.get("PILLION_BASE_URL")
    if not kind and not base_url:
        return None
    if kind and kind not in get_args(ProviderKind):
        kinds = ", ".join(get_args(ProviderKind))
        raise NotConfigured(tr("PILLION_PROVIDER must be one of {kinds}.", kinds=kinds))
    table = ProviderTable.model_construct(kind=cast(ProviderKind, kind) or None, base_url=base_url)
    return build_provider(ENVIRONMENT, table, "PILLION_BASE_URL")


class Providers:
    """The providers that one version of the settings and the environment define. Keys are looked up elsewhere."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.named = {
            name: build_provider(name, table, f"{settings.path}: providers.{name}.base_url")
            for name, table in settings.tables(ProviderTable, "providers").items()
        }
        self._in_file = list(self.named.values())
        self._from_environment = _environment_provider()
        if self._from_environment:
            self.named[ENVIRONMENT] = self._from_environment
        # `model = ""` says that the default is still to be chosen, so that none is taken on a guess.
        self.undecided = settings.values.get("model") == "" and bool(self._in_file)
        self.configured = bool(self._from_environment or settings.values.get("model", self._in_file))
        self.named.setdefault(LOCAL, Provider(LOCAL, "local", "", None, ProviderTable.model_construct()))

    @cached_property
    def default(self) -> Provider:
        provider = self._from_environment or self.default_in_file()
        model = os.environ.get("PILLION_MODEL", "").strip()
        if provider.kind == LOCAL and os.path.isfile(model):
            model = os.path.abspath(model)
        return replace(provider, model=model or provider.model)

    def find_default(self) -> Provider | None:
        """None where `default` would raise."""
        with contextlib.suppress(NotConfigured):
            return self.default
        return None

    def is_default(self, name: str) -> bool:
        return (default := self.find_default()) is not None and default.name == name

    def default_in_file(self) -> Provider:
        written: str = self.settings.values.get("model", "").strip()
        if found := self._by_prefix(written):
            return found
        if self.undecided:
            raise NotConfigured(
                tr(
                    "No provider is the default. Choose one in the settings, or run `pillion setup {name}`.",
                    name=self._in_file[0].name,
                )
            )
        if len(self._in_file) == 1 and not _names_a_provider(written, self._in_file[0]):
            return replace(self._in_file[0], model=written or self._in_file[0].model)
        if not self._in_file and not written:
            return self.named[LOCAL]
        names = ", ".join(self.named)
        raise self.settings.mistake(
            tr('set model = "provider/model" at the top, where provider is one of {names}', names=names)
        )

    def _by_prefix(self, model_id: str) -> Provider | None:
        name, _, model = model_id.partition("/")
        provider = self.named.get(name)
        if provider and provider is self._from_environment:
            provider = self.default
        return provider and replace(provider, model=model or provider.model)

    def all(self) -> list[Provider]:
        """With the default in place of its own entry, since the default's model may be set elsewhere."""
        default = self.find_default()
        return [default if default and name == default.name else each for name, each in self.named.items()]

    def choose(self, model_id: str | None) -> Provider:
        """`provider/model`, a provider alone, or a model of the default provider. Raises for an unknown provider."""
        if not model_id:
            return self.default
        if found := self._by_prefix(model_id):
            return found
        if model_id == ENVIRONMENT or _names_a_provider(model_id, self.find_default()):
            raise self.unknown(model_id.partition("/")[0])
        return replace(self.default, model=model_id)

    def unknown(self, name: str) -> NotFound:
        return NotFound(
            tr(
                "There is no provider {provider}, so nothing was sent. Name a model as provider/model, where "
                "provider is one of {names}.",
                provider=name,
                names=", ".join(self.named),
            )
        )


def _names_a_provider(model_id: str, default: Provider | None) -> bool:
    """Models have slashes in their names too, but text for a provider that has gone must never go to another."""
    is_defaults = default and (model_id == default.model or (default.kind == LOCAL and os.path.isfile(model_id)))
    return "/" in model_id and not is_defaults
