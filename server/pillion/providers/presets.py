"""The providers that set-up knows by name. None names a model, since vendors retire theirs."""

from typing import NamedTuple
from urllib.parse import urlsplit

from pillion_protocol.settings import ProviderKind


class Preset(NamedTuple):
    title: str
    kind: ProviderKind
    # Empty where each customer has an address of their own, which `url_example` then shows.
    base_url: str
    key_variable: str | None = None
    url_example: str | None = None


_DASHSCOPE = "https://{}.aliyuncs.com/compatible-mode/v1"
AZURE_DOMAIN = ".openai.azure.com"

PRESETS = {
    "openai": Preset("OpenAI", "responses", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Preset("Anthropic", "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini": Preset("Gemini", "openai", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "azure": Preset(
        "Azure OpenAI", "responses", "", "AZURE_OPENAI_API_KEY", f"https://RESOURCE{AZURE_DOMAIN}/openai/v1"
    ),
    "deepseek": Preset("DeepSeek", "openai", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "dashscope": Preset("DashScope", "openai", _DASHSCOPE.format("dashscope"), "DASHSCOPE_API_KEY"),
    "dashscope-intl": Preset("DashScope (SG)", "openai", _DASHSCOPE.format("dashscope-intl"), "DASHSCOPE_API_KEY"),
    "dashscope-us": Preset("DashScope (US)", "openai", _DASHSCOPE.format("dashscope-us"), "DASHSCOPE_API_KEY"),
    "moonshot": Preset("Moonshot", "openai", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"),
    "moonshot-cn": Preset("Moonshot (CN)", "openai", "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY"),
    "zhipu": Preset("Zhipu", "openai", "https://open.bigmodel.cn/api/paas/v4", "ZHIPU_API_KEY"),
    "zhipu-coding": Preset("Zhipu Coding", "openai", "https://open.bigmodel.cn/api/coding/paas/v4", "ZHIPU_API_KEY"),
    "zai": Preset("Z.ai", "openai", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY"),
    "zai-coding": Preset("Z.ai Coding", "openai", "https://api.z.ai/api/coding/paas/v4", "ZAI_API_KEY"),
    "minimax": Preset("MiniMax", "anthropic", "https://api.minimax.io/anthropic/v1", "MINIMAX_API_KEY"),
    "minimax-cn": Preset("MiniMax (CN)", "anthropic", "https://api.minimaxi.com/anthropic/v1", "MINIMAX_API_KEY"),
    "openrouter": Preset("OpenRouter", "openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Preset("Ollama", "ollama", "http://127.0.0.1:11434/v1"),
    "lmstudio": Preset("LM Studio", "openai", "http://127.0.0.1:1234/v1"),
}
# The preset whose address a kind has when no other is given.
VENDOR_OF_KIND = {"openai": "openai", "responses": "openai", "anthropic": "anthropic", "ollama": "ollama"}


def serves(preset: Preset, kind: str) -> bool:
    """Whether the preset's address speaks this kind. Those with an API of their own also speak Chat Completions."""
    return kind == preset.kind or (kind == "openai" and preset.kind in ("responses", "ollama"))


def vendor_key_variable(name: str, base_url: str) -> str | None:
    """The usual variable of the vendor that owns this address."""
    url = urlsplit(base_url)
    # Anybody can have a resource under Azure's domain, so the address alone does not earn the key.
    if name.lower() == "azure" and url.scheme == "https" and (url.hostname or "").endswith(AZURE_DOMAIN):
        return PRESETS["azure"].key_variable
    return next((each.key_variable for each in PRESETS.values() if urlsplit(each.base_url)[:2] == url[:2]), None)
