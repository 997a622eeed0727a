"""What a server returns, as text for the model."""

import json

from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult


def block_text(block: Json) -> str:
    inner = block.get("resource", block)
    if "text" in inner:
        return str(inner["text"]) if inner is block else f"{inner.get('uri')}:\n{inner['text']}"
    if block["type"] == "resource_link":
        about = f": {block['description']}" if block.get("description") else ""
        return f"[Link to {block.get('name')} at {block.get('uri')}{about}]"
    size = len(inner.get("data") or inner.get("blob") or "") * 3 // 4
    return f"[{inner.get('mimeType') or 'Binary'} {block['type']} of about {size} bytes, which cannot be shown here]"


def tool_result(result: Json) -> ToolResult:
    blocks, structured = result.get("content", []), result.get("structuredContent")
    texts = list(map(block_text, blocks))
    if structured is not None and not any(block["type"] == "text" for block in blocks):
        texts.append(json.dumps(structured, ensure_ascii=False))
    return ToolResult(is_error=bool(result.get("isError")), text="\n".join(texts), data=structured)
