"""JSON as people write it in config files: with comments and trailing commas."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pillion.core.files import unreadable
from pillion.core.language import tr
from pillion_protocol.base import Json

# The lenient parser is slow, and a workspace's file is read before it is trusted.
MAX_LENIENT_LENGTH = 128_000


def parse_object(text: str, path: Path) -> tuple[Json, bool]:
    """The file's object, and whether it was plain JSON, which can be written back without loss. Raises Unreadable."""

    def without_repeats(pairs: Iterable[tuple[str, Any]]) -> Json:
        members: Json = {}
        for key, value in pairs:
            if key in members and members[key] != value:
                raise unreadable(path, tr("the key {key} is there twice", key=key[:80]))
            members[key] = value
        return members

    try:
        try:
            document, plain = json.loads(text if text.strip() else "{}", object_pairs_hook=without_repeats), True
        except ValueError:
            if len(text) > MAX_LENIENT_LENGTH:
                raise
            import json5

            document, plain = json5.loads(text, object_pairs_hook=without_repeats), False
        json.dumps(document, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")[:200]
        raise unreadable(path, tr("it is not valid JSON ({cause})", cause=cause)) from None
    if not isinstance(document, dict):
        raise unreadable(path, tr("it must hold one JSON object"))
    return document, plain
