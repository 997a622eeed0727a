"""What a server returns, as text and images for the model."""

import base64
import contextlib
import json
import re
from collections.abc import Sequence

from pillion.core.tool import Outcome
from pillion_protocol.base import Json
from pillion_protocol.dialog import ImagePart

# Providers refuse a request with a larger image, and every later request would carry it too.
MAX_IMAGES, MAX_IMAGE_BYTES = 8, 3_750_000
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def _payload(block: Json) -> str:
    inner = block.get("resource", block)
    return str(inner.get("data") or inner.get("blob") or "")


def _label(block: Json) -> str:
    kind = block.get("resource", block).get("mimeType") or "Binary"
    return f"{kind} {block['type']} of about {len(_payload(block)) * 3 // 4} bytes"


def block_text(block: Json) -> str:
    inner = block.get("resource", block)
    if "text" in inner:
        return str(inner["text"]) if inner is block else f"{inner.get('uri')}:\n{inner['text']}"
    if block["type"] == "resource_link":
        about = f": {block['description']}" if block.get("description") else ""
        return f"[Link to {block.get('name')} at {block.get('uri')}{about}]"
    return f"[{_label(block)}, which cannot be shown here]"


def _image(block: Json) -> ImagePart | None:
    """By its bytes, since a provider refuses an image whose stated type is wrong."""
    with contextlib.suppress(ValueError):
        data = base64.b64decode(_payload(block))
        for kind, signature in _SIGNATURES.items():
            if len(data) <= MAX_IMAGE_BYTES and re.match(signature, data):
                return ImagePart.model_validate({"mimeType": kind, "data": base64.b64encode(data).decode()})
    return None


def shown(blocks: Sequence[Json]) -> tuple[list[str], list[ImagePart]]:
    """A text for each block, and the images that go with them."""
    texts: list[str] = []
    images: list[ImagePart] = []
    for block in blocks:
        if len(images) < MAX_IMAGES and (image := _image(block)):
            images.append(image)
            texts.append(f"[{_label(block)}]")
        else:
            texts.append(block_text(block))
    return texts, images


def _is_repeated(structured: object, texts: list[str]) -> bool:
    """Most servers give the same as text, whole or item by item, and wrap a plain value as `result`."""
    readings: list[object] = []
    for text in texts:
        try:
            readings.append(json.loads(text))
        except (ValueError, RecursionError):
            readings.append(text)
    same = [*readings, *texts, readings, texts]
    return any(structured in (each, {"result": each}) for each in same if each != [])


def tool_outcome(result: Json) -> Outcome:
    (texts, images), structured = shown(result.get("content", [])), result.get("structuredContent")
    if structured is not None and not _is_repeated(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    return Outcome("\n".join(texts), structured, bool(result.get("isError")), images)
