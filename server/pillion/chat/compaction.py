"""Summarising the older part of a conversation that has outgrown the model's context."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable

from pillion.chat.branch import Branch
from pillion.chat.messages import StoredMessage
from pillion.core.errors import ContextOverflow, ProviderError
from pillion.core.language import tr
from pillion.core.text import estimate_tokens, fenced
from pillion.providers.injection import built_in_prompt
from pillion_protocol.dialog import Delta, DialogEvent, DoneEvent, Usage

Ask = Callable[[str], AsyncGenerator[DialogEvent]]
_SMALLEST_PIECE_BYTES = 500
_MAX_SUMMARY_TOKENS = 4000
_TRIES_FOR_TEXT = 2
_FEWEST_WORDS = 50
_OPEN_REQUEST = "\n\nThe user's request, which you are working on, word for word:\n"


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


class Summariser:
    def __init__(self, ask: Ask, window: int) -> None:
        self._ask = ask
        self._window = window
        self.usage: Usage | None = None

    async def summarised(self, branch: Branch, count: int) -> StoredMessage:
        """The last of the first `count` messages, with a summary that stands for them all. Raises ProviderError."""
        covered, (earlier, _, open_request) = branch.messages[:count], (branch.summary or "").partition(_OPEN_REQUEST)
        transcripts = [
            *filter(None, [open_request and f"user: {open_request}"]),
            *(each.transcript for each in covered),
        ]
        summary = await self._fold(earlier, "\n\n".join(transcripts))
        if _is_in_mid_turn(branch.messages, count) and (request := _latest_request(covered, open_request)):
            summary += _OPEN_REQUEST + request
        context = list(branch.latest_context(count).values()) or None
        return covered[-1].changed(summary=summary, summary_context=context, memory=branch.footprint)

    async def _fold(self, summary: str, transcript: str) -> str:
        """Adds the transcript to the running summary a piece at a time, since it may not fit at once."""
        rest, piece_bytes = memoryview(transcript.encode()), max(self._window * 3 // 2, _SMALLEST_PIECE_BYTES)
        instruction = await asyncio.to_thread(built_in_prompt, "summary")
        while rest:
            end = piece_bytes
            while end < len(rest) and rest[end] & 0xC0 == 0x80:
                end += 1
            piece = str(rest[:end], "utf-8")
            text = f"Summary so far: {summary}\n\n{piece}" if summary else piece
            try:
                limit = min(piece_bytes // 9, _MAX_SUMMARY_TOKENS)
                summary = await self._answer(f"{fenced(text)}\n\n{instruction}", limit)
                rest = rest[end:]
            except ContextOverflow:
                if piece_bytes <= _SMALLEST_PIECE_BYTES:
                    raise
                piece_bytes = max(min(piece_bytes, len(rest)) // 2, _SMALLEST_PIECE_BYTES)
                # The summary so far may be what does not fit, so it is folded in again, not cut.
                if len(summary.encode()) > piece_bytes:
                    summary, rest = "", memoryview(f"{summary}\n\n".encode() + rest)
        return summary

    async def _answer(self, prompt: str, max_tokens: int) -> str:
        """A summary that is cut off lacks the newest part, so a shorter one is asked for."""
        limit = ""
        for tries_left in reversed(range(_TRIES_FOR_TEXT)):
            pieces, tokens, stop_reason = [], 0.0, None
            async with contextlib.aclosing(self._ask(prompt + limit)) as events:
                async for event in events:
                    if isinstance(event, DoneEvent):
                        self.usage, stop_reason = Usage.total([self.usage, event.usage]), event.stop_reason
                    elif isinstance(event, Delta) and event.type == "text":
                        pieces.append(event.text)
                        if (tokens := tokens + max(estimate_tokens(event.text), 0.5)) > max_tokens:
                            break
            # A model that rambles on whatever it is told must not end the conversation.
            if stop_reason == "length" or (tokens > max_tokens and tries_left):
                limit = f" Use at most {max(int(tokens) // 3, _FEWEST_WORDS)} words."
            elif (text := "".join(pieces).strip()) and stop_reason != "refusal":
                return text
        raise ProviderError(tr("The model gave no summary, so the conversation is as it was. Try again."))


def _is_in_mid_turn(messages: list[StoredMessage], count: int) -> bool:
    """Whether the cut falls after the message that began the turn, and before that turn's end."""
    following = messages[count] if count < len(messages) else None
    return (following.role != "user" or bool(following.steering)) if following else messages[-1].role != "assistant"


def _latest_request(covered: list[StoredMessage], earlier: str) -> str:
    """The message that began the turn, with what the user has added since. `earlier` is an older summary's."""
    texts: list[str] = []
    for message in reversed(covered):
        if message.role == "user":
            texts.insert(0, message.expansion or message.text)
            if not message.steering:
                return "\n\n".join(texts)
    return "\n\n".join(filter(None, [earlier, *texts]))
