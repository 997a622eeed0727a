"""OpenAI's two APIs, for a model that takes tools on Responses alone."""

from dataclasses import replace

from tests.support.vendors.base import TOOL_NAME
from tests.support.vendors.chat import ChatCompletions

_FIELDS = {"model", "instructions", "input", "tools", "store", "stream", "include", "reasoning", "max_output_tokens"}
_SEALED = "sealed-reasoning"


class OpenAi(ChatCompletions):
    model = "gpt-5.6-sol"
    fields = ("max_completion_tokens",)
    efforts = ("none", "low", "medium", "high", "xhigh", "max")
    # An organisation gets summaries of reasoning only once it is verified.
    is_verified = True
    # Reasoning can be read only with the key that it was sealed with.
    seal = _SEALED

    def faults(self, request):
        body = request.body
        if request.path == "/v1/responses":
            yield from self._responses_faults(body)
            return
        if request.tool_names and self.efforts and body.get("reasoning_effort") != "none":
            yield (
                f"Function tools with reasoning_effort are not supported for {body['model']} in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
        if "max_tokens" in body:
            yield "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        yield from super().faults(request)

    def _responses_faults(self, body):
        reasoning = body.get("reasoning", {})
        for name in body.keys() - _FIELDS:
            yield f"Unknown parameter: '{name}'."
        if not self.efforts and "reasoning.encrypted_content" in body.get("include", []):
            yield "Encrypted content is not supported with this model."
        if not self.efforts and "effort" in reasoning:
            yield "Unsupported parameter: 'reasoning.effort' is not supported with this model."
        yield from self.effort_faults("reasoning.effort", reasoning.get("effort"))
        if "summary" in reasoning and not self.is_verified:
            yield "Your organization must be verified to generate reasoning summaries."
        for tool in body.get("tools", []):
            if not TOOL_NAME.fullmatch(tool.get("name", "")):
                yield "Missing required parameter: 'tools[0].name'."
            schema = tool["parameters"]
            if tool.get("strict", True) and set(schema.get("required", [])) != set(schema.get("properties", [])):
                yield f"Invalid schema for function '{tool['name']}': 'required' must include every key in properties."
        yield from self._input_faults(body["input"], is_stored=body.get("store", True))

    def _input_faults(self, items, is_stored):
        waiting = set()
        for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
            kind = item.get("type", "message")
            if kind == "reasoning":
                if "summary" not in item:
                    yield "Missing required parameter: 'input[1].summary'."
                if not is_stored and not item.get("encrypted_content"):
                    yield 404, f"Item with id '{item['id']}' not found. Items are not persisted when `store` is false."
                if item["encrypted_content"] != self.seal:
                    yield f"The encrypted content for item {item['id']} could not be verified."
                if following.get("role") == "user":
                    yield f"Item '{item['id']}' of type 'reasoning' was provided without its required following item."
            elif kind == "function_call":
                waiting.add(item["call_id"])
            elif kind == "function_call_output":
                if item["call_id"] not in waiting:
                    yield f"No tool call found for function call output with call_id {item['call_id']}."
                waiting.remove(item["call_id"])
            elif isinstance(item["content"], list):
                prefix = "output_" if item["role"] == "assistant" else "input_"
                if not all(part["type"].startswith(prefix) for part in item["content"]):
                    yield "Invalid value for a content part's type."
        if waiting:
            yield f"No tool output found for function call {waiting.pop()}."

    def adapt(self, request, reply):
        body = request.body
        if request.path != "/v1/responses" or not self.efforts or body.get("reasoning", {}).get("effort") == "none":
            return replace(reply, reasoning=None)
        summary = (reply.reasoning or "Let me think.") if "summary" in body.get("reasoning", {}) else ""
        is_sealed = "reasoning.encrypted_content" in body.get("include", [])
        return replace(reply, reasoning=summary, signature=self.seal if is_sealed else None)
