"""One sync: compare each scope with its base, send what is new here, then save what is new there."""

import logging

from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, PillionError
from pillion.core.threads import finish_in_thread
from pillion.rules.scopes import GLOBAL
from pillion.sync.memory import SyncMemory, SyncMemoryStore
from pillion.sync.merge import merge_scope
from pillion.sync.remote import RemoteCopy
from pillion.sync.scopes import DEFINITION, NOTHING, LocalScope, LocalScopes
from pillion_protocol.sync import SyncedRules, SyncedScope, SyncStatus

# Each scope that is free of conflict, as it is here and as it should be on both sides.
_Agreed = dict[str, tuple[LocalScope, SyncedScope]]

log = logging.getLogger(__name__)


class SyncRound:
    """Changes `memory` as it goes, and the caller stores it however the round ends."""

    def __init__(self, local: LocalScopes, remote: RemoteCopy, store: SyncMemoryStore, memory: SyncMemory) -> None:
        self._local = local
        self._remote = remote
        self._store = store
        self._memory = memory
        self._problems: list[str] = []
        self._pushed = self._pulled = False

    async def run(self, copy: SyncedRules) -> None:
        """Raises Conflict when either side moved meanwhile. It can then be run again."""
        memory, self._problems = self._memory, []
        agreed = await finish_in_thread(self._compare, copy)
        changed = {scope: goal for scope, (here, goal) in agreed.items() if goal != _theirs(copy, here)}
        if changed:
            await finish_in_thread(self._prepare_to_send, copy, agreed, list(changed))
            copy = await self._remote.replace(copy.model_copy(update={"scopes": copy.scopes | changed}))
            memory.revision, memory.digest, memory.unanswered, self._pushed = copy.revision, copy.digest, {}, True
        await finish_in_thread(self._adopt, agreed)
        memory.status, memory.synced_at = self._status(), timestamp()
        memory.note_error(" ".join(self._problems) or None)
        log.log(logging.DEBUG if memory.status == "unchanged" else logging.INFO, "Sync: %s", memory.status)

    def _review_base(self, copy: SyncedRules) -> None:
        """A base that one side does not descend from would make its missing text look like a deletion."""
        memory = self._memory
        # Other machines may since have taken a restored copy past the revision that this one knows.
        diverged = copy.revision < memory.revision or memory.digest not in (None, copy.ancestor)
        account = self._remote.account(copy)
        if copy.copy_id != memory.copy_id or diverged:
            memory.base, memory.unanswered = {}, {}
            if memory.copy_id or memory.account not in (None, account):
                # What only this machine has may go to its own user's copy, and to an empty one.
                is_others = copy.scopes and copy.copy_id != memory.copy_id and account != memory.account
                memory.unrelated = {*copy.scopes, *(self._local.names(memory) if is_others else ())}
        rules = self._local.read(GLOBAL, memory).rules
        if rules.path != memory.rules_path and not rules.content.strip():
            memory.base.pop(GLOBAL, None)
            memory.unanswered.pop(GLOBAL, None)
        for scope, (was_here, sent) in memory.unanswered.items():
            if copy.scopes.get(scope) == sent:
                memory.base[scope] = was_here
        memory.copy_id, memory.revision, memory.digest = copy.copy_id, copy.revision, copy.digest
        memory.account, memory.rules_path, memory.unanswered = account, rules.path, {}

    def _compare(self, copy: SyncedRules) -> _Agreed:
        self._local.note_hand_edits()
        self._review_base(copy)
        memory, agreed, conflicts = self._memory, _Agreed(), {}
        for scope in sorted({*self._local.names(memory), *copy.scopes}):
            try:
                here = self._local.read(scope, memory)
            except InvalidInput as error:
                self._problems.append(str(error))
                continue
            if here.problem:
                self._problems.append(here.problem)
                continue
            theirs = _theirs(copy, here)
            goal = merge_scope(
                memory.base.get(scope, NOTHING) if scope in copy.scopes else NOTHING, here.synced, theirs
            )
            if (
                goal is None
                or (scope in memory.unrelated and here.synced.content != theirs.content)
                or (goal.content != theirs.content and len(goal.content) > here.rules.max_length)
            ):
                conflicts[scope] = theirs
            else:
                agreed[scope] = here, goal
        memory.conflicts = conflicts
        memory.unrelated -= set(agreed)
        return agreed

    def _prepare_to_send(self, copy: SyncedRules, agreed: _Agreed, changed: list[str]) -> None:
        for scope in changed:
            self._local.keep_in_history(scope, copy.scopes.get(scope, NOTHING).content)
        self._memory.unanswered = {scope: (here.synced, goal) for scope, (here, goal) in agreed.items()}
        self._store.save(self._memory)

    def _adopt(self, agreed: _Agreed) -> None:
        memory = self._memory
        # The backend now holds all that was here. If a save below fails, that is the base to go on from.
        memory.base |= {scope: here.synced for scope, (here, _) in agreed.items()}
        for scope, (here, goal) in agreed.items():
            try:
                self._local.adopt(here, goal)
            except Conflict:
                raise
            except PillionError as error:
                self._problems.append(f"{scope}: {error}")
            else:
                memory.base[scope] = goal
                self._pulled |= goal != here.synced
        memory.base = {scope: version for scope, version in memory.base.items() if version != NOTHING}

    def _status(self) -> SyncStatus:
        if self._memory.conflicts:
            return "conflict"
        if self._pushed:
            return "merged" if self._pulled else "pushed"
        return "pulled" if self._pulled else "unchanged"


def _theirs(copy: SyncedRules, here: LocalScope) -> SyncedScope:
    """A backend that gives no digest stores no globs either, and that is not their removal."""
    theirs = copy.scopes.get(here.rules.scope, NOTHING)
    return theirs if copy.digest else theirs.model_copy(update=here.synced.model_dump(include=set(DEFINITION)))
