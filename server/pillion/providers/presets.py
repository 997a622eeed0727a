"""The providers that set-up knows by name."""

from typing import NamedTuple

from pillion_protocol.settings import ProviderKind


class Preset(NamedTuple):
    title: str
    kind: ProviderKind
    base_url: str
    key_variable: str | None = None


PRESETS = {
    "openai": Preset("OpenAI", "openai", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Preset("Anthropic", "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "deepseek": Preset("DeepSeek", "openai", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "dashscope": Preset(
        "DashScope", "openai", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"
    ),
    "openrouter": Preset("OpenRouter", "openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Preset("Ollama", "openai", "http://127.0.0.1:11434/v1"),
    "lmstudio": Preset("LM Studio", "openai", "http://127.0.0.1:1234/v1"),
}

# Keyed by scheme and host, since a vendor serves several paths.
VENDOR_KEY_VARIABLES = {
    "/".join(preset.base_url.split("/")[:3]): preset.key_variable for preset in PRESETS.values() if preset.key_variable
}
