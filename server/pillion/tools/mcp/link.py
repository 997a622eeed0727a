"""One connection to a server through the SDK, from its start to its end. Importing this takes half a second."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.oauth import AuthorizationRequiredError, OAuthError, UserAuth
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from pillion.core.errors import PillionError, SessionLost, SignInNeeded, describe_invalid
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.tools.mcp.config import Launch
from pillion.tools.mcp.oauth import TOKEN_FOLDER, OpenUrl, user_auth
from pillion.tools.mcp.state import Listing
from pillion.tools.mcp.transports import Wire
from pillion_protocol import __version__
from pillion_protocol.base import Json
from pillion_protocol.mcp import McpTransport

MAX_LISTED = 10_000
# A short timeout is meant for calls, and an interpreter needs longer than that to start.
LEAST_START_SECONDS, SIGN_IN_SECONDS = 4, 300
_RELIST_PAUSE_SECONDS = 0.2


class Link:
    """`run` enters and leaves the SDK's client in one task, as it demands. Other tasks make the calls."""

    def __init__(
        self,
        launch: Launch,
        home: Path,
        open_url: OpenUrl | None,
        on_listing: Callable[[Listing], None],
        on_failure: Callable[[PillionError], None],
    ) -> None:
        self._launch, self._entry = launch, launch.entry
        self._home = home
        self._open_url = open_url
        self._on_listing, self._on_failure = on_listing, on_failure
        self._scope = anyio.CancelScope()
        self._wire = Wire(launch, launch.entry.transport, None, self._fail)
        self._client: Client | None = None
        self._wake = asyncio.Event()
        self._ended = False
        self._raw_tools: list[Any] = []

    def stop(self) -> None:
        self._scope.cancel()

    def _fail(self, failure: PillionError) -> None:
        """Told before the connection is wound down, which takes seconds if the server hangs."""
        if not self._scope.cancel_called:
            self._on_failure(failure)
            self._scope.cancel()

    async def run(self) -> None:
        seconds = max(self._entry.timeout_seconds, SIGN_IN_SECONDS if self._open_url else LEAST_START_SECONDS)
        deadline = asyncio.get_running_loop().call_later(seconds, lambda: self._fail(self._silence(seconds)))
        try:
            with self._scope:
                async with self._connected() as client:
                    self._on_listing(await self._list(client))
                    deadline.cancel()
                    await self._follow_changes(client)
                    self._fail(await self._explain(ConnectionError()))
        except Exception as error:
            self._fail(await self._explain(error))
        finally:
            deadline.cancel()

    def _auth(self) -> UserAuth | None:
        has_own_key = "authorization" in map(str.lower, self._entry.headers)
        if not self._entry.url or has_own_key or not (self._open_url or (self._home / TOKEN_FOLDER).exists()):
            return None
        return user_auth(self._entry, self._home, self._open_url)

    @contextlib.asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        """The handshake goes first, since older servers may hang or die on the newer way's probe."""
        auth, kind = self._auth(), self._entry.transport
        ways: list[tuple[McpTransport, str]] = [(kind, "legacy"), (kind, "auto")]
        if kind == "http" and not self._entry.type:
            ways.append(("sse", "legacy"))
        refusals: list[PillionError] = []
        async with contextlib.AsyncExitStack() as stack:
            for kind, mode in ways:
                self._wire, self._ended = Wire(self._launch, kind, auth, self._fail), False
                try:
                    self._client = await stack.enter_async_context(self._new_client(mode))
                    break
                except Exception as error:
                    refusals.append(await self._explain(error))
                    was_answered = type(_root_of(error)) is MCPError and self._wire.refusal not in (401, 403)
                    if not was_answered or len(refusals) == len(ways):
                        raise refusals[-1 if isinstance(refusals[-1], SignInNeeded) else 0] from None
            if auth and self._open_url and not await auth.get_tokens():
                # Some servers list their tools for anyone, and ask for a token at the first call.
                await auth.authorize()
            assert self._client
            yield self._client

    def _new_client(self, mode: str) -> Client:
        return Client(
            self._wire.open(self._take_raw_tools, self._note_end),
            mode=mode,
            client_info=types.Implementation(name="pillion", version=__version__),
            message_handler=self._hear,
            validate_tool_results=False,
            cache=None,
        )

    def _note_end(self) -> None:
        self._ended = True
        self._wake.set()

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification | types.PromptListChangedNotification):
            self._wake.set()

    def _take_raw_tools(self, result: Json) -> None:
        """The SDK refuses a whole page for one odd tool. It needs to see only those that ask for headers."""
        if isinstance(tools := result.get("tools"), list) and "content" not in result:
            self._raw_tools, result["tools"] = tools, [tool for tool in tools if "x-mcp-header" in str(tool)]

    async def _list(self, client: Client) -> Listing:
        offered, listing = client.server_capabilities, Listing()
        self._wake.clear()
        if offered.tools or not (offered.prompts or offered.resources):
            async for _ in _pages(client.list_tools):
                listing.tools += self._raw_tools
                if len(listing.tools) > MAX_LISTED:
                    raise PillionError(tr("it lists over {max_listed} tools", max_listed=MAX_LISTED))
        if offered.prompts:
            with contextlib.suppress(MCPError, ValidationError):
                async for page in _pages(client.list_prompts):
                    listing.prompts += map(_as_json, page.prompts)
        return listing

    async def _follow_changes(self, client: Client) -> None:
        """Returns when the connection has ended."""
        async with anyio.create_task_group() as group:
            if client.protocol_version in MODERN_PROTOCOL_VERSIONS:
                group.start_soon(self._subscribe, client)
            while not self._ended:
                await self._wake.wait()
                # A list that cannot be fetched again leaves the old one in use.
                with contextlib.suppress(MCPError, ValidationError), anyio.move_on_after(self._entry.timeout_seconds):
                    if not self._ended:
                        self._on_listing(await self._list(client))
                        await asyncio.sleep(_RELIST_PAUSE_SECONDS)
            group.cancel_scope.cancel()

    async def _subscribe(self, client: Client) -> None:
        """The newer protocol tells of changes only on request."""
        with contextlib.suppress(MCPError, RuntimeError):
            async with client.listen(tools_list_changed=True, prompts_list_changed=True) as changes:
                async for _ in changes:
                    self._wake.set()

    async def ask(self, question: Callable[[Client], Awaitable[BaseModel]]) -> Json:
        assert self._client
        try:
            async with asyncio.timeout(self._entry.timeout_seconds):
                return _as_json(await question(self._client))
        except Exception as error:
            raise await self._explain(error) from None

    def _silence(self, seconds: float) -> PillionError:
        return self._failure(tr("timed out: it gave no answer within {seconds:g} s", seconds=seconds), timedOut=True)

    def _failure(self, cause: str, **data: object) -> PillionError:
        output = self._wire.stderr.describe() if self._wire.stderr else ""
        return PillionError(self._launch.masked(f"{cause} ({output})" if output else cause), **data)

    async def _explain(self, caught: Exception) -> PillionError:
        error, wire, name = _root_of(caught), self._wire, self._launch.name
        host = urlsplit(self._entry.url or "").netloc.rpartition("@")[2]
        words = one_line(self._launch.masked(str(error)), 2000) or type(error).__name__
        if isinstance(error, PillionError):
            return error
        if wire.overflow:
            return wire.overflow
        if isinstance(error, TimeoutError | RequestTimeoutError):
            return self._silence(self._entry.timeout_seconds)
        if isinstance(error, httpx2.TransportError):
            return PillionError(tr("the connection to {host} failed: {words}", host=host, words=words))
        if isinstance(error, OAuthError) and not isinstance(error, AuthorizationRequiredError):
            return SignInNeeded(tr("signing in failed: {words}", words=words))
        if wire.refusal == 401 and "authorization" in map(str.lower, self._entry.headers):
            return PillionError(tr("it refused the Authorization header (HTTP 401)"))
        if wire.refusal == 401 or isinstance(error, AuthorizationRequiredError):
            advice = f"pillion mcp login {name}"
            return SignInNeeded(tr("it wants a sign-in (HTTP 401). Run `{advice}`", advice=advice))
        if isinstance(error, SessionNotFoundError):
            return SessionLost(tr("it has lost the session"))
        if wire.refusal:
            # Many servers answer an unknown session with 400, where the protocol says 404.
            kind = SessionLost if wire.refusal == 400 and type(error) is MCPError else PillionError
            detail = f": {words}" if isinstance(error, MCPError) else ""
            return kind(tr("{host} answered HTTP {refusal}", host=host, refusal=wire.refusal) + detail)
        if isinstance(error, ConnectionError | ConnectionClosedError):
            if not wire.stderr:
                return PillionError(tr("{host} closed the connection", host=host))
            await wire.stderr.finish()
            return self._failure(tr("the process exited"))
        if isinstance(error, ValidationError):
            words = describe_invalid(error)
            return PillionError(tr("its answer is not valid MCP: {words}", words=words))
        return PillionError(words)


def _root_of(error: BaseException) -> BaseException:
    return _root_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _as_json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def _pages(fetch: Callable[..., Awaitable[Any]]) -> AsyncIterator[Any]:
    """Ends at a cursor that has come before."""
    cursor, seen = None, set[str | None]()
    while cursor not in seen and len(seen) < MAX_LISTED:
        seen.add(cursor)
        yield (page := await fetch(cursor=cursor))
        cursor = page.next_cursor or None
