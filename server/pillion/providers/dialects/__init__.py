"""A dialect turns a DialogRequest into an HTTP request, and the reply's events into dialog events."""

from pillion.providers.config import Provider
from pillion.providers.dialects.anthropic import AnthropicDialect
from pillion.providers.dialects.backend import BackendDialect
from pillion.providers.dialects.base import Dialect
from pillion.providers.dialects.ollama import OllamaDialect
from pillion.providers.dialects.openai import OpenAiDialect
from pillion.providers.dialects.responses import ResponsesDialect

_DIALECTS: dict[str, type[Dialect]] = {
    "anthropic": AnthropicDialect,
    "backend": BackendDialect,
    "ollama": OllamaDialect,
    "responses": ResponsesDialect,
}


def dialect_for(provider: Provider) -> type[Dialect]:
    return _DIALECTS.get(provider.kind, OpenAiDialect)
