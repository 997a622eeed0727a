"""How the sidecar reaches the person. Each host overrides what its wire can do; this base does nothing and says no."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any

from pillion.core.errors import NotFound
from pillion.core.language import tr
from pillion_protocol.base import Model
from pillion_protocol.files import Diagnostic
from pillion_protocol.tools import Approval, ApproveToolCallParams

# Takes the share done, from 0 to 1, and a short note. Call it on the event loop's thread.
ReportProgress = Callable[[float, str], None]


class Client:
    def notify(self, method: str, params: Model) -> None:
        """Send one of Pillion's notifications, such as `chatEvent`. Never blocks."""

    async def drain(self) -> None:
        """Wait while the client is far behind in reading."""

    async def request(self, method: str, params: Model) -> Any:
        """Send one of Pillion's requests, such as `runClientTool`. An error reply raises PillionError."""
        raise NotFound(f"This client does not answer {method}.")

    async def approve(self, call: ApproveToolCallParams) -> Approval:
        return Approval(decision="deny")

    async def confirm(self, question: str, action: str) -> bool:
        """Ask a question whose `action` button means yes."""
        return False

    async def choose(self, question: str, titles: Sequence[str]) -> str | None:
        """One of the titles, or None. A client that has no list to pick from is offered one after the other."""
        for title in titles:
            if await self.confirm(question, title):
                return title
        return None

    async def confirm_download(self, question: str) -> bool:
        return await self.confirm(question, tr("Download"))

    def show_warning(self, message: str) -> None:
        """For trouble outside a turn."""

    @contextlib.asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[ReportProgress]:
        yield lambda share, note: None

    async def show(self, uri: str) -> bool:
        """Open a file in the editor, or a web page in the browser."""
        return False

    def unsaved_text(self, uri: str) -> str | None:
        """The editor's text of an open document, given by its URI or absolute path."""
        return None

    def was_saved(self, path: str, since_ns: int) -> bool:
        """Whether the editor has saved the file, given by its real path, since that time."""
        return False

    async def editor_text(self, path: Path) -> str | None:
        """The same for a client that has to be asked."""
        return await asyncio.to_thread(self.unsaved_text, str(path))

    async def diagnostics(self, path: Path, after_change: bool) -> list[Diagnostic] | None:
        """The editor's errors and warnings, or None if it gives none."""
        return None

    async def apply_edit(self, path: Path, old: str, new: str) -> bool | None:
        """Have the editor change an existing file's text. None means that it cannot; False, that it refused."""
        return None
