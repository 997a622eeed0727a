"""The model that runs inside this process: loaded for a turn, made ready for each request, and unloaded when idle."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pillion.core.client import Client
from pillion.core.errors import NotConfigured, PillionError
from pillion.core.files import make_private_folder
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.llama import has_runtime
from pillion.core.profile import ModelProfile
from pillion.core.threads import finish_in_thread
from pillion.providers.chat_template import takes_two_system_messages
from pillion.providers.config import Provider
from pillion.providers.local.choice import DEFAULT_BYTES, DEFAULT_CONTEXT_TOKENS, STAND_IN_FILE
from pillion.providers.local.engine import TIMEOUT_SECONDS, Engine, Traits
from pillion.providers.local.library import ModelLibrary
from pillion.providers.local.starts import SavedStarts
from pillion_protocol.base import Json

_TRAITS_TOPIC = "model file"
# A window takes its memory when it is made, so it starts small and doubles.
_FIRST_WINDOW, _REPLY_TOKENS = 4096, 2048
_PLACEHOLDER = "\ue000"


def stand_in_notice() -> str:
    return tr(
        "SmolLM2-360M is answering. It is a weak stand-in: it gets facts wrong and knows no Chinese. For a "
        "better model, run `pillion setup` and choose a provider, or `pillion setup local` to try the hub "
        "again."
    )


def is_stand_in(path: Path | None) -> bool:
    """Only for the notice. All else goes by a file's traits."""
    return path is not None and path.name == STAND_IN_FILE


def require_runtime() -> None:
    if not has_runtime():
        raise NotConfigured(
            tr("The embedded model has no build for this platform. Run `pillion setup` to name a provider.")
        )


def _identity(path: Path) -> str:
    status = path.stat()
    return f"{path} {status.st_size} {status.st_mtime_ns}"


def _guessed_traits(path: Path | None) -> Traits:
    """Until the file has been loaded once. A parameter takes about a byte."""
    size = path.stat().st_size if path else DEFAULT_BYTES
    return Traits(size, trained_tokens=DEFAULT_CONTEXT_TOKENS, shows_tools=True, is_chatml=False)


def _facts(traits: Traits) -> Json:
    facts = {"on_this_machine": True, "parameters": traits.parameters, "weak": traits.is_weak}
    return facts if traits.shows_tools or traits.needs_template else {**facts, "takes_tools": False}


def _largest_window(provider: Provider, traits: Traits) -> int:
    return provider.options.context_tokens or min(traits.trained_tokens, DEFAULT_CONTEXT_TOKENS)


@dataclass
class _Loaded:
    engine: Engine
    identity: str
    traits: Traits
    takes_two_system_messages: bool
    # The start that the engine has computed.
    start: str = ""
    # It answers one request at a time anyway, and must not be loaded again under one.
    in_use: asyncio.Lock = field(default_factory=asyncio.Lock)
    turns: int = 0
    idle_timer: asyncio.TimerHandle | None = None


