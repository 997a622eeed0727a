"""Vendors' documented rules, for the scripted server: `model.vendor = Anthropic()`, then `model.environment()`."""

from tests.support.vendors.anthropic import Anthropic
from tests.support.vendors.chat import DeepSeek, Gemini, Kimi, LlamaCpp, Vllm
from tests.support.vendors.ollama import Ollama
from tests.support.vendors.openai import OpenAi

__all__ = ["Anthropic", "DeepSeek", "Gemini", "Kimi", "LlamaCpp", "Ollama", "OpenAi", "Vllm"]
