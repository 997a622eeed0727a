"""What to change in a request that was refused for something that Pillion can do differently.

A lesson is a few fields of the model's profile. It applies only if the request did what the refusal names.
"""

import re
from typing import NamedTuple

from pillion.core.profile import ModelProfile, Quirk
from pillion.providers.config import Provider
from pillion.providers.dialects.effort import EFFORTS, effort_in
from pillion.providers.families import THREE_EFFORTS
from pillion_protocol.base import Json

_NAMES_RESPONSES = re.compile(r"v1/responses|responses (api|endpoint)")
_ALLOWED_VALUES = re.compile(r"supported (?:values|levels)|should be|one of|valid (?:values|levels|options)")
_OUTPUT_LIMIT = re.compile(
    r"max[_ ](?:output_)?tokens.{0,80}?"
    r"(?:\d+ > |\[1, ?|<= ?|less than or equal to |at most |tokens > |maximum of )`?(\d{3,7})"
)
_STALE_REASONING = re.compile(
    r"invalid .?signature|(invalid|corrupted) thought.signature|different conversation"
    r"|encrypted.content.{0,200}verified"
    r"|invalid_encrypted_content|blocks in the latest assistant message cannot be modified|required .?reasoning.? item"
)
# The words of a refusal, and the quirks to try for it in turn.
_QUIRKS: list[tuple[re.Pattern[str], tuple[Quirk, ...]]] = [
    (_STALE_REASONING, ("no_old_reasoning",)),
    (
        re.compile(r"reasoning_content.{0,60}(missing|must be passed)|missing .?reasoning_content"),
        ("reasoning_content", "filled_reasoning_content"),
    ),
    (re.compile(r"missing a .?thought_signature"), ("thought_signatures",)),
    (re.compile(r"use .{0,2}max_completion_tokens"), ("max_completion_tokens",)),
    (re.compile(r"(tool_calls\[\d+\]\.id|tool_call_id).{0,4} string too long"), ("short_call_ids",)),
    (re.compile(r"stream_options"), ("no_stream_options",)),
    (re.compile(r"cache_control"), ("cache_marks", "no_cache_control")),
    (re.compile(r"reasoning[. ]summar|thinking\.(\w+\.)?display"), ("no_summaries",)),
    (re.compile(r"encrypted.content"), ("no_encrypted_reasoning",)),
]


class Refusal(NamedTuple):
    status: int
    # The whole body, in lower case.
    words: str
    sent: Json


def lesson_from(refusal: Refusal, provider: Provider, profile: ModelProfile) -> Json | None:
    """`provider` is as the settings have it."""
    if provider.kind == "backend":
        return None
    if (profile.api or provider.kind) == "openai" and refusal.status in (400, 404, 422):
        if _NAMES_RESPONSES.search(refusal.words):
            return {"api": "responses"}
    # A gateway may pass on the advice, and not the API.
    elif provider.kind == "openai" and profile.api == "responses" and refusal.status in (404, 405):
        return None if "model" in refusal.words else {"api": "openai"}
    if refusal.status not in (400, 422):
        return None
    teachers = (_larger_window, _quirk, _output_limit, _efforts, _thinking)
    return next(filter(None, (teach(refusal, profile) for teach in teachers)), None)


def _larger_window(refusal: Refusal, profile: ModelProfile) -> Json | None:
    """Ollama counted more tokens than the estimate did."""
    asked = refusal.sent.get("options", {}).get("num_ctx")
    if asked and "exceeds the context length" in refusal.words and asked < (profile.context_tokens or 0):
        return {"loaded_tokens": asked * 2}
    return None


def _quirk(refusal: Refusal, profile: ModelProfile) -> Json | None:
    quirks = (quirk for words, quirks in _QUIRKS if words.search(refusal.words) for quirk in quirks)
    quirk = next((quirk for quirk in quirks if quirk not in profile.quirks), None)
    return {"quirks": (*profile.quirks, quirk)} if quirk else None


def _output_limit(refusal: Refusal, profile: ModelProfile) -> Json | None:
    asked = refusal.sent.get("max_tokens")
    if (
        not asked
        or not re.search(r"max[_ ]tokens", refusal.words)
        or re.search(r"context (limit|length|size)", refusal.words)
    ):
        return None
    stated = _OUTPUT_LIMIT.search(refusal.words)
    limit = int(stated[1]) if stated else 8192 if asked > 8192 else 4096
    return {"output_tokens": limit} if limit < asked else None


def _efforts(refusal: Refusal, profile: ModelProfile) -> Json | None:
    asked, words = effort_in(refusal.sent), refusal.words
    if not asked or not re.search(r"effort|output_config|think (value|level)|thinking.level", words):
        return None
    listed = _ALLOWED_VALUES.split(words, maxsplit=1)[1:]
    allowed = tuple(
        effort for effort in EFFORTS if listed and effort != asked and re.search(rf"\b{effort}\b", listed[0])
    )
    return {"efforts": allowed or (() if asked in THREE_EFFORTS else THREE_EFFORTS)}


def _thinking(refusal: Refusal, profile: ModelProfile) -> Json | None:
    sent, words = refusal.sent, refusal.words
    if "reasoning" in sent and re.search(r"\breasoning\b", words):
        return {"thinking": "never"}
    switches = sent.keys() & {"thinking", "enable_thinking", "chat_template_kwargs", "think"}
    if not switches or not re.search(r"think|adaptive|chat_template_kwargs", words):
        return None
    if profile.thinking != "adaptive":
        return {"thinking": "effort" if profile.thinking in ("type", "flag", "template") else "never"}
    if sent.get("thinking") == {"type": "disabled"}:
        return {"efforts": tuple(effort for effort in profile.efforts if effort != "none")}
    return {"thinking": "budget"}
