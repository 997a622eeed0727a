"""One connection to a server through the SDK, from its start to its end. Importing this takes half a second."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp import Client
from mcp.client.oauth import UserAuth
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from pillion.core.errors import PillionError, SignInNeeded
from pillion.core.language import tr
from pillion.tools.mcp.config import Launch
from pillion.tools.mcp.elicitation import Asker
from pillion.tools.mcp.failures import Explainer, root_of
from pillion.tools.mcp.oauth import TOKEN_FOLDER, OpenUrl, user_auth
from pillion.tools.mcp.pending import Pending
from pillion.tools.mcp.state import Listing
from pillion.tools.mcp.transports import Wire
from pillion_protocol import __version__
from pillion_protocol.base import Json
from pillion_protocol.mcp import McpTransport

MAX_LISTED, MAX_INSTRUCTIONS_LENGTH = 10_000, 6000
# A short timeout is meant for calls, and an interpreter needs longer than that to start.
LEAST_START_SECONDS, SIGN_IN_SECONDS = 4, 300
_RELIST_PAUSE_SECONDS, _CATCH_UP_SECONDS = 0.2, 5
_CHANGES = ("notifications/tools/list_changed", "notifications/prompts/list_changed")
Question = Callable[[Client], Awaitable[BaseModel]]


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
        self._pending = Pending(launch.entry.timeout_seconds)
        # Each is set once its list is in: the one being fetched, and the one that a change since then calls for.
        self._this_listing = asyncio.Event()
        self._next_listing: asyncio.Event | None = None

    @staticmethod
    async def sign_out(launch: Launch, home: Path) -> None:
        await (await asyncio.to_thread(user_auth, launch.entry, home, None)).delete_tokens()

    def stop(self) -> None:
        self._scope.cancel()

    def _fail(self, failure: PillionError) -> None:
        """Told before the connection is wound down, which takes seconds if the server hangs."""
        if not self._scope.cancel_called:
            self._on_failure(failure)
            self._scope.cancel()

    async def run(self) -> None:
        seconds = max(self._entry.timeout_seconds, SIGN_IN_SECONDS if self._open_url else LEAST_START_SECONDS)
        deadline = asyncio.get_running_loop().call_later(
            seconds, lambda: self._fail(Explainer(self._wire).silence(seconds))
        )
        try:
            with self._scope:
                async with self._connected() as client:
                    await self._list(client)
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
        auth, kind = await asyncio.to_thread(self._auth), self._entry.transport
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
                    was_answered = type(root_of(error)) is MCPError and self._wire.refusal not in (401, 403)
                    if not was_answered or len(refusals) == len(ways):
                        raise refusals[-1 if isinstance(refusals[-1], SignInNeeded) else 0] from None
            if auth and self._open_url and not await auth.get_tokens():
                # Some servers list their tools for anyone, and ask for a token at the first call.
                await auth.authorize()
            assert self._client
            yield self._client

    def _new_client(self, mode: str) -> Client:
        return Client(
            self._wire.open(self._hear, self._note_end),
            mode=mode,
            client_info=types.Implementation(name="pillion", version=__version__),
            elicitation_callback=self._elicit,
            validate_tool_results=False,
            cache=None,
        )

    def _note_end(self) -> None:
        self._ended = True
        self._wake.set()

    def _note_change(self) -> None:
        self._next_listing = self._next_listing or asyncio.Event()
        self._wake.set()

    def _hear(self, message: object) -> None:
        """In the order of the wire, so that a change is known before the result of the call that made it."""
        if isinstance(message, types.JSONRPCNotification) and message.method in _CHANGES:
            self._note_change()
        elif isinstance(message, types.JSONRPCResponse):
            self._take_raw_tools(message.result)

    def _take_raw_tools(self, result: Json) -> None:
        """The SDK refuses a whole page for one odd tool. It needs to see only those that ask for headers."""
        if isinstance(tools := result.get("tools"), list) and "content" not in result:
            self._raw_tools, result["tools"] = tools, [tool for tool in tools if "x-mcp-header" in str(tool)]

    async def _list(self, client: Client) -> None:
        self._wake.clear()
        self._this_listing, self._next_listing = self._next_listing or asyncio.Event(), None
        try:
            self._on_listing(await self._fetch_listing(client))
        finally:
            self._this_listing.set()

    async def _fetch_listing(self, client: Client) -> Listing:
        offered, tools, prompts = client.server_capabilities, list[Any](), list[Json]()
        if offered.tools or not (offered.prompts or offered.resources):
            async for _ in _pages(client.list_tools):
                tools += self._raw_tools
                if len(tools) > MAX_LISTED:
                    raise PillionError(tr("it lists over {max_listed} tools", max_listed=MAX_LISTED))
        if offered.prompts:
            with contextlib.suppress(MCPError, ValidationError):
                async for page in _pages(client.list_prompts):
                    prompts += map(_as_json, page.prompts)
        instructions = (client.instructions or "").strip()
        if len(instructions) > MAX_INSTRUCTIONS_LENGTH:
            instructions = f"{instructions[:MAX_INSTRUCTIONS_LENGTH]}\n[The rest is left out.]"
        return await asyncio.to_thread(Listing, tools, prompts, instructions, offered.resources is not None)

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
                        await self._list(client)
                        await asyncio.sleep(_RELIST_PAUSE_SECONDS)
            group.cancel_scope.cancel()

    async def _subscribe(self, client: Client) -> None:
        """The newer protocol tells of changes only on request. `_hear` hears them."""
        with contextlib.suppress(MCPError, RuntimeError):
            async with client.listen(tools_list_changed=True, prompts_list_changed=True) as changes:
                async for _ in changes:
                    pass

    async def ask(self, question: Question, asker: Asker) -> Json:
        assert self._client
        try:
            async with self._pending.request(asker):
                answer = await question(self._client)
        except Exception as error:
            raise await self._explain_refusal(error, asker) from None
        await self.catch_up()
        return _as_json(answer)

    async def list_resources(self, asker: Asker) -> list[Json]:
        """Those with an address, then the templates."""
        client = self._client
        assert client
        found: list[BaseModel] = []
        try:
            async with self._pending.request(asker):
                async for page in _pages(client.list_resources):
                    found += page.resources
                with contextlib.suppress(MCPError):
                    async for page in _pages(client.list_resource_templates):
                        found += page.resource_templates
        except Exception as error:
            raise await self._explain(error) from None
        return list(map(_as_json, found[:MAX_LISTED]))

    async def catch_up(self) -> None:
        """Wait a moment for a list that the server has said is changed, so that the next round has its tools."""
        if waiting := [each for each in (self._next_listing, self._this_listing) if each and not each.is_set()]:
            with anyio.move_on_after(_CATCH_UP_SECONDS):
                await waiting[0].wait()

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult | types.ErrorData:
        try:
            return types.ElicitResult.model_validate(await self._pending.answer(_as_json(params)))
        except PillionError as error:
            return types.ErrorData(code=types.INVALID_PARAMS, message=str(error))

    async def _explain_refusal(self, error: Exception, asker: Asker) -> PillionError:
        """A server may refuse a request until the person has been to a page of its own."""
        if isinstance(error, MCPError) and error.code == types.URL_ELICITATION_REQUIRED:
            with contextlib.suppress(ValidationError, IndexError):
                page = types.ElicitationRequiredErrorData.model_validate(error.data).elicitations[0]
                if (await asker.answer(_as_json(page)))["action"] == "accept":
                    return PillionError(tr("it has opened a page for the user. Try again once they are done there"))
        return await self._explain(error)

    async def _explain(self, error: Exception) -> PillionError:
        return await Explainer(self._wire).explain(error)


def _as_json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def _pages(fetch: Callable[..., Awaitable[Any]]) -> AsyncIterator[Any]:
    """Ends at a cursor that has come before."""
    cursor, seen = None, set[str | None]()
    while cursor not in seen and len(seen) < MAX_LISTED:
        seen.add(cursor)
        yield (page := await fetch(cursor=cursor))
        cursor = page.next_cursor or None
