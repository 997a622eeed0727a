"""ACP's methods, and the sessions that one client has open."""

import asyncio
import contextlib
import os
import re
from functools import partial
from pathlib import Path

from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest

from pillion import commands
from pillion.app.application import App
from pillion.app.session import Session
from pillion.chat.archive import Archive
from pillion.core.client import Client
from pillion.core.errors import InvalidInput, NotConfigured, NotFound
from pillion.core.language import speaking, system_locale, tr
from pillion.core.params import parse
from pillion.core.threads import finish_in_thread
from pillion.hosts.acp import params as acp
from pillion.hosts.acp.capabilities import supports
from pillion.hosts.acp.replay import replay
from pillion.hosts.acp.session import AcpSession
from pillion.hosts.engine import Connection, Handler, Transport
from pillion_protocol import __version__
from pillion_protocol.base import Json
from pillion_protocol.conversations import Conversation

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000
RESOURCE_NOT_FOUND = -32002
CANCEL_REQUEST = "$/cancel_request"
PAGE_SIZE = 100
# Nothing is stored before the first message, so an id's form tells an empty session from an unknown one.
_OWN_ID = re.compile("acp-[0-9a-f]{24}")
# The topic of preferences that tells it from a deleted one.
_DELETED = "deletedSessions"
_CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "audio": False, "embeddedContext": True},
    "mcpCapabilities": {"http": True, "sse": True},
    "sessionCapabilities": {
        "list": {},
        "resume": {},
        "close": {},
        "delete": {},
        "additionalDirectories": {},
        "title": {},
        "systemPrompt": {},
    },
}


class _AcpConnection(Connection):
    def withdraw(self, request_id: str) -> None:
        self.notify(CANCEL_REQUEST, {"requestId": request_id})


