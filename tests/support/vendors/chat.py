"""Chat Completions, and what each vendor adds to its rules."""

import json
from dataclasses import replace

from tests.support.model import Reply, chunk, sse
from tests.support.vendors.base import TOOL_NAME, StrictVendor, digest

_FIELDS = {"model", "messages", "stream", "stream_options", "tools", "tool_choice", "temperature", "reasoning_effort"}


def has_image(messages):
    return any(part["type"] == "image_url" for m in messages if isinstance(m["content"], list) for part in m["content"])


class ChatCompletions(StrictVendor):
    fields = ("max_tokens",)
    message_fields = ()
    efforts = ("low", "medium", "high")

    def listing(self):
        return {}

    def look_up(self, request):
        if request.raw:
            return None
        models = {"data": [{"id": self.model, **self.listing()}]}
        return Reply.json(200, models) if request.path == "/v1/models" else Reply.json(404, self.error("Not found"))

    def effort_faults(self, name, effort):
        if effort and effort not in self.efforts:
            values = ", ".join(f"'{each}'" for each in self.efforts)
            yield f"Unsupported value: '{name}' does not support '{effort}'. Supported values are: {values}."

    def faults(self, request):
        body = request.body
        if request.path != "/v1/chat/completions":
            yield 404, "Not found"
        for name in body.keys() - _FIELDS - set(self.fields):
            yield f"Unknown parameter: '{name}'."
        yield from self.effort_faults("reasoning_effort", body.get("reasoning_effort"))
        if body.get("tools") == [] or not all(TOOL_NAME.fullmatch(name) for name in request.tool_names):
            yield "Invalid 'tools'."
        waiting = []
        for number, message in enumerate([*body["messages"], {"role": "user", "content": ""}]):
            for name in message.keys() - {"role", "content", "tool_calls", "tool_call_id", *self.message_fields}:
                yield f"Unknown parameter: 'messages[{number}].{name}'."
            if message["role"] != "user" and has_image([message]):
                yield "Image URLs are only allowed for messages with role 'user'."
            if message["role"] != "tool":
                if waiting:
                    yield "An assistant message with 'tool_calls' must be followed by tool messages for each."
                waiting = [call["id"] for call in message.get("tool_calls", [])]
            elif message["tool_call_id"] in waiting:
                waiting.remove(message["tool_call_id"])
            else:
                yield "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'."


class DeepSeek(ChatCompletions):
    """It thinks unless it is told not to. With tools, every earlier reply must have its reasoning."""

    model = "deepseek-flash"
    fields = ("max_tokens", "thinking")
    message_fields = ("reasoning_content",)
    efforts = ("minimal", "low", "medium", "high", "xhigh", "max")

    def thinks(self, request):
        return request.body.get("thinking") != {"type": "disabled"}

    def faults(self, request):
        yield from super().faults(request)
        if has_image(request.messages):
            yield "Failed to deserialize the JSON body: messages[1]: unknown variant `image_url`, expected `text`"
        replies = [message for message in request.messages if message["role"] == "assistant"]
        if self.thinks(request) and request.tool_names and any("reasoning_content" not in each for each in replies):
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."

    def adapt(self, request, reply):
        return reply if self.thinks(request) else replace(reply, reasoning=None)


class Kimi(DeepSeek):
    """Its usage is inside the last choice."""

    model = "kimi-k3"

    def listing(self):
        return {"context_length": 262_144}

    def faults(self, request):
        yield from ChatCompletions.faults(self, request)
        for number, message in enumerate(request.body["messages"]):
            if self.thinks(request) and "tool_calls" in message and "reasoning_content" not in message:
                yield f"thinking is enabled but reasoning_content is missing in assistant tool call message {number}"

    def adapt(self, request, reply):
        *body, last, _ = super().adapt(request, reply).chunks(request.path, digest(request.body))
        usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
        end = chunk(finish=json.loads(last.removeprefix(b"data: "))["choices"][0]["finish_reason"])
        end["choices"][0]["usage"] = {**usage, "cached_tokens": reply.cached_tokens}
        return replace(reply, raw=[*body, *sse(end, "[DONE]")])


class Gemini(ChatCompletions):
    """The first call of each step since the user's last message must have its signature."""

    model = "gemini-3.8-flash"
    message_fields = ("extra_content",)

    def error(self, message):
        return [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]

    def faults(self, request):
        yield from super().faults(request)
        for message in reversed(request.messages):
            if message["role"] == "user":
                return
            for call in message.get("tool_calls", [])[:1]:
                signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                if not signature:
                    yield "Function call is missing a thought_signature in functionCall parts."
                if signature not in (digest(call["function"]["name"]), "skip_thought_signature_validator"):
                    yield "Corrupted thought signature."

    def adapt(self, request, reply):
        return replace(reply, reasoning=None, signature=digest(reply.calls[0][0]) if reply.calls else None)


class Vllm(ChatCompletions):
    model = "Qwen/Qwen3-8B"
    fields = ("max_tokens", "chat_template_kwargs")
    message_fields = ("reasoning_content",)
    window = 32_768
    # Whether it was started with --enable-auto-tool-choice.
    parses_tools = False

    def listing(self):
        return {"owned_by": "vllm", "max_model_len": self.window}

    def error(self, message):
        return {"object": "error", "message": message, "type": "BadRequestError", "code": 400}

    def faults(self, request):
        yield from super().faults(request)
        if request.tool_names and not self.parses_tools:
            yield '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
        if has_image(request.messages):
            yield f"{self.model} is not a multimodal model"


class LlamaCpp(ChatCompletions):
    fields = ("max_tokens", "chat_template_kwargs")
    parameters = 1_700_000_000
    # What its chat template does with a second system message: "keep", "drop", "drop with tools" or "raise".
    second_system = "keep"

    def listing(self):
        return {"owned_by": "llamacpp", "meta": {"n_params": self.parameters, "n_ctx": 8192}}

    def look_up(self, request):
        if request.path != "/apply-template":
            return super().look_up(request)
        return self.refusal(request) or Reply.json(200, {"prompt": self.prompt_of(request)})

    def prompt_of(self, request):
        drops = self.second_system == "drop" or (self.second_system == "drop with tools" and request.tool_names)
        messages = [request.body["messages"][0], *request.messages] if drops else request.body["messages"]
        return "".join(f"<{message['role']}>{message['content']}" for message in messages)

    def faults(self, request):
        if request.path != "/apply-template":
            yield from super().faults(request)
        if self.second_system == "raise" and any(each["role"] == "system" for each in request.body["messages"][1:]):
            yield 500, "Jinja Exception: System message must be at the beginning."
