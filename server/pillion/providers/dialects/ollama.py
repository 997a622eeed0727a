"""Ollama's own API. Only there can a request choose the window, and forbid cutting the prompt."""

from functools import cached_property

from pydantic_core import to_json

from pillion.core.errors import ContextOverflow, ProviderError
from pillion.core.language import tr
from pillion.providers.config import at_server_root
from pillion.providers.dialects.base import CallDraft, Dialect, function_tool, joined, own_replay
from pillion.providers.dialects.effort import nearest_effort
from pillion.providers.dialects.history import images_of, prompt_tokens, with_images_after_results
from pillion.providers.sse import JsonLinesParser
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogEvent, Usage

_LEAST_WINDOW = 4096
_REPLY_TOKENS, _THINKING_REPLY_TOKENS = 2048, 8192
# An `extra_body` may have been written for Ollama's OpenAI API, which takes these at the top.
_OPTIONS = {name: name for name in ("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty")}
_OPTIONS["max_tokens"] = "num_predict"


def _plain_schema(schema: object) -> object:
    """Ollama refuses `true` as a property's schema."""
    if not isinstance(schema, dict):
        return {}
    plain = dict(schema)
    if isinstance(properties := schema.get("properties"), dict):
        plain["properties"] = {name: _plain_schema(each) for name, each in properties.items()}
    if isinstance(choices := schema.get("anyOf"), list):
        plain["anyOf"] = [*map(_plain_schema, choices)]
    return plain


class OllamaDialect(Dialect):
    endpoint = "/api/chat"
    parser = JsonLinesParser

    def __post_init__(self) -> None:
        super().__post_init__()
        self.provider = at_server_root(self.provider)
        self._thinking: list[str] = []

    @cached_property
    def _options(self) -> Json:
        extra = self.provider.options.extra_body
        options = {option: extra[name] for name, option in _OPTIONS.items() if name in extra} | extra.get("options", {})
        if isinstance(options.get("stop"), str):
            options["stop"] = [options["stop"]]
        if limit := self.provider.options.max_output_tokens:
            options["num_predict"] = limit
        return {"num_ctx": self._window(options.get("num_predict", 0)), **options}

    def _window(self, limit: int) -> int:
        """Memory grows with the window and each change loads the model again, so it doubles as needed, and stays."""
        profile = self.profile
        room = limit if limit > 0 else _THINKING_REPLY_TOKENS if profile.thinking == "think" else _REPLY_TOKENS
        needed, window = prompt_tokens(self.request, self.system) + room, profile.loaded_tokens or _LEAST_WINDOW
        while window < needed:
            window *= 2
        return min(window, profile.context_tokens or window)

    def encode(self) -> Json:
        extra, request = self.provider.options.extra_body, self.request
        body = {key: value for key, value in extra.items() if key not in (*_OPTIONS, "reasoning_effort")}
        effort = nearest_effort(request.effort or extra.get("reasoning_effort"), self.profile.efforts)
        if effort and self.profile.thinking == "think":
            body["think"] = effort != "none" and effort
        if request.tools:
            functions = ({**function_tool(t), "parameters": _plain_schema(t.input_schema)} for t in request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        body |= {"model": self.provider.model, "messages": self._messages(), "options": self._options}
        return {**body, "stream": True, "truncate": False, "shift": False}

    def _messages(self) -> list[Json]:
        messages: list[Json] = [{"role": "system", "content": self.system}]
        names: dict[str | None, str] = {}
        for message in with_images_after_results(self.history()):
            encoded: Json = {"role": message.role, "content": message.plain_text}
            messages.append(encoded)
            if message.role == "tool":
                encoded |= {"tool_call_id": message.tool_call_id, "tool_name": names.get(message.tool_call_id, "")}
            elif images := images_of(message):
                encoded["images"] = [image.data for image in images]
            if thinking := own_replay(self.provider, message).get("thinking"):
                encoded["thinking"] = thinking
            if calls := message.tool_calls:
                names |= {call.id: call.name for call in calls}
                encoded["tool_calls"] = [
                    {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in calls
                ]
        return messages

    def failure(self, status: int, body: bytes, retry_after: str | None) -> ProviderError:
        failure, window = super().failure(status, body, retry_after), self._options["num_ctx"]
        if isinstance(failure, ContextOverflow):
            # Where the model's own window is not known, a larger one may yet do.
            return ContextOverflow(str(failure), contextTokens=self.profile.context_tokens and window)
        if b"requires more system memory" in body:
            # A smaller window needs less, and a summary makes that do.
            is_grown = window > max(self.profile.loaded_tokens, _LEAST_WINDOW) and self.profile.loaded_tokens
            return ContextOverflow(str(failure), contextTokens=window // 2) if is_grown else ProviderError(str(failure))
        if status == 404 and b"model" in body:
            message = tr(
                "Ollama at {host} does not have {model}. Run `ollama pull {model}`, or choose another model.",
                host=self.provider.host,
                model=self.provider.model,
            )
            return ProviderError(message, status=status)
        return failure

    def lesson(self) -> Json | None:
        window = self._options["num_ctx"]
        # The next request has more room if this reply ran into the window's end.
        if self.usage and self.usage.input_tokens + self.usage.output_tokens >= window:
            window *= 2
        return {"loaded_tokens": window} if window != self.profile.loaded_tokens else None

    def _decode(self, event: Json) -> list[DialogEvent]:
        message, events = event.get("message") or {}, []
        if thought := message.get("thinking"):
            self._thinking.append(thought)
            events += self.delta("reasoning", thought)
        if text := message.get("content"):
            events += self.delta("text", text)
        for call in message.get("tool_calls") or ():
            arguments = to_json(call["function"].get("arguments")).decode()
            self.calls.append(CallDraft(call.get("id") or "", call["function"]["name"], [arguments]))
        if event.get("done"):
            self.stop_reason, self.closed = "length" if event.get("done_reason") == "length" else "end", True
            self.usage = Usage(
                input_tokens=event.get("prompt_eval_count") or 0,
                output_tokens=event.get("eval_count") or 0,
                cached_tokens=event.get("prompt_eval_cached_count") or None,
            )
        return events

    def _replay(self) -> Json | None:
        return {"thinking": joined(self._thinking)} if self._thinking else None
