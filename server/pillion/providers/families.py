"""What a provider's address and a model's name say of it, before the server has been asked."""

import re
from urllib.parse import urlsplit

from pillion.providers.config import Provider
from pillion_protocol.base import Json

OLLAMA_PORT = 11434
THREE_EFFORTS = ("low", "medium", "high")
_OPENAI_HOST = re.compile(r"api\.openai\.com|.+\.openai\.azure\.com")
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?")
_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
# Each row whose pattern is found in `host model` applies, and a later one wins.
_CHAT_FAMILIES: dict[str, Json] = {
    rf"^({_OPENAI_HOST.pattern}) ": {"quirks": ("max_completion_tokens", "short_call_ids")},
    r"^api\.deepseek\.com |^api\.moonshot\.| deepseek-(flash|v[4-9])| kimi-": {
        "thinking": "type",
        "efforts": ("none", "low", "high", "max"),
        "quirks": ("reasoning_content",),
    },
    r"^open\.bigmodel\.cn |^api\.z\.ai ": {"thinking": "type"},
    r"^dashscope[\w-]*\.aliyuncs\.com ": {"thinking": "flag"},
    r"^generativelanguage\.| (models/)?gemini-": {"efforts": THREE_EFFORTS, "quirks": ("thought_signatures",)},
}


def _version(pattern: re.Pattern[str], provider: Provider) -> tuple[int, int] | None:
    found = pattern.search((provider.model or "").lower())
    return (int(found[1]), int(found[2] or 0)) if found else None


def wants_responses(provider: Provider) -> bool:
    """These refuse tools on Chat Completions."""
    return (_version(_GPT, provider) or (0, 0)) >= (5, 6)


def is_named_as_ollama(provider: Provider) -> bool:
    return provider.name.lower() == "ollama" or urlsplit(provider.base_url).port == OLLAMA_PORT


def assumed_facts(provider: Provider) -> Json:
    """Fields of the model's profile."""
    match provider.kind:
        case "local":
            return {"thinking": "template", "takes_images": False, "quirks": ("no_cache_control",)}
        case "anthropic":
            return _claude_facts(provider)
        case "openai":
            return _chat_facts(provider) | _gpt_facts(provider)
        case "responses":
            return _gpt_facts(provider)
    return {}


def _gpt_facts(provider: Provider) -> Json:
    return {"thinking": "never"} if (_version(_GPT, provider) or (5, 0)) < (5, 0) else {}


def _claude_facts(provider: Provider) -> Json:
    """Other makers' models behind this API mostly take what the newer Claude does."""
    version = _version(_CLAUDE, provider)
    if version and version < (4, 6):
        return {"thinking": "budget" if version >= (3, 7) else "never", "efforts": ()}
    may_stop_thinking = version is None or version < (5, 0)
    return {"thinking": "adaptive", "efforts": (*["none"] * may_stop_thinking, *THREE_EFFORTS, "max")}


def _chat_facts(provider: Provider) -> Json:
    facts: Json = {"api": "ollama"} if is_named_as_ollama(provider) else {}
    for pattern, more in _CHAT_FAMILIES.items():
        if re.search(pattern, f"{provider.host} {provider.model or ''}".lower()):
            facts |= more
    if wants_responses(provider) and _OPENAI_HOST.fullmatch(provider.host):
        facts["api"] = "responses"
    # Claude alone caches nothing unless it is asked to.
    if not _version(_CLAUDE, provider):
        facts["quirks"] = (*facts.get("quirks", ()), "no_cache_control")
    return facts
