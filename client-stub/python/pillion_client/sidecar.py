"""A sidecar process: its start and end, and typed handlers for what it sends."""

import asyncio
import contextlib
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from pillion_client.generated import Methods
from pillion_client.tools import HostTool
from pillion_protocol.base import Json
from pillion_protocol.chat import Host
from pillion_protocol.events import ChatEvent
from pillion_protocol.forms import AskUserParams, UserAnswer
from pillion_protocol.tools import Approval, ApproveToolCallParams, RegisterToolsParams, RunClientToolParams

# -P keeps a `pillion` folder in the user's workspace from being imported.
DEFAULT_COMMAND = (sys.executable, "-P", "-m", "pillion", "serve")
_EXIT_SECONDS = 10


class Sidecar(Methods):
    @classmethod
    @contextlib.asynccontextmanager
    async def start(
        cls,
        folders: Sequence[Path] = (),
        locale: str | None = None,
        capabilities: Json | None = None,
        command: Sequence[str] = DEFAULT_COMMAND,
        environment: Mapping[str, str] | None = None,
        *,
        host: Host | None = None,
        name: str | None = None,
        inherit_environment: bool = True,
    ) -> AsyncIterator[Self]:
        """An initialised sidecar. It has its own process group, so Ctrl-C in a terminal reaches only its client.

        `name` is the client's, to which an `always` for one of its tools is bound. It defaults to the host's.
        """
        host = None if host is None else Host.model_validate(host)
        name = name or (host.name if host else None)
        process = await asyncio.create_subprocess_exec(
            *command,
            env={**(os.environ if inherit_environment else {}), **(environment or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdin is not None
        assert process.stdout is not None
        sidecar = cls(process.stdout, process.stdin)
        try:
            handshake = {
                "processId": os.getpid(),
                "clientInfo": {"name": name} if name else None,
                "initializationOptions": {"host": host.to_wire()} if host else {},
                "locale": locale,
                "capabilities": capabilities or {},
                "workspaceFolders": [{"uri": folder.absolute().as_uri(), "name": folder.name} for folder in folders],
            }
            await sidecar.request("initialize", handshake)
            sidecar.notify("initialized")
            yield sidecar
        finally:
            process.stdin.close()
            try:
                await asyncio.wait_for(process.wait(), _EXIT_SECONDS)
            except TimeoutError:
                process.kill()
                await process.wait()

    def on_chat_event(self, handler: Callable[[ChatEvent], object]) -> None:
        """Hear each event of a turn, in order. Types that only a newer sidecar knows are skipped."""
        events = TypeAdapter[ChatEvent](ChatEvent)

        def hear(params: Any) -> object:
            try:
                event = events.validate_python(params, extra="ignore")
            except ValidationError as error:
                if error.errors()[0]["type"] == "union_tag_invalid":
                    return None
                raise
            return handler(event)

        self.on_notification["chatEvent"] = hear

    def on_approval(self, handler: Callable[[ApproveToolCallParams], Approval | Awaitable[Approval]]) -> None:
        """Decide the calls that ask. Without a handler they are denied."""
        self.on_request["approveToolCall"] = lambda params: handler(ApproveToolCallParams.model_validate(params))

    def on_form(self, handler: Callable[[AskUserParams], UserAnswer | Awaitable[UserAnswer]]) -> None:
        """Fill in the forms of MCP servers."""
        self.on_request["askUser"] = lambda params: handler(AskUserParams.model_validate(params))

    async def set_tools(self, *tools: HostTool) -> None:
        """Register these tools in place of any earlier ones, and run them when they are called."""
        by_name = {tool.name: tool for tool in tools}
        await self.register_tools(RegisterToolsParams(tools=[tool.spec() for tool in tools]))
        self.on_request["runClientTool"] = lambda params: by_name[params["name"]].result(
            RunClientToolParams.model_validate(params)
        )
