"""One dialog on the backend: the allowed model, the system message, the provider's events, and the audit entry."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from pillion.backend.audit import AuditEntry
from pillion.backend.settings import backend_settings
from pillion.core.client import Client, ReportProgress
from pillion.core.clock import timestamp
from pillion.core.errors import (
    ContextOverflow,
    ImageRejected,
    ModelNotAllowed,
    NotConfigured,
    NotFound,
    PillionError,
    ProviderError,
    Unsupported,
)
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.logs import log_crash
from pillion.providers.connections import Connections
from pillion.providers.dialects.history import images_of
from pillion.providers.failures import IMAGE_REJECTED, NO_IMAGES
from pillion.providers.injection import inject_or_degrade, load_policy
from pillion.providers.models import Models
from pillion.providers.profiles import ReadyProvider
from pillion.providers.sse_handler import SseHandler
from pillion_protocol.dialog import DialogEvent, DialogRequest, DoneEvent, ErrorEvent, Usage, WarningEvent

_TOOLS_FOR_A_WEAK_MODEL = 4
Emit = Callable[[DialogEvent], Awaitable[None]]

log = logging.getLogger(__name__)


class _Operator(Client):
    """Whoever starts a backend on the embedded model has agreed to its download."""

    async def confirm(self, question: str, action: str) -> bool:
        log.info("%s %s", question, action)
        return True

    def show_warning(self, message: str) -> None:
        log.warning("%s", message)

    @contextlib.asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[ReportProgress]:
        logged_tenth = -1

        def report(share: float, note: str) -> None:
            nonlocal logged_tenth
            if (tenth := int(share * 10)) != logged_tenth:
                logged_tenth = tenth
                log.info("%s: %d%% %s", title, share * 100, note)

        yield report


class Dialog:
    """`outcome` stays `cancelled` unless the dialog reaches an end."""

    def __init__(self, user: str, model_id: str, request: DialogRequest, policy: str) -> None:
        self.user = user
        self.model_id = model_id
        self.request = request
        self.injection = inject_or_degrade(request, policy)
        self.outcome = "cancelled"
        self.usage: Usage | None = None
        self._started_at = timestamp()
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def audit_entry(self) -> AuditEntry:
        return AuditEntry(
            time=self._started_at,
            user_name=self.user,
            model=self.model_id,
            outcome=self.outcome,
            injection_failed=self.injection.failed,
            input_tokens=self.usage.input_tokens if self.usage else None,
            output_tokens=self.usage.output_tokens if self.usage else None,
            duration_ms=round(self.seconds * 1000),
            **self.injection.audit,
        )


class Dialogs:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._models = Models(home)
        self._connections = Connections()
        self._sse_handler = SseHandler(self._connections)
        self._told_of_no_tools: set[tuple[str, str]] = set()

    def allowed_models(self) -> dict[str, str]:
        """From the name that users see to `provider/model`. The default comes first."""
        providers, written = self._models.providers(), backend_settings(self._home).models
        chosen = {name: providers.choose(name) for name in written}
        default = providers.default
        if any(provider.kind == "backend" for provider in (default, *chosen.values())):
            raise NotConfigured(
                tr(
                    "The backend's provider is itself a backend, which would leave out this one's policy. "
                    "Give the backend a PILLION_HOME and a provider of its own."
                )
            )
        others = {name: provider.model_id for name, provider in chosen.items() if provider.model_id != default.model_id}
        return {(default.kind != "local" and default.model) or "default": default.model_id, **others}

    def check(self) -> None:
        """Raises unless the settings and the policy can be read."""
        self.allowed_models()
        load_policy(self._home.path)

    def prepare(self, user: str, request: DialogRequest) -> Dialog:
        return Dialog(user, self._choose(request.model), request, load_policy(self._home.path))

    def _choose(self, asked: str | None) -> str:
        allowed = self.allowed_models()
        if not asked:
            return next(iter(allowed.values()))
        providers = self._models.providers()
        try:
            model_id = allowed.get(asked) or providers.choose(asked).model_id
        except NotFound:
            model_id = f"{providers.default.name}/{asked}"
        if model_id not in allowed.values():
            names = ", ".join(allowed)
            raise ModelNotAllowed(tr("This backend does not allow that model. It allows: {names}.", names=names))
        return model_id

    async def run(self, dialog: Dialog, emit: Emit) -> DoneEvent | ErrorEvent:
        """Emits every event but the last, which it returns. Cancelling it ends the provider's request."""
        try:
            done = await self._relay(dialog, emit)
        except Exception as error:
            failure = _for_user(error)
            dialog.outcome = failure.kind
            return failure
        dialog.outcome, dialog.usage = done.stop_reason, done.usage
        done.rules_injected = dialog.injection.rules is not None
        return done

    async def _relay(self, dialog: Dialog, emit: Emit) -> DoneEvent:
        operator, request = _Operator(), dialog.request
        chosen = await asyncio.to_thread(self._models.choose, dialog.model_id)
        async with self._models.connect(chosen, operator, lambda _, said: operator.show_warning(said)) as provider:
            profile = await asyncio.to_thread(self._models.profile, chosen)
            # Ollama would answer as if it had seen them.
            if not profile.takes_images and any(map(images_of, request.messages)):
                raise Unsupported(tr("The model does not take images."), ability="images")
            # The sidecar cannot know that the model is the stand-in, which takes a minute to read its tools.
            if profile.weak and len(request.tools or ()) > _TOOLS_FOR_A_WEAK_MODEL:
                request.tools = None
                notice = tr("The backend runs a weak stand-in model, without tools. Its operator can name a provider.")
                await emit(WarningEvent(kind="weakModel", message=notice))
            if request.tools and not profile.takes_tools:
                await self._drop_tools(dialog, emit)
            try:
                done = await self._stream(provider, dialog, emit)
            except Unsupported as refusal:
                if refusal.data["ability"] != "tools" or not request.tools:
                    raise
                await asyncio.to_thread(self._models.learn, chosen, takes_tools=False)
                await self._drop_tools(dialog, emit)
                done = await self._stream(provider, dialog, emit)
        if done.usage:
            done.usage.context_tokens = profile.context_tokens
        return done

    async def _drop_tools(self, dialog: Dialog, emit: Emit) -> None:
        """Says so when a conversation starts, or the first time that this user meets it."""
        dialog.request.tools = None
        key = dialog.user, dialog.model_id
        if key not in self._told_of_no_tools or all(message.role == "user" for message in dialog.request.messages):
            self._told_of_no_tools.add(key)
            notice = tr("The backend's model takes no tools, so it cannot use your files or records.")
            await emit(WarningEvent(kind="noTools", message=notice))

    async def _stream(self, provider: ReadyProvider, dialog: Dialog, emit: Emit) -> DoneEvent:
        done, events = DoneEvent(), self._sse_handler.stream(provider, dialog.request, dialog.injection.system)
        async with contextlib.aclosing(events):
            async for event in events:
                if isinstance(event, DoneEvent):
                    done = event
                else:
                    await emit(event)
        return done

    async def close(self) -> None:
        await self._models.close()
        await self._connections.close()


