"""Summarising the older part of a conversation that has outgrown the model's context."""

import contextlib
from collections.abc import AsyncGenerator, Callable, Iterator

from pillion.chat.messages import StoredMessage
from pillion.chat.store import Branch
from pillion.core.errors import ContextOverflow
from pillion.core.text import estimate_tokens, fenced
from pillion.providers.injection import built_in_prompt
from pillion_protocol.dialog import Delta, DialogEvent

Ask = Callable[[str], AsyncGenerator[DialogEvent]]
_SMALLEST_PIECE_BYTES = 500
_MAX_SUMMARY_TOKENS = 2000
_REFUSED_START = 2000


def choose_cut(messages: list[StoredMessage], keep_tokens: int) -> int:
    """How many messages to summarise so that the rest fit. A call is never parted from its results."""
    starts, tokens = [], 0
    for place in reversed(range(1, len(messages))):
        tokens += messages[place].tokens
        if tokens > keep_tokens:
            break
        if messages[place].role != "tool":
            starts.append(place)
    if turn_starts := [place for place in starts if messages[place].role == "user"]:
        return turn_starts[-1]
    if starts:
        return starts[-1]
    # What the user has just said is never replaced. A tool's long result may be.
    return len(messages) - 1 if messages and messages[-1].role == "user" else len(messages)


def _transcripts(messages: list[StoredMessage], count: int, window: int) -> Iterator[str]:
    """A message that was refused for its size would cost a request for each of its pieces, so its start must do."""
    for place, message in enumerate(messages[:count], 1):
        unanswered = message.role == "user" and place < len(messages) and messages[place].role == "user"
        yield message.transcript[:_REFUSED_START] if unanswered and message.tokens > window else message.transcript


async def summarise(branch: Branch, count: int, window: int, ask: Ask) -> str:
    """Folds the first `count` messages into the running summary, a piece at a time, since they may not fit at once."""
    rest = memoryview("\n\n".join(_transcripts(branch.messages, count, window)).encode())
    summary = branch.summary or ""
    piece_bytes = max(window * 3 // 2, _SMALLEST_PIECE_BYTES)
    while rest:
        end = piece_bytes
        while end < len(rest) and rest[end] & 0xC0 == 0x80:
            end += 1
        piece = str(rest[:end], "utf-8")
        text = f"Summary so far: {summary}\n\n{piece}" if summary else piece
        try:
            limit = min(piece_bytes // 9, _MAX_SUMMARY_TOKENS)
            summary = await _answer(ask(f"{fenced(text)}\n\n{built_in_prompt('summary')}"), limit) or summary
            rest = rest[end:]
        except ContextOverflow:
            if piece_bytes <= _SMALLEST_PIECE_BYTES:
                raise
            piece_bytes = max(min(piece_bytes, len(rest)) // 2, _SMALLEST_PIECE_BYTES)
            summary = summary.encode()[:piece_bytes].decode(errors="ignore")
    return summary or "(The model gave no summary.)"


async def _answer(events: AsyncGenerator[DialogEvent], max_tokens: int) -> str:
    pieces, tokens = [], 0.0
    async with contextlib.aclosing(events):
        async for event in events:
            if isinstance(event, Delta) and event.type == "text":
                pieces.append(event.text)
                if (tokens := tokens + max(estimate_tokens(event.text), 0.5)) > max_tokens:
                    break
    return "".join(pieces).strip()
