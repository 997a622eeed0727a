"""The parts that all sessions of a process share."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pillion.app.watcher import Listener, Watcher
from pillion.changes.snapshots import Snapshots
from pillion.chat.running import RunningTurns
from pillion.chat.store import ConversationStore
from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.core.logs import start_logging
from pillion.providers.local.starts import SavedStarts
from pillion.providers.models import Models
from pillion.records.provider import RecordTools
from pillion.rules.personal import PersonalRules
from pillion.tools.mcp.pool import McpPool

# These two need httpx, whose import would double the time of a command that asks no server.
if TYPE_CHECKING:
    from pillion.providers.connections import Connections
    from pillion.sync.client import RulesSync

# A thread that waits for a lock does no work, so there are more than cores. Each starts only when all are busy.
_THREADS = 32


class App:
    def __init__(self, home: Path) -> None:
        self.home = Home(home)
        start_logging(home)
        self.personal_rules = PersonalRules(self.home)
        self.conversations = ConversationStore(self.home.state)
        self.snapshots = Snapshots(self.home)
        self.saved_starts = SavedStarts(home)
        self.running = RunningTurns(self.home)
        self.models = Models(self.home)
        self.mcp_pool = McpPool(self.home)
        self.records = RecordTools(self.home)
        self.sessions: list[Listener] = []
        self._watcher: Watcher | None = None

    @cached_property
    def connections(self) -> "Connections":
        from pillion.providers.connections import Connections

        return Connections()

    @cached_property
    def sync(self) -> "RulesSync":
        from pillion.sync.client import RulesSync

        return RulesSync(self.home, self.personal_rules, self.models, self.connections)

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    async def start_watching(self) -> None:
        """For hosts that stay up: notice what other processes change, keep MCP servers running, and sync."""
        if self._watcher is None:
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS, "pillion"))
            self._watcher = Watcher(self.personal_rules, self.conversations, self.sessions, self._chores)
            await self._watcher.start()
            for kept in (self.snapshots, self.saved_starts):
                await asyncio.to_thread(kept.prune)

    async def announce_changes(self) -> None:
        """Tell the clients now of a change that this process has just made to the rules."""
        await asyncio.to_thread(self.saved_starts.erase)
        if self._watcher:
            await self._watcher.check_rules()

    async def _chores(self) -> None:
        def tidy_and_ask_for_sync() -> object:
            with contextlib.suppress(PillionError):
                if not self.running:
                    self.conversations.tidy()
            return self.home.preferences.get("sync", "automatic") and self.sync

        if await asyncio.to_thread(tidy_and_ask_for_sync):
            self.sync.tick(self.sessions)

    async def close(self) -> None:
        if self._watcher:
            await self._watcher.stop()
        for session in list(self.sessions):
            await session.close()
        for part in ("sync", "mcp_pool", "records", "models", "connections"):
            if part in self.__dict__:
                await self.__dict__[part].close()
        await asyncio.to_thread(self.home.close)
