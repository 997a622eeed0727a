"""Starting and ending a sidecar process."""

import asyncio
import contextlib
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from pillion_client.generated import Methods
from pillion_protocol.base import Json
from pillion_protocol.events import ChatEvent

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
    ) -> AsyncIterator[Self]:
        """An initialised sidecar. It has its own process group, so Ctrl-C in a terminal reaches only its client."""
        process = await asyncio.create_subprocess_exec(
            *command,
            env={**os.environ, **(environment or {})},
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

    def on_chat_event(self, handler: Callable[[ChatEvent], None]) -> None:
        events = TypeAdapter[ChatEvent](ChatEvent)
        self.on_notification["chatEvent"] = lambda params: handler(events.validate_python(params))
