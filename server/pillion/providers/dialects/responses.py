"""OpenAI's Responses API."""

from dataclasses import dataclass, field

from pydantic_core import to_json

from pillion.providers.dialects.base import CallDraft, Dialect, joined, reported_cost
from pillion.providers.dialects.responses_request import PARAGRAPH, REASONING_KEYS, encode_request
from pillion.providers.failures import is_failure, reported_failure
from pillion_protocol.base import Json
from pillion_protocol.dialog import DialogEvent, Usage


@dataclass
class _Item:
    fields: Json
    # Its pieces are the item's text, reasoning or arguments.
    draft: CallDraft = field(default_factory=CallDraft)
    is_done: bool = False

    def in_outline(self) -> Json | None:
        fields = self.fields
        match fields["type"]:
            case "message":
                return {"type": "text", "length": len(joined(self.draft.pieces)), "phase": fields.get("phase")}
            case "function_call":
                return {"type": "call", "id": self.draft.id}
            # With its id alone, the server would look for it among what it has not stored.
            case "reasoning" if self.is_done and (fields.get("encrypted_content") or fields.get("content")):
                return {"summary": [], **{key: fields[key] for key in REASONING_KEYS if fields.get(key)}}
        return None


class ResponsesDialect(Dialect):
    endpoint = "/responses"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._items: list[_Item] = []
        self._has_text = self._has_reasoning = self._refused = False

    def encode(self) -> Json:
        return encode_request(self)

    def _decode(self, event: Json) -> list[DialogEvent]:
        match kind := (event.get("type") or "").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._refused |= kind == "refusal.delta"
                return self._write(self._item(event, "message"), event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._has_reasoning = True
                return self.delta("reasoning", event["delta"]) if event["delta"] else []
            case "reasoning_summary_part.added" if self._has_reasoning:
                return self.delta("reasoning", PARAGRAPH)
            case "function_call_arguments.delta":
                self._item(event, "function_call").draft.pieces.append(event["delta"])
            case "output_item.added" | "output_item.done":
                return self._take_item(event, event["item"], is_done=kind.endswith("done"))
            case "completed" | "incomplete" | "done":
                return self._end(event.get("response") or {}, is_whole=kind != "incomplete")
            case "failed" | "cancelled":
                raise reported_failure(self.provider, to_json((event.get("response") or {}).get("error") or kind))
            case "keepalive" | "ping" | "in_progress" | "queued":
                self.keep_alives += 1
            case "error" | "" if is_failure(event):
                raise reported_failure(self.provider, to_json(event))
        return []

    def _item(self, event: Json, kind: str) -> _Item:
        """Some servers give no index, and some change an item's id from event to event."""
        index, item_id = event.get("output_index"), event.get("item_id") or event.get("item", {}).get("id")
        if event.get("type") != "response.output_item.added":
            key, value = ("id", item_id) if index is None else ("output_index", index)
            for item in reversed(self._items):
                if (
                    item.fields["type"] == kind
                    and (value is None or item.fields.get(key) in (None, value))
                    and not item.is_done
                ):
                    return item
        self._items.append(item := _Item({"type": kind, "id": item_id, "output_index": index}))
        if kind == "function_call":
            self.calls.append(item.draft)
        return item

    def _write(self, item: _Item, text: str) -> list[DialogEvent]:
        if not text:
            return []
        if self._has_text and not item.draft.pieces:
            text = PARAGRAPH + text
        self._has_text = True
        item.draft.pieces.append(text)
        return self.delta("text", text)

    def _take_item(self, event: Json, fields: Json, *, is_done: bool) -> list[DialogEvent]:
        item = self._item(event, fields["type"])
        item.fields, item.is_done, draft = item.fields | fields, is_done, item.draft
        if fields["type"] == "function_call":
            draft.id, draft.name = fields.get("call_id") or draft.id, fields.get("name") or draft.name
            if is_done and (arguments := fields.get("arguments")):
                draft.pieces = [arguments if isinstance(arguments, str) else to_json(arguments).decode()]
        elif fields["type"] == "message" and is_done and not draft.pieces:
            return self._write(item, "".join(part.get("text") or "" for part in fields.get("content") or ()))
        return []

    def _end(self, response: Json, *, is_whole: bool) -> list[DialogEvent]:
        if response.get("error"):
            raise reported_failure(self.provider, to_json(response["error"]))
        events: list[DialogEvent] = []
        for index, fields in enumerate(() if self._items else response.get("output") or ()):
            events += self._take_item({"output_index": index}, fields, is_done=True)
        if usage := response.get("usage"):
            details = usage.get("input_tokens_details") or {}
            self.cache_written = details.get("cache_write_tokens") or 0
            self.usage = Usage(
                input_tokens=usage.get("input_tokens") or 0,
                output_tokens=usage.get("output_tokens") or 0,
                cached_tokens=details.get("cached_tokens") or None,
                cost=reported_cost(usage),
            )
        reason = (response.get("incomplete_details") or {}).get("reason")
        is_refusal = self._refused or reason == "content_filter"
        self.stop_reason = "refusal" if is_refusal else "end" if is_whole and not reason else "length"
        self.closed = True
        return events

    def _replay(self) -> Json | None:
        outline = [entry for item in self._items if (entry := item.in_outline())]
        has_more = any(entry["type"] == "reasoning" or entry.get("phase") for entry in outline)
        return {"outline": outline} if has_more else None
