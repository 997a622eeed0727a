"""Ollama, as version 0.24 was seen to behave."""

import json
from dataclasses import replace

from tests.support.model import Reply
from tests.support.vendors.base import StrictVendor


class Ollama(StrictVendor):
    """Its `kind` is `openai`, as in older settings. `cuts` counts the prompts that it has shortened in silence."""

    model = "small"
    capabilities = ("completion", "tools")
    window = 32_768
    loaded = None
    # The largest window that fits in memory.
    memory = 1_000_000
    bytes_per_token = 4
    remote_host = None
    cuts = 0

    def error(self, message):
        return {"error": message}

    def look_up(self, request):
        name = f"{self.model}:latest"
        shown = {"general.architecture": "llama", "llama.context_length": self.window}
        pages = {
            "/v1/models": {"data": [{"id": name, "owned_by": "library"}]},
            "/api/version": {"version": "0.24.0"},
            "/api/ps": {"models": [{"name": name, "context_length": self.loaded}] if self.loaded else []},
            "/api/show": {"capabilities": self.capabilities, "model_info": shown, "remote_host": self.remote_host},
        }
        if request.path == "/api/show" and request.body["model"] not in (name, self.model):
            return Reply.json(404, self.error(f"model '{request.body['model']}' not found"))
        if request.path in pages:
            return Reply.json(200, pages[request.path])
        return None if request.raw else Reply.json(404, {})

    def faults(self, request):
        body, is_native = request.body, request.path == "/api/chat"
        if not is_native and request.path != "/v1/chat/completions":
            yield 404, "404 page not found"
        if body["model"] not in (self.model, f"{self.model}:latest"):
            yield 404, f"model '{body['model']}' not found"
        if body.get("tools") and "tools" not in self.capabilities:
            yield f"registry.ollama.ai/library/{self.model}:latest does not support tools"
        if body.get("think") and "thinking" not in self.capabilities:
            yield f'"{self.model}" does not support thinking'
        for message in body["messages"] if is_native else ():
            arguments = [call["function"]["arguments"] for call in message.get("tool_calls", [])]
            if not isinstance(message["content"], str) or not all(isinstance(each, dict) for each in arguments):
                yield "json: cannot unmarshal into Go struct field ChatRequest.messages"
        window = min(body.get("options", {}).get("num_ctx", 4096) if is_native else 4096, self.window)
        if window > self.memory:
            yield 500, "model requires more system memory (19.2 GiB) than is available (11.4 GiB)"
        self.loaded = window
        if len(json.dumps([body["messages"], body.get("tools")])) // self.bytes_per_token > window:
            if is_native and body.get("truncate") is False:
                yield "the input length exceeds the context length"
            self.cuts += 1

    def adapt(self, request, reply):
        thinks = "thinking" in self.capabilities and request.body.get("think") is not False
        return reply if thinks else replace(reply, reasoning=None)
