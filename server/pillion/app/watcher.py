"""Tells clients when the rules or the conversations change, whichever window or editor changed them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from pillion.chat.store import ConversationStore
from pillion.core.client import Client
from pillion.core.errors import PillionError
from pillion.core.language import speaking
from pillion.core.logs import log_crash
from pillion.rules.links.keeper import LinkKeeper
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import GLOBAL
from pillion.tools.mcp.servers import McpServers
from pillion_protocol.base import Empty

WATCH_SECONDS = 0.3


class Listener(Protocol):
    """A session, as the app sees it."""

    client: Client
    locale: str | None
    mcp_servers: McpServers

    async def close(self) -> None: ...


class Watcher:
    def __init__(
        self,
        personal_rules: PersonalRules,
        conversations: ConversationStore,
        sessions: Sequence[Listener],
        sync: Callable[[], Awaitable[None]],
    ) -> None:
        self._personal = personal_rules
        self._store = conversations
        self._sessions = sessions
        self._chores = (self.poll_rules, self._check_conversations, self._refresh_servers, sync)
        self._rules: dict[str, object] | None = None
        self._rules_at_last_poll: dict[str, object] = {}
        self._rule_list: object = None
        self._keeper = LinkKeeper(personal_rules)
        self._conversations: object = None
        self._announcing = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        def first_look() -> None:
            self._rules, self._rule_list = self._personal.fingerprints(), self._personal.list_fingerprint()
            self._conversations = self._store.fingerprint()

        with contextlib.suppress(PillionError):
            await asyncio.to_thread(first_look)
        self._task = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _watch(self) -> None:
        # The reply to `initialize` goes first.
        await asyncio.sleep(0.005)
        # Each has its own pace, so one that waits for a lock holds up no other.
        await asyncio.gather(*map(_repeat, self._chores))

    async def poll_rules(self) -> None:
        """A change counts once two polls agree on it, since the first may have met a half-written file."""
        last, self._rules_at_last_poll = self._rules_at_last_poll, await asyncio.to_thread(self._personal.fingerprints)
        if last == self._rules_at_last_poll:
            await asyncio.to_thread(self._personal.note_hand_edits, last)
            if last != self._rules:
                await self.check_rules()
            await self._check_rule_list(anyway=await asyncio.to_thread(self._keeper.look, last[GLOBAL]))

    async def check_rules(self) -> None:
        async with self._announcing:
            before, now = self._rules, await asyncio.to_thread(self._personal.fingerprints)
            self._rules = now
            for scope in sorted({*before, *now}) if before is not None else ():
                for session in list(self._sessions) if before and before.get(scope) != now.get(scope) else ():
                    with speaking(session.locale):
                        session.client.notify("rulesChanged", await asyncio.to_thread(self._personal.get, scope))
        await self._check_rule_list()

    async def _check_rule_list(self, *, anyway: bool = False) -> None:
        async with self._announcing:
            before, self._rule_list = self._rule_list, await asyncio.to_thread(self._personal.list_fingerprint)
        for session in self._sessions if anyway or before != self._rule_list else ():
            session.client.notify("ruleListChanged", Empty())

    async def _check_conversations(self) -> None:
        before, self._conversations = self._conversations, await asyncio.to_thread(self._store.fingerprint)
        if before != self._conversations:
            for session in self._sessions:
                session.client.notify("conversationsChanged", Empty())

    async def _refresh_servers(self) -> None:
        for session in list(self._sessions):
            with speaking(session.locale):
                await session.mcp_servers.refresh()


async def _repeat(chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except PillionError:
            # The next request that needs the broken file reports it.
            pass
        except Exception as error:
            log_crash(chore.__name__, error)
        await asyncio.sleep(WATCH_SECONDS)
