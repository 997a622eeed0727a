"""No status or code marks a full context, so it is known by each provider's wording."""

import json

import pytest

from pillion.core.errors import ContextOverflow
from pillion.providers.config import Provider, ProviderTable
from pillion.providers.failures import reported_failure, status_failure

PROVIDER = Provider("p", "openai", "http://127.0.0.1/v1", "m", ProviderTable())
# The providers' own messages, each with the window that it states.
OVERFLOWS = {
    "OpenAI": ("This model's maximum context length is 4096 tokens. However, you requested 4118 tokens", 4096),
    "Anthropic": ("prompt is too long: 213462 tokens > 200000 maximum", 200000),
    "Bedrock": ("Input is too long for requested model.", None),
    "Gemini": ("The input token count (2845475) exceeds the maximum number of tokens allowed (1048576).", 1048576),
    "Groq": ("Please reduce the length of the messages or completion", None),
    "DashScope": ("<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 204800]", 204800),
    "MiniMax": ("invalid params, context window exceeds limit", None),
    "Moonshot": ("Your request exceeded model token limit: 131072 (requested: 140000)", 131072),
    "Moonshot, older": ("model max length exceeded, max length:8192", 8192),
    "SiliconFlow": ("length of prompt_tokens (68957) must be less than max_seq_len (65536).", 65536),
    "SiliconFlow, total": ("max_total_tokens (33589) must be less than or equal to max_seq_len (32768)", 32768),
    "Volcano Engine": ("Input length 203743 exceeds the maximum length 202752", 202752),
    "Volcano Engine, images": ("Total tokens of image and text exceed max message tokens. Request id: 0217", None),
    "LM Studio": ("the model is loaded with context length of only 32768 tokens, which is not enough", 32768),
    "llama.cpp": ("the request exceeds the available context size, try increasing it", None),
}


def failures(message):
    body = json.dumps({"error": {"message": message}}).encode()
    return status_failure(PROVIDER, 400, body), reported_failure(PROVIDER, body)


@pytest.mark.parametrize(("message", "window"), OVERFLOWS.values(), ids=OVERFLOWS)
def test_an_overflow_is_known_as_a_status_and_inside_a_stream(message, window):
    for failure in failures(message):
        assert (type(failure), failure.data.get("contextTokens")) == (ContextOverflow, window)


@pytest.mark.parametrize(
    "message",
    [
        "The parameter `max_completion_tokens` is not valid: integer above maximum value, expected a value <= 12288",
        "max_tokens (70000) must be less than or equal to max_seq_len (65536)",
        "Too many tokens, please wait before trying again.",
        "The name of a tool exceeds the maximum length 64",
    ],
)
def test_other_limits_cost_no_summary(message):
    assert ContextOverflow not in map(type, failures(message))