def _for_user(error: Exception) -> ErrorEvent:
    """A provider's words may quote the request, so they are not logged. Those about a key stay from the user too."""
    advice = tr("Tell its operator.")
    if not isinstance(error, ProviderError):
        if isinstance(error, PillionError):
            log.error("A dialog could not start. %s", error)
        else:
            log_crash("A dialog", error)
        return ErrorEvent(message=tr("The backend failed; its log says why. ") + advice)
    status = error.data.get("status")
    log.warning("The provider failed with %s%s", type(error).__name__, f", HTTP {status}" if status else "")
    if status in (401, 402, 403):
        refused = tr("The provider refused the backend's key (HTTP {status}). ", status=status)
        return ErrorEvent(message=refused + advice)
    message = tr("The backend's provider failed: ") + str(error)
    if isinstance(error, ContextOverflow) and (window := error.data.get("contextTokens")):
        # The wording from which the sidecar reads how far to shorten the conversation.
        message += f" (maximum context length is {window} tokens)"
    if isinstance(error, Unsupported):
        return ErrorEvent(kind=NO_IMAGES if error.data["ability"] == "images" else ProviderError.kind, message=message)
    return ErrorEvent(kind=IMAGE_REJECTED if isinstance(error, ImageRejected) else error.kind, message=message)
