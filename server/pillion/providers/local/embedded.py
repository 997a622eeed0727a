"""llama.cpp's server inside this process: loaded for a turn, and unloaded when idle."""

import asyncio
import contextlib
import importlib.util
import os
import secrets
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pillion.core.client import Client
from pillion.core.errors import NotConfigured
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.providers.config import Provider
from pillion.providers.local.choice import DEFAULT_CONTEXT_TOKENS, STAND_IN_CONTEXT_TOKENS, STAND_IN_FILE
from pillion.providers.local.library import ModelLibrary

# A processor may read a long prompt for minutes before the first word.
_TIMEOUT_SECONDS = 900
_MAX_THREADS = 8
_STAND_IN_REPLY_TOKENS = 600


def stand_in_notice() -> str:
    return tr(
        "SmolLM2-360M is answering. It is a weak stand-in: it gets facts wrong and knows no Chinese. For a "
        "better model, run `pillion setup` and choose a provider, or `pillion setup local` to try the hub "
        "again."
    )


def is_stand_in(path: Path | None) -> bool:
    return path is not None and path.name == STAND_IN_FILE


@dataclass
class _Loaded:
    # Dropping the last reference to the server stops it and frees the model.
    server: Any
    key: str = field(repr=False)
    turns: int = 0
    idle_timer: asyncio.TimerHandle | None = None


class EmbeddedModel:
    def __init__(self, home: Home) -> None:
        self.library = ModelLibrary(home)
        self._loaded: dict[tuple[Path, int], _Loaded] = {}
        self._loading = asyncio.Lock()

    def profile(self, provider: Provider, learnt: ModelProfile) -> ModelProfile:
        path = self.library.find(provider.model)
        window = min(filter(None, [_context_tokens(provider, path), learnt.context_tokens]))
        return replace(learnt, address="local", on_this_machine=True, weak=is_stand_in(path), context_tokens=window)

    @contextlib.asynccontextmanager
    async def serving(
        self, provider: Provider, client: Client, warn: Callable[[str, str], None]
    ) -> AsyncIterator[Provider]:
        """The running model, as a provider of the OpenAI dialect."""
        require_runtime()
        path = await self.library.obtain(provider.model, client)
        setup = (path, _context_tokens(provider, path))
        async with self._loading:
            if setup not in self._loaded:
                if is_stand_in(path):
                    warn("weakModel", stand_in_notice())
                self._loaded[setup] = await asyncio.to_thread(_load, *setup)
        loaded = self._loaded[setup]
        loaded.turns += 1
        if loaded.idle_timer:
            loaded.idle_timer.cancel()
        try:
            yield replace(
                provider,
                kind="openai",
                base_url=f"{loaded.server.listening_address}/v1",
                model=provider.model or path.stem,
                api_key=loaded.key,
                options=provider.options.model_copy(update={"timeout_seconds": _TIMEOUT_SECONDS}),
                needs_reminder=is_stand_in(path),
            )
        finally:
            loaded.turns -= 1
            if not loaded.turns:
                loaded.idle_timer = asyncio.get_running_loop().call_later(
                    provider.options.idle_seconds, self._unload, setup
                )

    def _unload(self, setup: tuple[Path, int]) -> None:
        if loaded := self._loaded.pop(setup, None):
            loaded.server = None

    async def close(self) -> None:
        for setup in list(self._loaded):
            self._unload(setup)


def _context_tokens(provider: Provider, path: Path | None) -> int:
    return provider.options.context_tokens or (STAND_IN_CONTEXT_TOKENS if is_stand_in(path) else DEFAULT_CONTEXT_TOKENS)


def require_runtime() -> None:
    if importlib.util.find_spec("xllamacpp") is None:
        raise NotConfigured(
            tr("The embedded model has no build for this platform. Run `pillion setup` to name a provider.")
        )


def _load(path: Path, context_tokens: int) -> _Loaded:
    import psutil
    import xllamacpp

    key = secrets.token_urlsafe(32)
    params = xllamacpp.CommonParams()
    params.model.path = os.fspath(path)
    params.n_ctx = context_tokens
    params.hostnames, params.api_keys = ["127.0.0.1"], [key]
    params.cors_origins, params.cors_origins_explicit = "http://127.0.0.1", True
    params.ui = params.endpoint_slots = False
    # Its log quotes prompts, and its prompt cache would otherwise grow to 8 GiB.
    params.offline, params.verbosity, params.cache_ram_mib = True, -1, 512
    # Its threads spin while they wait for each other, so one that must share a core slows a reply twentyfold.
    cores = psutil.cpu_count(logical=False) or 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = max(1, min(cores - 1, _MAX_THREADS))
    if is_stand_in(path):
        params.chat_template = (Path(__file__).parent / "stand-in.jinja").read_text(encoding="utf-8")
        # Sampled, it wanders off; unchecked, it repeats itself for ever. Short repeats, such as a number, are right.
        params.sampling.temp, params.n_predict = 0.0, _STAND_IN_REPLY_TOKENS
        params.sampling.dry_multiplier, params.sampling.dry_allowed_length = 0.8, 7
    try:
        return _Loaded(xllamacpp.Server(params), key)
    except RuntimeError:
        raise NotConfigured(
            tr("Cannot load {path}. It may not be a whole GGUF model, or memory may be short.", path=path)
        ) from None
