"""Pillion's block in somebody's file. Every character outside it stays as it is."""

import hashlib
import re
from dataclasses import dataclass

from pillion.core.text import lines_with_ends, with_lf

_BEGIN = "<!-- pillion:begin {} Kept current by Pillion. To change it, run: pillion rules edit -->"
_END = "<!-- pillion:end -->"
_MARKER = re.compile(
    r"(?:^|(?<=\A\ufeff))[ \t]*+<!-- pillion:(?:begin(?: ([0-9a-f]{8}))?|(end))\b[^\n]*\n?", re.MULTILINE
)


@dataclass(frozen=True)
class Block:
    start: int
    end: int
    body: str
    # The first marker holds a digest of the body, so an edit shows on any machine that the file reaches.
    is_edited: bool


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode(errors="surrogatepass")).hexdigest()[:8]


def as_body(text: str) -> str:
    """A marker in the rules themselves would end the block early."""
    text = _MARKER.sub("", text).strip("\n")
    return f"{text}\n" if text.strip() else ""


def find_blocks(text: str) -> tuple[list[Block], bool]:
    """The blocks, and whether every marker belongs to one."""
    markers = list(_MARKER.finditer(text)) if "<!-- pillion:" in text else []
    blocks, used = [], 0
    for marker, following in zip(markers, [*markers[1:], None], strict=False):
        if marker[2]:
            continue
        inside = text[marker.end() : following.start() if following else None]
        if following and following[2]:
            body = with_lf(inside)
            blocks.append(Block(marker.start(), following.end(), body, _digest(body) != marker[1]))
            used += 2
        elif length := _length_by_digest(inside, marker[1]):
            blocks.append(Block(marker.start(), marker.end() + length, with_lf(inside[:length]), is_edited=False))
            used += 1
    return blocks, used == len(markers)


def _length_by_digest(text: str, digest: str | None) -> int:
    """Where a body ends whose last marker was deleted, or 0."""
    running, length = hashlib.sha256(), 0
    for line in lines_with_ends(text):
        running.update(with_lf(line).encode(errors="surrogatepass"))
        length += len(line)
        if running.hexdigest()[:8] == digest:
            return length
    return 0


def own_text(text: str) -> str:
    """The text as it was before it got a block."""
    return _without(text, find_blocks(text)[0])


def _without(text: str, blocks: list[Block]) -> str:
    kept, at = [], 0
    for block in blocks:
        before = text[at : block.start]
        # `with_block` puts one line end before a block. It stays where it parts two lines of the person's.
        trimmed = before.removesuffix(_line_end(text, block.start))
        kept.append(trimmed if block.end == len(text) or trimmed.endswith("\n") else before)
        at = block.end
    return "".join([*kept, text[at:]])


def _line_end(text: str, start: int) -> str:
    end = text.find("\n", start)
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"


def with_block(text: str, body: str) -> str:
    """The text with one block that holds `body`, where its block stood or else at its end. No body means no block."""
    blocks = find_blocks(text)[0]
    if not body:
        return _without(text, blocks)
    line_end = _line_end(text, blocks[0].start if blocks else 0)
    written = f"{_BEGIN.format(_digest(body))}\n{body}{_END}\n".replace("\n", line_end)
    if not blocks:
        return f"{text}{line_end}{written}" if text else written
    text = _without(text, blocks[1:])
    return f"{text[: blocks[0].start]}{written}{text[blocks[0].end :]}"