class EmbeddedModel:
    def __init__(self, home: Home) -> None:
        self.library = ModelLibrary(home)
        self._home = home
        self._starts = SavedStarts(home.path)
        self._loaded: dict[str, _Loaded] = {}
        self._loading = asyncio.Lock()

    def _known_traits(self, identity: str) -> Traits | None:
        stored = self._home.preferences.get(_TRAITS_TOPIC, identity)
        return Traits(*stored) if stored else None

    def profile(self, provider: Provider, learnt: ModelProfile) -> ModelProfile:
        path = self.library.find(provider.model)
        traits = (self._known_traits(_identity(path)) if path else None) or _guessed_traits(path)
        window = min(filter(None, [_largest_window(provider, traits), learnt.context_tokens]))
        return replace(learnt, address="local", context_tokens=window, **_facts(traits))

    @contextlib.asynccontextmanager
    async def serving(
        self, provider: Provider, client: Client, warn: Callable[[str, str], None]
    ) -> AsyncIterator[Provider]:
        """The running model, as a provider of the OpenAI dialect."""
        await asyncio.to_thread(require_runtime)
        path = await self.library.obtain(provider.model, client)
        identity = await asyncio.to_thread(_identity, path)
        async with self._loading:
            if identity not in self._loaded:
                if is_stand_in(path):
                    warn("weakModel", stand_in_notice())
                self._loaded[identity] = await self._load(provider, path, identity)
        loaded = self._loaded[identity]
        loaded.turns += 1
        if loaded.idle_timer:
            loaded.idle_timer.cancel()
        try:
            yield replace(
                provider,
                kind="openai",
                base_url=f"{loaded.engine.address}/v1",
                model=provider.model or path.stem,
                api_key=loaded.engine.key,
                options=provider.options.model_copy(update={"timeout_seconds": TIMEOUT_SECONDS}),
                model_file=identity,
            )
        finally:
            loaded.turns -= 1
            if not loaded.turns:
                loop = asyncio.get_running_loop()
                loaded.idle_timer = loop.call_later(provider.options.idle_seconds, self._unload_soon, identity)

    async def _load(self, provider: Provider, path: Path, identity: str) -> _Loaded:
        with contextlib.suppress(OSError):
            await asyncio.to_thread(make_private_folder, self._starts.folder)
        engine, traits = Engine(path, self._starts.folder), await asyncio.to_thread(self._known_traits, identity)
        await engine.load(min(_FIRST_WINDOW, provider.options.context_tokens or _FIRST_WINDOW), traits)
        if traits is None:
            traits = await engine.traits()
            with contextlib.suppress(PillionError):
                await finish_in_thread(self._home.preferences.set, _TRAITS_TOPIC, identity, traits)
            if traits.needs_template or traits.is_weak:
                await engine.load(engine.window, traits)
        return _Loaded(engine, identity, traits, await takes_two_system_messages(engine.prompt_of))

    def _running(self, running: Provider) -> _Loaded:
        """For a provider that `serving` has yielded."""
        return next(each for each in self._loaded.values() if each.engine.key == running.api_key)

    def answers(self, running: Provider) -> Json:
        """Fields of the profile, as another server's answers would give them."""
        loaded = self._running(running)
        return {**_facts(loaded.traits), "takes_two_system_messages": loaded.takes_two_system_messages}

    def around_request(self, running: Provider, client: Client) -> Callable[[Json], AbstractAsyncContextManager[None]]:
        loaded = self._running(running)
        return partial(self._ready_for, loaded, _largest_window(running, loaded.traits), client)

    @contextlib.asynccontextmanager
    async def _ready_for(self, loaded: _Loaded, largest: int, client: Client, body: Json) -> AsyncIterator[None]:
        async with loaded.in_use:
            engine = loaded.engine
            if not engine.window:
                await engine.load(min(_FIRST_WINDOW, largest), loaded.traits)
            if engine.window < largest:
                needed = await engine.count_tokens(await engine.prompt_of(body)) + _REPLY_TOKENS
                if needed > engine.window:
                    await self._grow(loaded, min(1 << (needed - 1).bit_length(), largest))
            # A full disk costs the time that this would have saved, and no more.
            with contextlib.suppress(OSError):
                await self._compute_start(loaded, body, client)
            yield

    async def _grow(self, loaded: _Loaded, window: int) -> None:
        """What has been computed is carried over, through a file that is gone at once."""
        async with contextlib.AsyncExitStack() as exits:
            draft = None
            with contextlib.suppress(OSError):
                draft = await finish_in_thread(self._starts.new_draft)
                exits.push_async_callback(finish_in_thread, self._starts.remove, draft)
                await loaded.engine.save(draft)
            await loaded.engine.load(window, loaded.traits)
            if not (draft and await loaded.engine.restore(draft)):
                loaded.start = ""

    async def _compute_start(self, loaded: _Loaded, body: Json, client: Client) -> None:
        engine, starts = loaded.engine, self._starts
        system = [message for message in body["messages"][:2] if message["role"] == "system"]
        opening = {**body, "messages": [*system, {"role": "user", "content": _PLACEHOLDER}]}
        # Cut at a line's end, where no token can span the cut.
        start = "".join((await engine.prompt_of(opening)).partition(_PLACEHOLDER)[0].rpartition("\n")[:2])
        if not start or start == loaded.start:
            return
        is_first, saved = not loaded.start, await asyncio.to_thread(starts.find, loaded.identity)
        is_saved = saved == starts.name_of(loaded.identity, start)
        if not (saved and (is_saved or is_first) and await engine.restore(saved) and is_saved):
            async with client.progress(tr("Reading the prompt")) as report:
                if not await engine.read(start, report):
                    return
            draft = await finish_in_thread(starts.new_draft)
            try:
                if await engine.save(draft):
                    await finish_in_thread(starts.keep, draft, loaded.identity, start)
            finally:
                await finish_in_thread(starts.remove, draft)
        loaded.start = start

    def _unload_soon(self, identity: str) -> None:
        if loaded := self._loaded.pop(identity, None):
            asyncio.get_running_loop().run_in_executor(None, loaded.engine.unload)

    async def close(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].engine.unload()
