"""Runs one turn: prepares each request, streams the reply, runs its tool calls, and stores all of it."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from dataclasses import dataclass
from functools import partial

from pillion.changes.recorder import Recorder
from pillion.changes.snapshots import Snapshots
from pillion.chat.branch import Branch
from pillion.chat.compaction import Summariser, choose_cut
from pillion.chat.messages import StoredMessage
from pillion.chat.relay import EventRelay
from pillion.chat.reply import Reply
from pillion.chat.request import PreparedRequest, prepare_request
from pillion.chat.running import Hold
from pillion.chat.stages import Stages
from pillion.chat.store import ConversationStore
from pillion.chat.tool_round import ToolRound
from pillion.core.errors import ContextOverflow, ImageRejected, PillionError, ProviderError, TooLarge, Unsupported
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.core.turn import DoneCall, Notice, TurnContext
from pillion.providers.config import Provider
from pillion.providers.injection import audit_fields, inject, load_policy
from pillion.providers.profiles import ReadyProvider
from pillion.providers.sse_handler import SseHandler
from pillion.records.provider import RecordTools
from pillion.tools.calls import ToolCalls
from pillion.tools.settings import ToolSettings
from pillion_protocol.chat import MessageStatus, SendMessageResult
from pillion_protocol.dialog import DialogEvent, DialogMessage, DialogRequest, StopReason, Usage
from pillion_protocol.events import TurnEnded, TurnStarted, TurnSteered, TurnUsage

# After refusals that teach something about the model.
_TRIES = 5
# For a summary that the user asks for, of a model whose window nobody has stated.
_ASSUMED_WINDOW = 100_000

audit_log = logging.getLogger("pillion.audit")


@dataclass(frozen=True)
class Opening:
    """What MessageHandler has read. The message is not stored yet."""

    context: TurnContext
    provider: Provider
    branch: Branch
    message: StoredMessage
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Services:
    stages: Stages
    store: ConversationStore
    snapshots: Snapshots
    sse_handler: SseHandler
    tool_calls: ToolCalls
    records: RecordTools


class TurnRunner:
    def __init__(self, services: Services, opening: Opening, hold: Hold) -> None:
        self._services = services
        self._store = services.store
        self._models = services.stages.models
        self._opening = opening
        self._context = context = opening.context
        self._branch = opening.branch
        self._hold = hold
        self._relay = EventRelay(context.client, context.conversation_id, context.turn_id)
        self._recorder = Recorder(services.snapshots, context, self._relay.warn)
        self._connected: ReadyProvider
        self._unstored: StoredMessage | None = opening.message
        self._done_calls = [DoneCall(each.call, each.result) for each in opening.message.earlier_calls or ()]
        self._texts: list[str] = []
        self._usage: Usage | None = None

    async def run(self) -> SendMessageResult:
        self._relay.send(TurnStarted, model=self._opening.provider.model_id, mode=self._context.mode)
        self._relay.warn_of(self._opening.notices)
        try:
            try:
                async with self._connection():
                    result = await self._run_rounds()
            finally:
                await self._recorder.settle()
        except asyncio.CancelledError:
            await self._end_early(None)
            raise
        except Exception as error:
            await self._end_early(str(error) if isinstance(error, PillionError) else type(error).__name__)
            if isinstance(error, PillionError) and self._unstored is None:
                error.data |= {"partialText": self._text, "conversationId": self._context.conversation_id}
            raise
        self._relay.send(TurnEnded, stop_reason=result.stop_reason)
        return result

    @contextlib.asynccontextmanager
    async def _connection(self) -> AsyncIterator[None]:
        provider, client = self._opening.provider, self._context.client
        async with self._models.connect(provider, client, self._relay.warn) as self._connected:
            if (self._branch.footprint | self._opening.message.memory).read_records:
                profile = await asyncio.to_thread(self._models.profile, provider)
                await self._services.records.before_sending(profile, client)
            yield

    @property
    def _text(self) -> str:
        return "\n\n".join(filter(None, self._texts))

    async def _end_early(self, failure: str | None) -> None:
        """Keeps why it failed, and what the user typed meanwhile."""
        try:
            with contextlib.suppress(PillionError):
                if self._unstored is None:
                    if failure:
                        await self._change_last(failure=failure)
                    await self._take_steering(is_last=True)
        finally:
            self._relay.send(TurnEnded, stop_reason="failed" if failure else "cancelled", message=failure)

    async def _change_last(self, **fields: object) -> None:
        assert self._branch.last
        await finish_in_thread(self._store.rewrite, self._branch, self._branch.last.changed(**fields))

    async def _take_steering(self, *, is_last: bool = False) -> None:
        texts, self._hold.steering = self._hold.steering, None if is_last else []
        if texts:
            message = StoredMessage(role="user", text="\n\n".join(texts), steering=True)
            await finish_in_thread(self._store.append, self._branch, [message])
            self._relay.send(TurnSteered, message_id=message.id, text=message.text)

    async def _run_rounds(self) -> SendMessageResult:
        rounds = 0
        stop_reason: StopReason | None = None
        while stop_reason is None:
            prepared, reply, message = await self._ask()
            rounds += 1
            if not reply.calls and not self._hold.steering:
                stop_reason = reply.done.stop_reason
            elif reply.calls and rounds >= prepared.snapshot.settings.table(ToolSettings, "tools").max_rounds:
                stop_reason = "toolLimit"
            await self._take_steering(is_last=stop_reason is not None)
        if not message.text.strip() and stop_reason == "end":
            self._relay.warn("emptyReply", tr("The model ended its turn without an answer."))
        return SendMessageResult(
            conversation_id=self._context.conversation_id,
            text=self._text,
            stop_reason=stop_reason,
            usage=self._usage,
            receipt=prepared.receipt,
            layers=prepared.layers,
            user_message_id=self._context.turn_id,
            message_id=message.id,
        )

    async def _ask(self) -> tuple[PreparedRequest, Reply, StoredMessage]:
        """One request, its reply and that reply's calls. A refusal that says what to change gets another try."""
        prepared = await self._prepare()
        if prepared.needs_summary and await self._summarise(prepared, prepared.snapshot.profile.context_tokens or 0):
            prepared = await self._prepare()
        for tries_left in reversed(range(_TRIES)):
            reply = Reply(prepared.snapshot.profile, self._relay)
            try:
                await self._stream(prepared, reply)
                break
            except (ContextOverflow, Unsupported, ImageRejected) as refusal:
                if reply.size:
                    raise
                prepared = await self._adapt(prepared, refusal, may_retry=tries_left > 0)
        return prepared, reply, await self._keep(prepared, reply, "complete")

    async def _prepare(self) -> PreparedRequest:
        await self._services.stages.tools.update()
        prepared = await finish_in_thread(self._prepare_and_store)
        self._relay.warn_of(prepared.notices)
        return prepared

    def _prepare_and_store(self) -> PreparedRequest:
        """The reply's durable write covers these too, so the request need not wait for the disk."""
        branch = self._branch.followed_by(self._unstored) if self._unstored else self._branch
        prepared = prepare_request(self._services.stages, self._context, self._opening.provider, branch)
        if self._unstored:
            self._store.append(self._branch, [prepared.last], durable=False)
            if self._unstored.undo_news:
                with self._services.snapshots.journal(self._context.conversation_id) as journal:
                    journal.mark_announced()
            self._unstored = None
        elif prepared.last is not branch.last:
            self._store.rewrite(branch, prepared.last, durable=False)
        return prepared

    async def _adapt(self, refused: PreparedRequest, refusal: ProviderError, *, may_retry: bool) -> PreparedRequest:
        if isinstance(refusal, ContextOverflow):
            return await self._shrink(refused, refusal, may_retry=may_retry)
        with_images = [message for message in self._branch.messages if message.images and not message.images_withheld]
        if isinstance(refusal, ImageRejected):
            # The model has taken the older ones, and every later turn would be refused for this one.
            withheld = [message.changed(images_withheld=True) for message in with_images[-1:]]
            await finish_in_thread(self._store.rewrite, self._branch, *withheld)
            raise refusal
        lacks_tools = refusal.data.get("ability") == "tools"
        if not may_retry or not (refused.layout.request.tools if lacks_tools else with_images):
            raise refusal
        provider = self._opening.provider
        await finish_in_thread(
            self._models.learn, provider, **{"takes_tools" if lacks_tools else "takes_images": False}
        )
        return await self._prepare()

    async def _shrink(self, refused: PreparedRequest, overflow: ContextOverflow, *, may_retry: bool) -> PreparedRequest:
        stated = overflow.data.get("contextTokens")
        # The provider counts tokens better than the estimate does, so the request must shrink in any case.
        window = min(stated or refused.tokens, refused.tokens * 3 // 4)
        # One long paste says little about a window that the refusal does not state.
        if known := stated or (not refused.is_hopeless(window) and window):
            await finish_in_thread(self._models.learn, self._opening.provider, context_tokens=known)
        prepared = await self._prepare()
        if may_retry and not prepared.is_hopeless(stated or window):
            if prepared.tokens > window and await self._summarise(prepared, window):
                return await self._prepare()
            if prepared.tokens < refused.tokens:
                return prepared
        if prepared.last.role == "user" and prepared.last.tokens * 2 > window:
            await self._change_last(too_long=True)
        message = tr(
            "The message, its files and the rules do not fit the model's context. {overflow}", overflow=overflow
        )
        raise TooLarge(message) from None

    async def summarise_all(self) -> None:
        self._hold.steering = None
        if self._branch.messages:
            async with self._connection():
                profile = await asyncio.to_thread(self._models.profile, self._opening.provider)
                await self._replace_by_summary(len(self._branch.messages), profile.context_tokens or _ASSUMED_WINDOW)

    async def _summarise(self, prepared: PreparedRequest, window: int) -> bool:
        if not (count := choose_cut(self._branch.messages, (window - prepared.fixed_tokens) // 3)):
            return False
        message = tr(
            "The conversation has outgrown the model's context, so {count} earlier messages are being summarised. "
            "They stay in the history, and your rules still apply.",
            count=count,
        )
        self._relay.warn("compacted", message)
        await self._replace_by_summary(count, window)
        return True

    async def _replace_by_summary(self, count: int, window: int) -> None:
        policy = await asyncio.to_thread(load_policy, self._services.stages.home.path)

        def ask(text: str) -> AsyncGenerator[DialogEvent]:
            request = DialogRequest(messages=[DialogMessage(role="user", content=text)])
            return self._services.sse_handler.stream(self._connected, request, inject(request, policy))

        summariser = Summariser(ask, window)
        await finish_in_thread(self._store.rewrite, self._branch, await summariser.summarised(self._branch, count))
        await finish_in_thread(self._store.count_usage, self._branch, self._opening.provider.model_id, summariser.usage)
        self._usage = Usage.total([self._usage, summariser.usage])

    async def _stream(self, prepared: PreparedRequest, reply: Reply) -> None:
        """Whatever was streamed before a failure or a cancel is kept."""
        layout = prepared.layout
        events = self._services.sse_handler.stream(self._connected, layout.request, layout.injection.system)
        try:
            try:
                await reply.read(events, partial(self._store.save_draft, self._branch))
            finally:
                self._account_for_rules(prepared, reply)
        except (ProviderError, asyncio.CancelledError) as error:
            if reply.size:
                await self._keep(prepared, reply, "failed" if isinstance(error, ProviderError) else "cancelled")
            raise

    def _account_for_rules(self, prepared: PreparedRequest, reply: Reply) -> None:
        """Correct the receipt if the rules did not reach the model, and write the audit line."""
        injection = prepared.layout.injection
        refused_by_backend = bool(injection.rules and reply.done.rules_injected is False)
        if injection.failed or refused_by_backend:
            for entry in prepared.receipt:
                if entry.applied and not entry.appended and entry.kind in ("personal", "scope", "project", "skill"):
                    entry.applied, entry.reason = False, "notInjected"
            self._relay.warn("rulesNotInjected", tr("Your rules could not be applied to this reply."))
        audit_log.info(json.dumps(audit_fields(None if refused_by_backend else injection.rules)))

    async def _keep(self, prepared: PreparedRequest, reply: Reply, status: MessageStatus) -> StoredMessage:
        """Store the reply, and run its calls."""
        message = reply.as_message(status)
        calls = ToolRound(
            self._services.tool_calls,
            self._store,
            self._recorder,
            self._branch,
            self._relay,
            prepared,
            message.tool_calls or (),
            self._done_calls,
        )
        message.layers, message.call_labels = prepared.layers, calls.labels or None
        self._texts.append(message.text)
        await finish_in_thread(self._store.append, self._branch, [message, *calls.placeholders], prepared.receipt)
        if message.usage:
            self._usage = Usage.total([self._usage, message.usage])
            self._relay.send(TurnUsage, usage=self._usage, conversation_usage=self._branch.usage)
        if calls.calls:
            await calls.run()
        return message
