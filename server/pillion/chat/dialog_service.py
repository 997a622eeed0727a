"""Runs a turn: builds each DialogRequest, streams the reply, runs its tool calls, and stores all of it."""

import asyncio
import contextlib
import json
import logging
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field, replace

from pillion.chat.compaction import choose_cut, summarise
from pillion.chat.messages import StoredMessage, history
from pillion.chat.prompt import Prompt
from pillion.chat.relay import EventRelay
from pillion.chat.store import Branch, ConversationStore
from pillion.core.errors import ContextOverflow, ProviderError, TooLarge
from pillion.core.language import tr
from pillion.core.turn import Turn
from pillion.providers.config import Provider
from pillion.providers.injection import audit_fields, inject
from pillion.providers.sse_handler import SseHandler
from pillion.tools.registry import ToolRegistry
from pillion_protocol.chat import MessageStatus, SendMessageResult
from pillion_protocol.dialog import (
    Delta,
    DialogEvent,
    DialogMessage,
    DialogRequest,
    DoneEvent,
    StopReason,
    ToolCall,
    ToolCallEvent,
    Usage,
    WarningEvent,
)
from pillion_protocol.tools import ToolResult

SILENCE_NOTICE_SECONDS = 20
_OVERFLOW_TRIES = 4
# The rest of the context is left for the reply.
_REQUEST_SHARE = 0.85
_INTERRUPTED = "The turn was stopped before this call returned. It may or may not have run."

audit_log = logging.getLogger("pillion.audit")


@dataclass
class Exchange:
    """One turn in progress."""

    turn: Turn
    provider: Provider
    branch: Branch
    relay: EventRelay
    # Called before every round, since a tool may have brought in a rule or a skill.
    assemble: Callable[[], Awaitable[Prompt]]
    text: list[str] = field(default_factory=list)
    usage: Usage | None = None


@dataclass
class _Round:
    prompt: Prompt
    request: DialogRequest
    # As UTF-8, since thousands of small strings would take ten times the memory.
    text: bytearray = field(default_factory=bytearray)
    reasoning: bytearray = field(default_factory=bytearray)
    calls: list[ToolCall] = field(default_factory=list)
    done: DoneEvent | None = None


