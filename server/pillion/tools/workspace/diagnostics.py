"""Tells the model of the errors and warnings that its change has brought up in the editor."""

import asyncio
import contextlib
from collections import Counter
from pathlib import Path

from pillion.core.client import Client
from pillion.core.errors import InvalidInput
from pillion.core.footprint import NOTHING, Footprint
from pillion.core.guard import redact
from pillion.core.text import one_line
from pillion.core.workspace import path_of
from pillion.tools.workspace.paths import Paths
from pillion_protocol.files import Diagnostic

_MOST_SHOWN = 10
_MOST_JUDGED = 200
_MESSAGE_LENGTH = 300


def _identity(diagnostic: Diagnostic) -> tuple[str, ...]:
    """Without the line, which an edit above it moves."""
    return diagnostic.uri, diagnostic.severity, diagnostic.message


async def new_diagnostics(
    client: Client, paths: Paths, changed: Path, before: list[Diagnostic] | None
) -> tuple[str, Footprint]:
    if before is None or not (after := await client.diagnostics(changed, after_change=True)):
        return "", NOTHING
    return await asyncio.to_thread(_described, paths, before, after)


def _described(paths: Paths, before: list[Diagnostic], after: list[Diagnostic]) -> tuple[str, Footprint]:
    known, fresh = Counter(map(_identity, before)), []
    for each in sorted(after, key=lambda each: each.severity != "error"):
        known[_identity(each)] -= 1
        if known[_identity(each)] < 0:
            fresh.append(each)
    lines, roots = [], []
    for each in fresh[:_MOST_JUDGED]:
        # A message may quote its file.
        with contextlib.suppress(InvalidInput):
            if path_of(each.uri) and not (place := paths.locate(each.uri)).is_secret:
                message = one_line(redact(each.message), _MESSAGE_LENGTH)
                lines.append(f"{place.label}:{each.line + 1}: {each.severity}: {message}")
                roots.append(place.root)
    if not lines:
        return "", NOTHING
    more = ["[There are more.]"] * (len(lines) > _MOST_SHOWN)
    return "\n".join(["\nThe editor now reports:", *lines[:_MOST_SHOWN], *more]), Footprint.of_roots(roots)
