"""The Messages API, as platform.claude.com documents it for the models that bind thinking to its conversation."""

from dataclasses import replace

from tests.support.model import Reply
from tests.support.vendors.base import TOOL_NAME, StrictVendor, digest

_FIELDS = {"model", "system", "messages", "tools", "tool_choice", "max_tokens", "stream", "metadata", "stop_sequences"}
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_THINKING = ("thinking", "redacted_thinking")
_INVALID = "Invalid `signature` in `thinking` block"


def _blocks(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


def _history(body):
    """Each block with its place and role."""
    for number, message in enumerate(body["messages"]):
        for place, block in enumerate(_blocks(message["content"])):
            yield f"messages.{number}.content.{place}", message["role"], block


def _start(body):
    return digest([_blocks(body.get("system", [])), _blocks(body.get("tools", []))])


class Anthropic(StrictVendor):
    kind = "anthropic"
    model = "claude-opus-5-5"
    window = 1_000_000
    output_limit = 128_000
    # `adaptive` is always on. `enabled` is the older way, by a budget, and off unless it is asked for.
    thinking = "adaptive"
    efforts = ("low", "medium", "high", "xhigh", "max")
    # A gateway may differ in these.
    key_header = None
    lists_limits = True
    caches = True

    def error(self, message):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def look_up(self, request):
        if request.raw:
            return None
        entry = {"type": "model", "id": self.model}
        if self.lists_limits:
            types = {name: {"supported": name == self.thinking} for name in ("adaptive", "enabled")}
            effort = {name: {"supported": name in self.efforts} for name in Anthropic.efforts}
            entry |= {"max_input_tokens": self.window, "max_tokens": self.output_limit}
            entry["capabilities"] = {
                "image_input": {"supported": True},
                "thinking": {"supported": True, "types": types},
                "effort": {"supported": bool(self.efforts), **effort},
            }
        pages = {"/v1/models": {"data": [entry], "has_more": False}, f"/v1/models/{self.model}": entry}
        page = pages.get(request.path.partition("?")[0])
        return Reply.json(200, page) if page else Reply.json(404, self.error("Not found"))

    def faults(self, request):
        body = request.body
        if request.path != "/v1/messages":
            yield 404, "Not found"
        if self.key_header and self.key_header not in request.headers:
            yield 401, f"{self.key_header} header is required"
        if "anthropic-version" not in request.headers:
            yield "anthropic-version: header is required"
        for name in body.keys() - _FIELDS - {"thinking", "output_config", "cache_control"}:
            yield f"{name}: Extra inputs are not permitted"
        marks = request.raw.count(b'"cache_control":')
        if marks > (4 if self.caches else 0):
            yield "cache_control: Extra inputs are not permitted"
        if body["max_tokens"] > self.output_limit:
            yield (
                f"max_tokens: {body['max_tokens']} > {self.output_limit}, which is the maximum allowed number of "
                f"output tokens for {self.model}"
            )
        for tool in body.get("tools", []):
            if not TOOL_NAME.fullmatch(tool["name"]) or tool["input_schema"].get("type") != "object":
                yield f"tools: {tool['name']} has an invalid name or input_schema"
        yield from self._thinking_faults(request)
        yield from self._message_faults(body["messages"])
        yield from self._signature_faults(body)

    def _thinking_faults(self, request):
        body = request.body
        thinking = body.get("thinking", {})
        allowed = ("adaptive",) if self.thinking == "adaptive" else ("enabled", "disabled")
        if thinking and thinking["type"] not in allowed:
            yield f'"thinking.type.{thinking["type"]}" is not supported for this model.'
        if thinking.get("type") == "enabled" and not 1024 <= thinking["budget_tokens"] < body["max_tokens"]:
            yield "`max_tokens` must be greater than `thinking.budget_tokens`, which is at least 1024."
        if "block_binding" in thinking and _BINDING_BETA not in request.headers.get("anthropic-beta", ""):
            yield "thinking.adaptive.block_binding: Extra inputs are not permitted"
        if (effort := body.get("output_config", {}).get("effort")) and effort not in self.efforts:
            yield "This model does not support the effort parameter." if not self.efforts else "output_config.effort"

    def _message_faults(self, messages):
        waiting, used = [], set()
        for number, message in enumerate(messages):
            blocks = _blocks(message["content"])
            if message["role"] not in ("user", "assistant") or not blocks:
                yield f"messages.{number}: all messages must have a role and non-empty content"
            if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                yield "messages: text content blocks must contain non-whitespace text"
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            if sorted(results) != sorted(waiting) or any(b["type"] != "tool_result" for b in blocks[: len(results)]):
                yield f"messages.{number}: `tool_use` ids were found without `tool_result` blocks immediately after"
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for call_id in waiting:
                if call_id in used or not TOOL_NAME.fullmatch(call_id):
                    yield f"messages.{number}: `tool_use` ids must be unique, and match the pattern"
                used.add(call_id)
        if messages[-1]["role"] == "assistant" and not self._paused:
            yield "This model does not support assistant message prefill. End the conversation with a user message."

    _paused = False

    def _signature_faults(self, body):
        """Thinking may be left out from the front, but not from between two blocks that stay."""
        drops = body.get("thinking", {}).get("block_binding", {}).get("prefix_mismatch_behavior") == "drop_block"
        prefix, previous = _start(body), None
        for place, role, block in _history(body):
            if block["type"] not in _THINKING:
                prefix = digest([prefix, role, block])
                continue
            signature = block.get("signature", "")
            seal, bound_to, follows = [*signature.split("."), "", ""][:3]
            if seal != digest([block.get("thinking"), bound_to, follows]):
                yield f"{place}: {_INVALID}"
            if (bound_to != prefix or previous not in (None, follows)) and not drops and self.thinking == "adaptive":
                yield (
                    f"{place}: {_INVALID}. The block is bound to a different conversation. Remove the block, or set "
                    '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
                )
            previous = seal

    def adapt(self, request, reply):
        body = request.body
        self._paused = reply.stop_reason == "pause_turn"
        thinking = body.get("thinking", {})
        if self.thinking != "adaptive" and thinking.get("type") != "enabled":
            return replace(reply, reasoning=None)
        prefix, follows = _start(body), ""
        for _, role, block in _history(body):
            if block["type"] in _THINKING:
                follows = block["signature"].partition(".")[0]
            else:
                prefix = digest([prefix, role, block])
        shown = thinking.get("display", "omitted" if self.thinking == "adaptive" else "summarized") == "summarized"
        text = (reply.reasoning or "Let me think.") if shown else ""
        return replace(reply, reasoning=text, signature=f"{digest([text, prefix, follows])}.{prefix}.{follows}")