class DialogService:
    def __init__(self, store: ConversationStore, sse_handler: SseHandler, tools: ToolRegistry) -> None:
        self._store = store
        self._sse_handler = sse_handler
        self._tools = tools

    async def send_message(self, exchange: Exchange, message: StoredMessage) -> SendMessageResult:
        prompt = await exchange.assemble()
        message.memory = exchange.turn.memory.model_copy(deep=True)
        # The reply's durable write covers this one too, so the request need not wait for the disk.
        self._store.append(exchange.branch, [message], durable=False)
        try:
            prompt, reply, stop_reason = await self._run_rounds(exchange, prompt)
        except ProviderError as error:
            self._withhold_refused_images(exchange, message, error)
            error.data |= {"partialText": "".join(exchange.text), "conversationId": exchange.turn.conversation_id}
            raise
        finally:
            exchange.relay.flush()
        return SendMessageResult(
            conversation_id=exchange.turn.conversation_id,
            text="".join(exchange.text),
            stop_reason=stop_reason,
            usage=exchange.usage,
            receipt=prompt.receipt,
            layers=reply.layers or [],
            user_message_id=message.id,
            message_id=reply.id,
        )

    def _withhold_refused_images(self, exchange: Exchange, message: StoredMessage, error: ProviderError) -> None:
        """Servers refuse images with many statuses, 500 among them, so their words count too."""
        refused = error.data.get("status") in (400, 415, 422) or re.search("(?i)image|vision|modal|图", str(error))
        if message.images and exchange.branch.last is message and refused:
            withheld = StoredMessage.model_validate({**vars(message), "images_withheld": True})
            self._store.rewrite(exchange.branch, withheld)

    async def _run_rounds(self, exchange: Exchange, prompt: Prompt) -> tuple[Prompt, StoredMessage, StopReason]:
        rounds_left = self._tools.max_rounds()
        while True:
            current = await self._fit_and_stream(exchange, prompt)
            reply, *results = self._keep(exchange, current, "complete")
            if not current.calls:
                return current.prompt, reply, current.done.stop_reason if current.done else "end"
            await self._run_calls(exchange, current.calls, results)
            if not (rounds_left := rounds_left - 1):
                return current.prompt, reply, "toolLimit"
            prompt = await exchange.assemble()

    async def _fit_and_stream(self, exchange: Exchange, prompt: Prompt) -> _Round:
        turn, branch = exchange.turn, exchange.branch
        tries_left = _OVERFLOW_TRIES
        if (window := turn.model.context_tokens) and prompt.tokens + branch.tokens > window * _REQUEST_SHARE:
            await self._compact(exchange, prompt, window)
        while True:
            current = _Round(prompt, prompt.request(history(branch.summary, branch.messages)))
            try:
                await self._stream(exchange, current)
                return current
            except ContextOverflow as overflow:
                if current.text or current.reasoning:
                    raise
                refused = prompt.tokens + branch.tokens
                # The provider counts tokens better than the estimate does, so the request must shrink in any case.
                window = min(overflow.data.get("contextTokens") or refused, refused * 3 // 4)
                turn.model = replace(turn.model, context_tokens=window)
                prompt = await exchange.assemble()
                compacted = (tries_left := tries_left - 1) and await self._compact(exchange, prompt, window)
                if not tries_left or not (compacted or prompt.tokens < current.prompt.tokens):
                    raise TooLarge(
                        tr(
                            "The message, its files and the rules do not fit the model's context. {overflow}",
                            overflow=overflow,
                        )
                    ) from None

    async def _compact(self, exchange: Exchange, prompt: Prompt, window: int) -> bool:
        branch, relay = exchange.branch, exchange.relay
        if not (count := choose_cut(branch.messages, (window - prompt.tokens) // 3)):
            return False
        relay.warn(
            "compacted",
            tr(
                "The conversation has outgrown the model's context, so {count} earlier messages are being "
                "summarised. They stay in the history, and your rules still apply.",
                count=count,
            ),
        )

        def ask(text: str) -> AsyncGenerator[DialogEvent]:
            request = DialogRequest(messages=[DialogMessage(role="user", content=text)])
            return self._sse_handler.stream(exchange.provider, request, inject(request, prompt.policy))

        summary = await summarise(branch, count, window, ask)
        self._store.rewrite(branch, branch.messages[count - 1].model_copy(update={"summary": summary}))
        return True

    async def _stream(self, exchange: Exchange, current: _Round) -> None:
        """Whatever was streamed before a failure or a cancel is kept."""
        relay, provider = exchange.relay, exchange.provider
        waiting = tr("Still waiting for {name}.", name=provider.name)
        notice = asyncio.get_running_loop().call_later(SILENCE_NOTICE_SECONDS, relay.warn, "waiting", waiting)
        events = self._sse_handler.stream(provider, current.request, current.prompt.injection.system)
        try:
            async with contextlib.aclosing(events):
                async for event in events:
                    notice.cancel()
                    if isinstance(event, Delta):
                        (current.text if event.type == "text" else current.reasoning).extend(event.text.encode())
                        if relay.delta(event):
                            await relay.drain()
                    elif isinstance(event, ToolCallEvent):
                        current.calls.append(ToolCall.model_validate(vars(event)))
                    elif isinstance(event, WarningEvent):
                        relay.warn(event.kind, event.message)
                    else:
                        current.done = event
        except (ProviderError, asyncio.CancelledError) as error:
            current.calls.clear()
            if current.text or current.reasoning:
                self._keep(exchange, current, "failed" if isinstance(error, ProviderError) else "cancelled")
            raise
        finally:
            notice.cancel()
            _account_for_rules(exchange, current)

    def _keep(self, exchange: Exchange, current: _Round, status: MessageStatus) -> list[StoredMessage]:
        """Store the reply with a stand-in result for each call, so that no crash leaves a call without one."""
        done, memory = current.done or DoneEvent(), exchange.turn.memory.model_copy(deep=True)
        reply = StoredMessage(
            role="assistant",
            text=current.text.decode(),
            status=status,
            reasoning=current.reasoning.decode() or None,
            tool_calls=current.calls or None,
            replay=done.replay,
            model=exchange.provider.model_id,
            usage=done.usage,
            layers=current.prompt.layers(current.request.messages),
            memory=memory,
        )
        results = [
            StoredMessage(role="tool", text=_INTERRUPTED, tool_call_id=call.id, is_error=True, memory=memory)
            for call in current.calls
        ]
        exchange.text.append(reply.text)
        exchange.usage = _add_usage(exchange.usage, done.usage)
        exchange.relay.flush()
        self._store.append(exchange.branch, [reply, *results], current.prompt.receipt)
        return [reply, *results]

    async def _run_calls(self, exchange: Exchange, calls: list[ToolCall], stand_ins: list[StoredMessage]) -> None:
        for call in calls:
            exchange.relay.tool_call(call)

        def keep(place: int, result: ToolResult) -> None:
            changes = {"text": result.text, "is_error": result.is_error, "memory": exchange.turn.memory.to_wire()}
            message = StoredMessage.model_validate({**vars(stand_ins[place]), **changes})
            self._store.rewrite(exchange.branch, message)
            exchange.relay.tool_result(calls[place], result)

        await self._tools.run_round(calls, exchange.turn, keep)


def _account_for_rules(exchange: Exchange, current: _Round) -> None:
    """Correct the receipt if the rules did not reach the model, and write the audit line."""
    injection = current.prompt.injection
    refused_by_backend = bool(injection.rules and current.done and current.done.rules_injected is False)
    if injection.failed or refused_by_backend:
        for entry in current.prompt.receipt:
            if entry.applied:
                entry.applied, entry.reason = False, "notInjected"
        message = tr("Your rules could not be applied to this reply.")
        exchange.relay.warn("rulesNotInjected", message)
    audit_log.info(json.dumps(audit_fields(None if refused_by_backend else injection.rules)))


def _add_usage(total: Usage | None, more: Usage | None) -> Usage | None:
    if total is None or more is None:
        return total or more
    return Usage(
        input_tokens=total.input_tokens + more.input_tokens,
        output_tokens=total.output_tokens + more.output_tokens,
        cached_tokens=(total.cached_tokens or 0) + (more.cached_tokens or 0) or None,
    )
