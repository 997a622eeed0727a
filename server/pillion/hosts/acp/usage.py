"""Tokens and cost, in ACP's fields and in words."""

from pillion.core.language import tr
from pillion_protocol.base import Json
from pillion_protocol.dialog import Usage


def token_counts(usage: Usage) -> Json:
    cached = {"cachedReadTokens": usage.cached_tokens} if usage.cached_tokens else {}
    total = usage.input_tokens + usage.output_tokens
    return {"totalTokens": total, "inputTokens": usage.input_tokens, "outputTokens": usage.output_tokens, **cached}


def usage_update(conversation: Usage) -> Json | None:
    """None while the window or its use is unknown, since ACP requires both."""
    if not conversation.context_tokens or conversation.used_tokens is None:
        return None
    cost = {} if conversation.cost is None else {"cost": {"amount": conversation.cost, "currency": "USD"}}
    window = {"used": conversation.used_tokens, "size": conversation.context_tokens}
    return {**window, **cost, "cumulativeUsage": token_counts(conversation)}


def in_words(usage: Usage) -> str:
    parts = [tr("{read} tokens in, {written} out", read=f"{usage.input_tokens:,}", written=f"{usage.output_tokens:,}")]
    if usage.cached_tokens and usage.input_tokens:
        parts.append(tr("{share} from the cache", share=f"{usage.cached_tokens / usage.input_tokens:.0%}"))
    if usage.cost is not None:
        parts.append(f"${usage.cost:.4f}")
    return " · ".join(parts)
