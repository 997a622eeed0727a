"""One sync: compare each scope with its base, send what is new here, then save what is new there."""

import asyncio
import logging

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, PillionError
from pillion.rules.personal import PersonalRules
from pillion.rules.scopes import GLOBAL
from pillion.sync.memory import SyncMemory, SyncMemoryStore
from pillion.sync.merge import merge_switch, merge_text
from pillion.sync.remote import RemoteCopy
from pillion.sync.scopes import NOTHING, adopt, as_synced, keep_in_history, local_names
from pillion_protocol.rules import Rules
from pillion_protocol.sync import SyncedRules, SyncedScope, SyncStatus

log = logging.getLogger(__name__)


class SyncRound:
    """Changes `memory` as it goes, and the caller stores it however the round ends."""

    def __init__(self, personal: PersonalRules, remote: RemoteCopy, store: SyncMemoryStore, memory: SyncMemory) -> None:
        self._personal = personal
        self._remote = remote
        self._store = store
        self._memory = memory
        self._pushed = self._pulled = False

    async def run(self, copy: SyncedRules) -> None:
        """Raises Conflict when either side moved meanwhile. It can then be run again."""
        memory = self._memory
        self._review_base(copy)
        problems: list[str] = []
        agreed = await self._compare(copy, problems)
        changed = {rules.scope: goal for rules, goal in agreed if goal != copy.scopes.get(rules.scope, NOTHING)}
        if changed:
            for scope in changed:
                keep_in_history(self._personal, scope, copy.scopes.get(scope, NOTHING).content)
            memory.unanswered = {rules.scope: (as_synced(rules), goal) for rules, goal in agreed}
            self._store.save(memory)
            copy = await self._remote.replace(copy.model_copy(update={"scopes": copy.scopes | changed}))
            memory.revision, memory.unanswered, self._pushed = copy.revision, {}, True
        # The backend now holds all that was here. If a save below fails, that is the base to go on from.
        memory.base |= {rules.scope: as_synced(rules) for rules, _ in agreed}
        for rules, goal in agreed:
            try:
                adopt(self._personal, rules, goal)
            except Conflict:
                raise
            except PillionError as error:
                problems.append(f"{rules.scope}: {error}")
            else:
                memory.base[rules.scope] = goal
                self._pulled |= goal != as_synced(rules)
        memory.base = {scope: version for scope, version in memory.base.items() if version != NOTHING}
        memory.status, memory.synced_at, memory.error = self._status(), timestamp(), " ".join(problems) or None
        log.log(logging.DEBUG if memory.status == "unchanged" else logging.INFO, "Sync: %s", memory.status)

    def _review_base(self, copy: SyncedRules) -> None:
        """A base that one side does not descend from would make its missing text look like a deletion."""
        memory, rules = self._memory, self._personal.get()
        # Erased, another account's, or restored from a backup.
        if copy.copy_id != memory.copy_id or copy.revision < memory.revision:
            memory.base, memory.unanswered = {}, {}
        if rules.path != memory.rules_path and not rules.content.strip():
            memory.base.pop(GLOBAL, None)
            memory.unanswered.pop(GLOBAL, None)
        for scope, (was_here, sent) in memory.unanswered.items():
            if copy.scopes.get(scope) == sent:
                memory.base[scope] = was_here
        memory.copy_id, memory.revision, memory.rules_path = copy.copy_id, copy.revision, rules.path
        memory.unanswered = {}

    async def _compare(self, copy: SyncedRules, problems: list[str]) -> list[tuple[Rules, SyncedScope]]:
        """Each scope that is free of conflict, as it is here and as it should be on both sides."""
        agreed, conflicts = [], {}
        for scope in sorted({*local_names(self._personal, self._memory), *copy.scopes}):
            try:
                rules = self._personal.get(scope)
            except InvalidInput as error:
                problems.append(str(error))
                continue
            if rules.problem:
                problems.append(rules.problem)
                continue
            theirs = copy.scopes.get(scope, NOTHING)
            base = self._memory.base.get(scope, NOTHING) if scope in copy.scopes else NOTHING
            content = await asyncio.to_thread(merge_text, base.content, rules.content, theirs.content)
            if content is None or (content != theirs.content and len(content) > rules.max_length):
                conflicts[scope] = theirs
            else:
                enabled = merge_switch(base.enabled, rules.enabled, theirs.enabled)
                agreed.append((rules, SyncedScope(content=content, enabled=enabled)))
        self._memory.conflicts = conflicts
        return agreed

    def _status(self) -> SyncStatus:
        if self._memory.conflicts:
            return "conflict"
        if self._pushed:
            return "merged" if self._pulled else "pushed"
        return "pulled" if self._pulled else "unchanged"
