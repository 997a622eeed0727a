"""One scripted reply, as each API streams it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from pillion_protocol.base import Json

# Id, name and arguments.
_Calls = list[tuple[str, str, str]]
# The events of the reply, and those that end it.
_Events = tuple[Sequence[Json], Sequence[Json | str]]


def sse(*events: object) -> list[bytes]:
    return [f"data: {e if isinstance(e, str) else json.dumps(e, ensure_ascii=False)}\n\n".encode() for e in events]


def chunk(delta: Json | None = None, finish: str | None = None, **extra: object) -> Json:
    return {"choices": [{"index": 0, "delta": delta or {}, "finish_reason": finish}], **extra}


@dataclass
class Reply:
    """`text` is a string or its deltas, and `calls` are (name, arguments). `raw` chunks replace both."""

    text: str | list[str] = ""
    calls: list[tuple[str, Json | str]] = field(default_factory=list)
    raw: list[bytes] | None = None
    # With 0 there is no response at all.
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # Seconds before each chunk.
    gap: float = 0
    # done, eof (no end signal), drop (the socket closes) or hang (it stays open)
    ending: Literal["done", "eof", "drop", "hang"] = "done"
    reasoning: str | None = None
    # What the API wants back with the reasoning.
    signature: str | None = None
    # In the API's own words, in place of the usual one.
    stop_reason: str | None = None
    input_tokens: int = 10
    output_tokens: int = 2
    # Of the input tokens.
    cached_tokens: int = 0

    @classmethod
    def json(cls, status: int, body: object) -> Self:
        return cls(status=status, raw=[json.dumps(body).encode()], headers={"Content-Type": "application/json"})

    @classmethod
    def error(cls, status: int, message: str) -> Self:
        """A provider's refusal or failure."""
        return cls.json(status, {"error": {"message": message}})

    def chunks(self, path: str, number: object) -> list[bytes]:
        """For the API at this path. `number` makes the ids of the calls unique."""
        if self.raw is not None:
            return self.raw
        deltas = [self.text] if isinstance(self.text, str) else self.text
        calls = [
            (f"call_{number}_{place}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for place, (name, arguments) in enumerate(self.calls)
        ]
        stream = _STREAMS.get(path.partition("?")[0].rpartition("/")[2], _chat_completions)
        body, end = stream(self, deltas, calls)
        events = [*body, *(end if self.ending == "done" else ())]
        return [f"{json.dumps(event)}\n".encode() for event in events] if stream is _ollama else sse(*events)


def _chat_completions(reply: Reply, deltas: list[str], calls: _Calls) -> _Events:
    body = [chunk({"role": "assistant", "content": ""})]
    if reply.reasoning is not None:
        body.append(chunk({"reasoning_content": reply.reasoning}))
    body += (chunk({"content": text}) for text in deltas)
    for index, (call_id, name, arguments) in enumerate(calls):
        call: Json = {"index": index, "id": call_id, "function": {"name": name}}
        if reply.signature and not index:
            call["extra_content"] = {"google": {"thought_signature": reply.signature}}
        body.append(chunk({"tool_calls": [call]}))
        body.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]}))
    usage: Json = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    if reply.cached_tokens:
        usage["prompt_tokens_details"] = {"cached_tokens": reply.cached_tokens}
    return body, [chunk(finish=reply.stop_reason or ("tool_calls" if calls else "stop"), usage=usage), "[DONE]"]


def _messages(reply: Reply, deltas: list[str], calls: _Calls) -> _Events:
    blocks: list[tuple[Json, list[Json]]] = [
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": text} for text in deltas])
    ]
    if reply.reasoning is not None:
        thinking: list[Json] = [
            {"type": "thinking_delta", "thinking": reply.reasoning},
            {"type": "signature_delta", "signature": reply.signature or ""},
        ]
        blocks.insert(0, ({"type": "thinking", "thinking": ""}, thinking))
    for call_id, name, arguments in calls:
        block: Json = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        blocks.append((block, [{"type": "input_json_delta", "partial_json": arguments}]))
    usage: Json = {
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
    }
    body: list[Json] = [{"type": "message_start", "message": {"usage": usage}}]
    for index, (block, pieces) in enumerate(blocks):
        body.append({"type": "content_block_start", "index": index, "content_block": block})
        body += ({"type": "content_block_delta", "index": index, "delta": piece} for piece in pieces)
    stop = {"stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn")}
    end = {"type": "message_delta", "delta": stop, "usage": {"output_tokens": reply.output_tokens}}
    return body, [end, {"type": "message_stop"}]


_STREAMED = ("summary", "encrypted_content", "content", "arguments")


def _responses(reply: Reply, deltas: list[str], calls: _Calls) -> _Events:
    items: list[tuple[Json, str, list[str]]] = []
    if reply.reasoning is not None:
        summary = [{"type": "summary_text", "text": reply.reasoning}] if reply.reasoning else []
        item: Json = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": reply.signature}
        items.append((item, "reasoning_summary_text", [reply.reasoning]))
    if any(deltas):
        content = [{"type": "output_text", "text": "".join(deltas), "annotations": []}]
        phase = "commentary" if calls else "final_answer"
        item = {"type": "message", "id": "msg_1", "role": "assistant", "phase": phase, "content": content}
        items.append((item, "output_text", deltas))
    for call_id, name, arguments in calls:
        item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name}
        items.append(({**item, "arguments": arguments}, "function_call_arguments", [arguments]))
    body: list[Json] = [{"type": "response.created", "response": {"status": "in_progress", "error": None}}]
    for index, (item, kind, pieces) in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        begun = {key: type(value)() if key in _STREAMED else value for key, value in item.items()}
        body.append({"type": "response.output_item.added", **place, "item": begun})
        body += ({"type": f"response.{kind}.delta", **place, "delta": piece} for piece in pieces)
        body.append({"type": "response.output_item.done", **place, "item": item})
    usage: Json = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    usage |= {"total_tokens": sum(usage.values()), "input_tokens_details": {"cached_tokens": reply.cached_tokens}}
    response: Json = {"id": "resp_1", "usage": usage}
    if reply.stop_reason:
        response["incomplete_details"] = {"reason": reply.stop_reason}
    return body, [{"type": "response.incomplete" if reply.stop_reason else "response.completed", "response": response}]


def _ollama(reply: Reply, deltas: list[str], calls: _Calls) -> _Events:
    messages: list[Json] = [{"thinking": reply.reasoning}] if reply.reasoning else []
    messages += ({"content": text} for text in deltas)
    for call_id, name, arguments in calls:
        messages.append(
            {"tool_calls": [{"id": call_id, "function": {"name": name, "arguments": json.loads(arguments)}}]}
        )
    body: list[Json] = [
        {"message": {"role": "assistant", "content": "", **message}, "done": False} for message in messages
    ]
    counts = {"prompt_eval_count": reply.input_tokens, "eval_count": reply.output_tokens}
    return body, [{"done": True, "done_reason": reply.stop_reason or "stop", **counts}]


# By the last part of the path.
_STREAMS = {"messages": _messages, "responses": _responses, "chat": _ollama}
