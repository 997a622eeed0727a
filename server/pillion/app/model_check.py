"""One real request with a tool, to learn whether a provider answers and what its model can do."""

import asyncio
import contextlib
from typing import Literal

from pillion.app.session import Session
from pillion.core.errors import PillionError, ProviderError, Unsupported
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.providers.config import LOCAL, Provider
from pillion.providers.keys import FoundKey, with_key
from pillion.providers.local import embedded, library
from pillion.providers.model_list import fetch_models
from pillion.providers.presets import vendor_key_variable
from pillion.providers.profiles import ReadyProvider
from pillion.providers.sse_handler import SseHandler
from pillion_protocol.dialog import Delta, DialogMessage, DialogRequest, ToolCallEvent, ToolSpec
from pillion_protocol.settings import Check, ProviderCheck

# A model on this machine may first have to be loaded.
_PATIENCE_SECONDS = 180
# A model that has written this much without a call is not going to make one.
_ENOUGH_TEXT = 400
_MODELS_NAMED = 8
_SYSTEM = "This is a test of the connection. Be brief."
_QUESTION = "What time is it in Paris? Use the tool get_time."
_TOOL = ToolSpec(
    name="get_time",
    description="Get the current time in a city.",
    input_schema={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


def _verdict(status: Literal["ok", "warning", "error"], message: str, remedy: str | None = None) -> Check:
    return Check(name="model", title=tr("Model"), status=status, message=message, remedy=remedy)


async def check_model(session: Session, provider: Provider, found: FoundKey) -> ProviderCheck:
    """Nothing of the user's is sent, and nothing is downloaded. A fault is the result's `check`."""
    names: list[str] = []
    try:
        if provider.kind == LOCAL:
            obstacle = await asyncio.to_thread(_missing_file, session, provider)
        elif not (obstacle := _missing_key(provider, found)):
            provider = with_key(provider, found.key)
            needs_model = not provider.model and provider.kind != "backend"
            # Some servers chat well and list nothing, so with a model it is the request that decides.
            with contextlib.nullcontext() if needs_model else contextlib.suppress(ProviderError):
                names = await fetch_models(session.app.connections, provider)
            obstacle = _missing_model(provider, names) if needs_model else None
        if obstacle:
            return ProviderCheck(check=obstacle, models=names)
        return await _try_request(session, provider, names)
    except PillionError as error:
        return ProviderCheck(check=_verdict("error", str(error), _other_models(provider, names)), models=names)


def _missing_file(session: Session, provider: Provider) -> Check | None:
    embedded.require_runtime()
    if session.app.models.embedded.library.find(provider.model):
        return None
    library.check_downloadable(provider.model, session.home)
    remedy = tr("The first chat downloads it. Or run `pillion setup`.")
    return _verdict("warning", tr("The embedded model is not downloaded yet."), remedy)


def _missing_key(provider: Provider, found: FoundKey) -> Check | None:
    """A vendor's usual variable is not missed where a header may carry the key."""
    is_usual = found.variable == vendor_key_variable(provider.name, provider.base_url)
    if found.key or not found.variable or (is_usual and provider.options.headers):
        return None
    return _verdict(
        "error",
        tr("{name} has no key: the variable {variable} is not set.", name=provider.name, variable=found.variable),
        tr("Set it where Pillion is started, or store a key with `pillion setup`."),
    )


def _missing_model(provider: Provider, names: list[str]) -> Check:
    message = tr("{host} answers. No model is chosen yet.", host=provider.host)
    return _verdict("warning", message, _other_models(provider, names))


def _other_models(provider: Provider, names: list[str]) -> str | None:
    # Gemini lists `models/NAME` and Ollama `NAME:latest`, and both take the name alone.
    known = {*names, *(name.removeprefix("models/").removesuffix(":latest") for name in names)}
    if not names or provider.model in known or (provider.kind == "backend" and not provider.model):
        return None
    return tr("Run `pillion setup`, or set PILLION_MODEL. It has: {some}.", some=", ".join(names[:_MODELS_NAMED]))


async def _try_request(session: Session, provider: Provider, names: list[str]) -> ProviderCheck:
    models = session.app.models
    await asyncio.to_thread(models.providers)
    # The server may have gained an ability since it last refused.
    await asyncio.to_thread(models.forget, provider)
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS), models.connect(provider, session.client, _ignore) as ready:
            profile = await asyncio.to_thread(models.profile, provider)
            try:
                called = await _ask(session, ready, with_tool=profile.takes_tools)
            except Unsupported:
                await asyncio.to_thread(models.learn, provider, takes_tools=False)
                called = await _ask(session, ready, with_tool=False)
    except TimeoutError:
        message = tr("{model} did not answer within {seconds} s.", model=provider.model_id, seconds=_PATIENCE_SECONDS)
        raise ProviderError(message) from None
    profile = await asyncio.to_thread(models.profile, provider)
    return ProviderCheck(
        check=_abilities(provider, profile, called, _other_models(provider, names)),
        models=names,
        answered=True,
        takes_tools=profile.takes_tools,
        called_tool=called,
        takes_images=profile.takes_images,
        context_tokens=profile.context_tokens,
    )


def _ignore(kind: str, message: str) -> None:
    """What a turn would warn of is in the verdict."""


async def _ask(session: Session, ready: ReadyProvider, *, with_tool: bool) -> bool:
    """Returns whether the model called the tool."""
    question = DialogMessage(role="user", content=_QUESTION if with_tool else "Say OK.")
    request = DialogRequest(messages=[question], tools=[_TOOL] if with_tool else None)
    called, written = False, 0
    async with contextlib.aclosing(SseHandler(session.app.connections).stream(ready, request, _SYSTEM)) as events:
        async for event in events:
            called |= isinstance(event, ToolCallEvent) and event.name == _TOOL.name and not event.problem
            written += len(event.text) if isinstance(event, Delta) and event.type == "text" else 0
            if written > _ENOUGH_TEXT:
                break
    return called


def _abilities(provider: Provider, profile: ModelProfile, called: bool, other_models: str | None) -> Check:
    if not profile.takes_tools:
        sentences = [tr("{model} answers, but takes no tools: it can only chat.", model=provider.model_id)]
    elif called:
        sentences = [tr("{model} answers and calls tools.", model=provider.model_id)]
    else:
        sentences = [tr("{model} answers and takes tools, but did not call the test's.", model=provider.model_id)]
    if not profile.takes_images:
        sentences.append(tr("It takes no images."))
    if profile.context_tokens:
        sentences.append(tr("Its window is {tokens:,} tokens.", tokens=profile.context_tokens))
    if profile.weak:
        sentences.append(embedded.stand_in_notice())
    if other_models:
        sentences.append(tr("{host} does not list that model.", host=provider.host))
    is_sound = profile.takes_tools and not (profile.weak or other_models)
    return _verdict("ok" if is_sound else "warning", " ".join(sentences), other_models)
