"""The parts that all sessions of a process share. Each is imported and built on first use, to start quickly."""

import asyncio
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.core.language import speaking
from pillion.core.logs import log_crash, start_logging
from pillion.rules.personal import PersonalRules

if TYPE_CHECKING:
    from pillion.app.changes import Changes
    from pillion.app.session import Session
    from pillion.chat.running import RunningTurns
    from pillion.chat.store import ConversationStore
    from pillion.providers.connections import Connections
    from pillion.providers.models import Models
    from pillion.records.provider import RecordTools
    from pillion.sync.client import RulesSync
    from pillion.tools.mcp.pool import McpPool

WATCH_SECONDS = 0.3


class App:
    def __init__(self, home: Path) -> None:
        self.home = Home(home)
        start_logging(home)
        self.personal_rules = PersonalRules(self.home)
        self.sessions: list[Session] = []
        self.changes: Changes | None = None
        self._watcher: asyncio.Task[None] | None = None

    @cached_property
    def conversations(self) -> "ConversationStore":
        from pillion.chat.store import ConversationStore

        return ConversationStore(self.home.state)

    @cached_property
    def running(self) -> "RunningTurns":
        from pillion.chat.running import RunningTurns

        return RunningTurns(self.home)

    @cached_property
    def models(self) -> "Models":
        from pillion.providers.models import Models

        return Models(self.home)

    @cached_property
    def connections(self) -> "Connections":
        from pillion.providers.connections import Connections

        return Connections()

    @cached_property
    def mcp_pool(self) -> "McpPool":
        from pillion.tools.mcp.pool import McpPool

        return McpPool(self.home)

    @cached_property
    def records(self) -> "RecordTools":
        from pillion.records.provider import RecordTools

        return RecordTools(self.home)

    @cached_property
    def sync(self) -> "RulesSync":
        from pillion.sync.client import RulesSync

        return RulesSync(self.home, self.personal_rules, self.models, self.connections)

    def start_watching(self) -> None:
        """For hosts that stay up: notice what other processes change, keep MCP servers running, and sync."""
        from pillion.app.changes import Changes

        if self.changes is None:
            self.changes = Changes(self)
            self._watcher = asyncio.create_task(self._watch(self.changes))

    def announce_changes(self) -> None:
        """Tell the clients now of a change that this process has just made to the rules."""
        if self.changes:
            self.changes.check_rules()

    async def _watch(self, changes: "Changes") -> None:
        # The reply to `initialize` goes first.
        await asyncio.sleep(0.005)
        while True:
            for chore in (changes.poll_rules, changes.check_conversations, self._refresh_servers, self._sync):
                try:
                    chore()
                except PillionError:
                    # The next request that needs the broken file reports it.
                    pass
                except Exception as error:
                    log_crash(chore.__name__, error)
            await asyncio.sleep(WATCH_SECONDS)

    def _refresh_servers(self) -> None:
        for session in self.sessions:
            with speaking(session.locale):
                session.mcp_servers.refresh()

    def _sync(self) -> None:
        if self.home.preferences.get("sync", "automatic"):
            self.sync.tick()
        # Sync may have turned itself off, and have that to say.
        for notice in self.sync.take_notices() if "sync" in self.__dict__ else ():
            for session in self.sessions:
                session.client.show_warning(notice)

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        for session in list(self.sessions):
            await session.close()
        for part in ("sync", "mcp_pool", "records", "models", "connections"):
            if part in self.__dict__:
                await self.__dict__[part].close()
        self.home.close()
