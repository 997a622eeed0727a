"""The body of a Chat Completions request."""

from pydantic_core import to_json

from pillion.providers.dialects.base import Dialect, api_name, function_tool, own_replay, short_id
from pillion.providers.dialects.effort import nearest_effort
from pillion.providers.dialects.history import data_url, images_of, with_images_after_results
from pillion.providers.injection import with_rules_apart
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogMessage, TextPart

_MAX_ID_LENGTH = 40
_REPLAYED_KEYS = ("reasoning_content", "reasoning_details", "extra_content")
# Gemini documents this value for a call that it did not make itself.
_FOREIGN_CALL = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def encode_request(dialect: Dialect) -> Json:
    provider, request, quirks = dialect.provider, dialect.request, dialect.profile.quirks
    messages = [_message(dialect, message) for message in with_images_after_results(dialect.history())]
    if "reasoning_content" in quirks:
        empty = " " if "filled_reasoning_content" in quirks else ""
        for message in messages:
            if message["role"] == "assistant":
                message["reasoning_content"] = message.get("reasoning_content") or empty
    body: Json = {"messages": [*_system_messages(dialect), *messages], "stream": True}
    if "no_stream_options" not in quirks:
        body["stream_options"] = {"include_usage": True}
    if "no_cache_control" not in quirks:
        body["cache_control"] = provider.options.extra_body.get("cache_control", {"type": "ephemeral"})
    if provider.model:
        body["model"] = provider.model
    if limit := provider.options.max_output_tokens:
        # OpenAI's reasoning models refuse the older name, which is the only one that many servers know.
        body["max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens"] = limit
    if request.tools:
        body["tools"] = [{"type": "function", "function": function_tool(tool)} for tool in request.tools]
    body = {**provider.options.extra_body, **body, **_effort(dialect)}
    if dialect.profile.thinking == "template" and request.effort:
        switch = {"enable_thinking": request.effort != "none"}
        body["chat_template_kwargs"] = {**body.get("chat_template_kwargs", {}), **switch}
    return body


def _effort(dialect: Dialect) -> Json:
    asked, profile = dialect.request.effort, dialect.profile
    if asked is None or profile.thinking == "never":
        return {}
    is_on = asked != "none"
    switches: dict[str, Json] = {
        "type": {"thinking": {"type": "enabled" if is_on else "disabled"}},
        "flag": {"enable_thinking": is_on},
        "template": {},
    }
    if not is_on and profile.thinking in switches:
        return switches[profile.thinking]
    effort = nearest_effort(asked, profile.efforts)
    return {**switches.get(profile.thinking, {}), **({"reasoning_effort": effort} if effort else {})}


def _system_messages(dialect: Dialect) -> list[Json]:
    profile, texts = dialect.profile, [dialect.system]
    # A small model follows rules in a message of their own, and overlooks them in a long one or before the tools.
    if profile.is_small and profile.takes_two_system_messages:
        texts = with_rules_apart(dialect.system, dialect.request, weak=profile.weak)
    return [{"role": "system", "content": text} for text in texts]


def _content(message: DialogMessage) -> str | list[Json]:
    if not images_of(message):
        return message.plain_text
    return [
        {"type": "text", "text": part.text}
        if isinstance(part, TextPart)
        else {"type": "image_url", "image_url": {"url": data_url(part)}}
        for part in message.parts
    ]


def _call_id(dialect: Dialect, original: str) -> str:
    return short_id(original, _MAX_ID_LENGTH) if "short_call_ids" in dialect.profile.quirks else original


def _replayed(fields: object) -> Json:
    """On a backend these come from the client, which must not slip in a key such as `Role`."""
    return {key: fields[key] for key in _REPLAYED_KEYS if key in fields} if isinstance(fields, dict) else {}


def _is_claudes(details: object) -> bool:
    return b'"anthropic-claude' in to_json(details)


def _message(dialect: Dialect, message: DialogMessage) -> Json:
    role, content = message.role, message.content
    # A long history is nearly all of this kind, and is encoded again for every turn.
    if isinstance(content, str) and role != "tool" and message.replay is None and not message.tool_calls:
        return {"role": role, "content": content}
    if role == "tool":
        call_id = _call_id(dialect, message.tool_call_id or "")
        return {"role": "tool", "tool_call_id": call_id, "content": message.plain_text}
    replay = own_replay(dialect.provider, message)
    encoded: Json = {"role": role, "content": _content(message), **_replayed(replay.get("message"))}
    # Behind a gateway too, Claude's signatures cover all that came before them.
    if message.replay and message.replay.stale and _is_claudes(encoded.get("reasoning_details")):
        del encoded["reasoning_details"]
    if message.tool_calls:
        encoded["tool_calls"] = [
            {
                **_replayed(calls.get(call.id) if isinstance(calls := replay.get("calls"), dict) else None),
                "id": _call_id(dialect, call.id),
                "type": "function",
                "function": {"name": api_name(call.name), "arguments": to_json(call.arguments).decode()},
            }
            for call in message.tool_calls
        ]
        if "thought_signatures" in dialect.profile.quirks:
            encoded["tool_calls"][0].setdefault("extra_content", _FOREIGN_CALL)
    return encoded
