"""Asking a provider's server what a model can do. The answers are fields of its profile."""

import asyncio
import contextlib
import re
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from pillion.core.errors import ProviderError
from pillion.providers.chat_template import takes_two_system_messages
from pillion.providers.config import Provider, at_server_root
from pillion.providers.connections import Connections
from pillion.providers.dialects.effort import EFFORTS
from pillion.providers.families import THREE_EFFORTS, is_named_as_ollama
from pillion.providers.model_list import fetch_entries, fetch_json
from pillion.providers.prices import listed_window
from pillion.providers.profiles import ReadyProvider
from pillion_protocol.base import Json

_SECONDS = 5
_WINDOW_KEYS = (
    "max_input_tokens",
    "max_model_len",
    "meta.n_ctx",
    "context_length",
    "context_window",
    "max_context_length",
)
_OUTPUT_KEYS = ("max_output_tokens", "max_tokens", "top_provider.max_completion_tokens")
_MODELFILE_WINDOW = re.compile(r"^num_ctx\s+(\d+)", re.MULTILINE)
_NO_ANSWER = (ProviderError, ValueError, LookupError, TypeError, AttributeError)


class Discovery:
    def __init__(self) -> None:
        self._connections = Connections()

    async def update(self, provider: ReadyProvider) -> None:
        """A failure is passed over: the request for a reply is the one to say what is wrong."""
        known, is_waiting = provider.known, provider.known.asking.locked()
        async with known.asking:
            if is_waiting:
                return
            await asyncio.to_thread(known.read)
            if known.is_current:
                return
            facts: Json | None = None
            with contextlib.suppress(TimeoutError, httpx.RequestError, httpx.InvalidURL, *_NO_ANSWER):
                async with asyncio.timeout(_SECONDS):
                    facts = await _ask(self._connections, provider)
            answers = facts or {}
            if "context_tokens" not in answers and (window := await listed_window(provider)):
                answers = {**answers, "context_tokens": window}
            await asyncio.to_thread(known.take_answers, answers, has_answered=facts is not None)

    async def close(self) -> None:
        await self._connections.close()


async def _ask(connections: Connections, provider: Provider) -> Json:
    if provider.kind == "ollama":
        return await _ask_ollama(connections, provider)
    if provider.kind == "anthropic" and provider.model:
        # This also knows the aliases, which the list leaves out.
        with contextlib.suppress(*_NO_ANSWER):
            if facts := _listed(await fetch_json(connections, provider, f"/models/{quote(provider.model, safe='')}")):
                return facts
    entries: list[Json] = []
    try:
        entries = await fetch_entries(connections, provider)
    except _NO_ANSWER as error:
        if isinstance(error, ProviderError) and error.data.get("status") not in (400, 403, 404, 405, 501):
            raise
    if provider.kind == "openai" and await _is_ollama(connections, provider, entries):
        return await _ask_ollama(connections, provider)
    # llama.cpp answers to any name.
    is_only = len(entries) == 1 and (not provider.model or entries[0].get("owned_by") == "llamacpp")
    entry = next((entry for entry in entries if is_only or entry["id"] == provider.model), {})
    facts = _listed(entry)
    if provider.kind == "openai" and entry.get("owned_by") == "llamacpp" and "parameters" in facts:
        facts["takes_two_system_messages"] = await takes_two_system_messages(partial(_render, connections, provider))
    return {**facts, "api": provider.kind} if is_named_as_ollama(provider) else facts


async def _render(connections: Connections, provider: Provider, body: Json) -> str:
    """By llama.cpp's server. Empty when its template refuses the request."""
    root, body = at_server_root(provider), {**body, "model": provider.model}
    try:
        return str((await fetch_json(connections, root, "/apply-template", body))["prompt"])
    except _NO_ANSWER:
        return ""


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _first_count(entry: Json, paths: tuple[str, ...]) -> int | None:
    return next((count for path in paths if isinstance(count := _at(entry, path), int) and count >= 256), None)


def _listed(entry: Json) -> Json:
    """From an entry of the list of models, in the words of Anthropic, OpenRouter, vLLM, llama.cpp and others."""
    facts: Json = {
        "context_tokens": _first_count(entry, _WINDOW_KEYS),
        "output_tokens": _first_count(entry, _OUTPUT_KEYS),
        "parameters": _first_count(entry, ("meta.n_params",)),
        "takes_images": _at(entry, "capabilities.image_input.supported"),
    }
    if modalities := _at(entry, "architecture.input_modalities"):
        facts["takes_images"] = "image" in modalities
    if parameters := entry.get("supported_parameters"):
        facts["takes_tools"] = "tools" in parameters
    if entry.get("owned_by") in ("llamacpp", "vllm", "sglang"):
        facts |= {"thinking": "template", "efforts": list(THREE_EFFORTS)}
    if isinstance(ways := _at(entry, "capabilities.thinking.types"), dict):
        has = {way for way in ways if _at(ways, f"{way}.supported")}
        facts["thinking"] = "adaptive" if "adaptive" in has else "budget" if "enabled" in has else "never"
        efforts = [effort for effort in EFFORTS if _at(entry, f"capabilities.effort.{effort}.supported")]
        facts["efforts"] = ["none", *efforts] if has & {"disabled", "enabled"} else efforts
    return {name: value for name, value in facts.items() if value is not None}


async def _is_ollama(connections: Connections, provider: Provider, entries: list[Json]) -> bool:
    """Its OpenAI API cuts a long prompt in silence, so its own is used. Each of its models has a tag."""
    if is_named_as_ollama(provider) or (entries and all(":" in entry["id"] for entry in entries)):
        with contextlib.suppress(*_NO_ANSWER):
            return bool((await fetch_json(connections, at_server_root(provider), "/api/version"))["version"])
    return False


async def _ask_ollama(connections: Connections, provider: Provider) -> Json:
    root, model = at_server_root(provider), provider.model or ""
    shown = await fetch_json(connections, root, "/api/show", {"model": model})
    facts: Json = {"api": "ollama"}
    details = shown.get("model_info") or {}
    if window := details.get(f"{details.get('general.architecture')}.context_length"):
        facts["context_tokens"] = int(window)
    if parameters := details.get("general.parameter_count"):
        facts["parameters"] = int(parameters)
    if abilities := shown.get("capabilities"):
        facts |= {"takes_tools": "tools" in abilities, "takes_images": "vision" in abilities}
        facts["thinking"] = "think" if "thinking" in abilities else "never"
        # gpt-oss has levels, and cannot stop thinking.
        facts["efforts"] = [*["none"] * (details.get("general.architecture") != "gptoss"), *THREE_EFFORTS]
    if shown.get("remote_host") or model.endswith((":cloud", "-cloud")):
        facts["on_this_machine"] = False
    sizes = [int(size) for size in _MODELFILE_WINDOW.findall(shown.get("parameters") or "")]
    with contextlib.suppress(*_NO_ANSWER):
        running = (await fetch_json(connections, root, "/api/ps"))["models"]
        sizes += (int(each["context_length"]) for each in running if each["name"] in (model, f"{model}:latest"))
    return {**facts, "loaded_tokens": max(sizes, default=0)}
