"""A dialect turns a DialogRequest into an HTTP request, and the reply's events into dialog events."""

from pillion.dialog.dialects.base import Dialect
from pillion.dialog.providers import Provider


def dialect_for(provider: Provider) -> type[Dialect]:
    if provider.kind == "anthropic":
        from pillion.dialog.dialects.anthropic import AnthropicDialect

        return AnthropicDialect
    if provider.kind == "backend":
        from pillion.dialog.dialects.backend import BackendDialect

        return BackendDialect
    from pillion.dialog.dialects.openai import OpenAiDialect

    return OpenAiDialect