class Agent:
    def __init__(self, transport: Transport, app: App) -> None:
        self.connection = _AcpConnection(transport, self._find_handler)
        self._app = app
        self._locale = system_locale()
        self._capabilities: Json | None = None
        self._sessions: dict[str, AcpSession] = {}
        self._methods: dict[str, Handler] = {
            "initialize": self._initialize,
            "authenticate": self._authenticate,
            "session/new": self._new,
            "session/load": partial(self._reopen, with_history=True),
            "session/resume": partial(self._reopen, with_history=False),
            "session/list": self._list,
            "session/prompt": self._prompt,
            "session/cancel": self._cancel,
            "session/set_config_option": self._set_config_option,
            "session/set_mode": self._set_mode,
            "session/set_title": self._set_title,
            "session/close": self._close,
            "session/delete": self._delete,
            CANCEL_REQUEST: self._cancel_request,
        }

    def _find_handler(self, method: str) -> Handler | None:
        return partial(self._run, method) if method in self._methods else None

    async def _run(self, method: str, params: object) -> object:
        if self._capabilities is None and method != "initialize":
            raise JsonRpcInvalidRequest("Send `initialize` first.")
        try:
            with speaking(self._locale):
                return await self._methods[method](params)
        except NotFound as error:
            raise JsonRpcException(str(error), RESOURCE_NOT_FOUND, {"kind": error.kind, **error.data}) from None
        except NotConfigured as error:
            if not self._auth_methods():
                raise
            raise JsonRpcException(str(error), AUTH_REQUIRED, {"kind": error.kind, **error.data}) from None

    def _auth_methods(self) -> list[Json]:
        if not supports(self._capabilities or {}, "auth", "terminal"):
            return []
        return [{"type": "terminal", "id": "setup", "name": tr("Set up a model provider"), "args": ["--setup"]}]

    async def _authenticate(self, raw: object) -> Json:
        """The set-up has run in a process of its own, and every turn reads the settings afresh."""
        parse(acp.Authenticate, raw)
        return {}

    async def _initialize(self, raw: object) -> Json:
        """A client that wants another version is told ours, and decides whether to stay."""
        self._capabilities = parse(acp.Initialize, raw).client_capabilities
        return {
            "protocolVersion": PROTOCOL_VERSION,
            "agentCapabilities": _CAPABILITIES,
            "agentInfo": {"name": "pillion", "title": "Pillion", "version": __version__},
            "authMethods": self._auth_methods(),
        }

    def _find(self, session_id: str) -> AcpSession:
        if session_id not in self._sessions:
            raise _no_session(session_id)
        return self._sessions[session_id]

    async def _open(self, session_id: str, params: acp.NewSession) -> AcpSession:
        if not await asyncio.to_thread(Path(params.cwd).is_dir):
            raise InvalidInput(tr("cwd is not a folder: {cwd}", cwd=params.cwd))
        session = await asyncio.to_thread(
            AcpSession, self._app, self.connection, self._capabilities or {}, session_id, params
        )
        replaced = self._sessions.get(session_id)
        self._sessions[session_id] = session
        if replaced:
            await replaced.close()
        await self._app.start_watching()
        return session

    async def _new(self, raw: object) -> Json:
        session = await self._open(f"acp-{os.urandom(12).hex()}", parse(acp.NewSession, raw))
        return {"sessionId": session.id, **await session.opening_state()}

    def _stored(self, session_id: str) -> Conversation | None:
        """None for a session that has no message yet. Call it on a thread."""
        with contextlib.suppress(NotFound):
            return Archive(self._app.conversations, None).get(session_id)
        if not _OWN_ID.fullmatch(session_id) or self._app.home.preferences.get(_DELETED, session_id):
            raise _no_session(session_id)
        return None

    async def _reopen(self, raw: object, with_history: bool) -> Json:
        params = parse(acp.LoadSession, raw)
        # A running turn stores its partial reply as it stops, and the history should have it.
        if running := self._sessions.get(params.session_id):
            await running.stop()
        conversation = await asyncio.to_thread(self._stored, params.session_id)
        session = await self._open(params.session_id, params)
        if conversation:
            session.choices.model = conversation.model
            await replay(conversation.messages if with_history else [], session.client)
            if conversation.usage:
                session.client.show_usage(conversation.usage)
        return await session.opening_state()

    async def _command(self, method: str, params: Json) -> Json:
        """For a command that belongs to no session."""
        session = Session(self._app, Client(), (), self._locale)
        try:
            return await commands.run(session, method, params)
        finally:
            await session.close()

    async def _list(self, raw: object) -> Json:
        params = parse(acp.ListSessions, raw)
        folder = params.cwd and await asyncio.to_thread(os.path.realpath, params.cwd)
        offset = int(params.cursor or 0)
        query = {"folder": folder, "offset": offset, "limit": PAGE_SIZE + 1}
        found = (await self._command("listConversations", query))["conversations"]
        # A session must have a folder, and a conversation from a window without one has none.
        sessions = [
            {
                "sessionId": each["conversationId"],
                "cwd": params.cwd or each["folder"],
                "title": each["title"],
                "updatedAt": each["updatedAt"],
            }
            for each in found[:PAGE_SIZE]
            if "folder" in each
        ]
        return {"sessions": sessions, **({"nextCursor": str(offset + PAGE_SIZE)} if len(found) > PAGE_SIZE else {})}

    async def _prompt(self, raw: object) -> Json:
        params = parse(acp.Prompt, raw)
        return {"stopReason": await self._find(params.session_id).prompt(params.prompt)}

    async def _cancel(self, raw: object) -> None:
        """Read by hand, since compiling a model would slow the first cancel."""
        session_id = raw.get("sessionId") if isinstance(raw, dict) else None
        if isinstance(session_id, str) and (session := self._sessions.get(session_id)):
            session.cancel()

    async def _cancel_request(self, raw: object) -> None:
        self.connection.cancel(raw.get("requestId") if isinstance(raw, dict) else None)

    async def _set_config_option(self, raw: object) -> Json:
        params = parse(acp.SetConfigOption, raw)
        session = self._find(params.session_id)
        await session.choices.choose(params.config_id, params.value)
        return await session.state()

    async def _set_mode(self, raw: object) -> Json:
        params = parse(acp.SetMode, raw)
        await self._find(params.session_id).set_mode(params.mode_id)
        return {}

    async def _set_title(self, raw: object) -> Json:
        params = parse(acp.SetTitle, raw)
        if session := self._sessions.get(params.session_id):
            return {"title": await session.conversation.rename(params.title)}
        await self._command("renameConversation", {"conversationId": params.session_id, "title": params.title})
        stored = await asyncio.to_thread(self._stored, params.session_id)
        return {"title": stored.title if stored else params.title}

    async def _close(self, raw: object) -> Json:
        session = self._find(parse(acp.InSession, raw).session_id)
        del self._sessions[session.id]
        await session.close()
        return {}

    async def _delete(self, raw: object) -> Json:
        """Deleting what is not there succeeds."""
        session_id = parse(acp.InSession, raw).session_id
        if session_id in self._sessions:
            await self._close(raw)
        with contextlib.suppress(NotFound):
            await self._command("deleteConversation", {"conversationId": session_id})
        if _OWN_ID.fullmatch(session_id):
            await finish_in_thread(self._app.home.preferences.set, _DELETED, session_id, True)
        return {}

    async def close(self, grace: float) -> None:
        await self.connection.finish(grace)
        while self._sessions:
            await self._sessions.popitem()[1].close()


def _no_session(session_id: str) -> NotFound:
    return NotFound(tr("There is no session {session_id}.", session_id=session_id), sessionId=session_id)
