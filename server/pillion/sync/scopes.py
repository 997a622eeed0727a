"""This machine's scopes as sync sees and changes them. Every call here blocks."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from pillion.core.config_edit import edit_config
from pillion.core.edited_files import check_reachable
from pillion.core.errors import Conflict, InvalidInput, Unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.settings import Settings
from pillion.rules.personal import PersonalRules, revision_of
from pillion.rules.scopes import BUILT_IN, Scopes
from pillion.rules.settings import ScopeTable
from pillion.sync.memory import SyncMemory
from pillion_protocol.rules import Rules
from pillion_protocol.sync import SyncedScope

NOTHING = SyncedScope()
# The keys of a scope's table that travel with it.
DEFINITION = ("globs", "includes")


class LocalScope(NamedTuple):
    rules: Rules
    synced: SyncedScope
    # Why it can be neither sent nor replaced.
    problem: str | None


class LocalScopes:
    def __init__(self, home: Home, personal: PersonalRules) -> None:
        self._home = home
        self._personal = personal

    def names(self, memory: SyncMemory) -> list[str]:
        return sorted({*self._personal.scopes().names(), *self._personal.switched_off(), *memory.base})

    def note_hand_edits(self) -> None:
        self._personal.note_hand_edits()

    def fingerprint(self) -> object:
        return self._personal.fingerprints(), self._home.settings().values.get("scopes")

    def read(self, scope: str, memory: SyncMemory) -> LocalScope:
        rules = self._personal.get(scope)
        problem, path = rules.problem, Path(rules.path)
        if not (problem or rules.content or os.path.lexists(path)):
            # Taken for a deletion, this would empty the rules on every machine.
            had_text = rules.path == memory.rules_path and bool(memory.base.get(scope, NOTHING).content)
            try:
                check_reachable(path, self._home.path, had_text=had_text)
            except Unreadable as error:
                problem = str(error)
        definition = {} if problem else _definition(self._home.settings(), scope)
        return LocalScope(rules, SyncedScope(content=rules.content, enabled=rules.enabled, **definition), problem)

    def keep_in_history(self, scope: str, content: str) -> None:
        """For the backend's text, when this machine replaces it without ever having saved it."""
        history, revision = self._personal.history, revision_of(content)
        if content and all(version.revision != revision for version in history.versions(scope)):
            with self._home.lock("rules"):
                history.record(scope, revision, content)
                # The current text goes back on top.
                current = self._personal.get(scope)
                history.record(scope, current.revision, current.content)

    def adopt(self, seen: LocalScope, wanted: SyncedScope) -> None:
        """Raises Conflict if the scope has changed since it was seen."""
        scope = seen.rules.scope
        if any(getattr(wanted, key) != getattr(seen.synced, key) for key in DEFINITION):
            self._define(seen, wanted)
        if wanted.content != seen.synced.content:
            self._personal.save(wanted.content, scope, expected_revision=seen.rules.revision)
        if wanted.enabled != seen.synced.enabled:
            self._personal.toggle(scope, wanted.enabled)
        # Or a scope that was removed elsewhere would stay in the list here, as an empty file.
        if wanted == NOTHING != seen.synced and scope not in BUILT_IN:
            self._personal.discard(scope)

    def _define(self, seen: LocalScope, wanted: SyncedScope) -> None:
        scope = seen.rules.scope
        with edit_config(self._home) as config:
            if _definition(config.settings, scope) != seen.synced.model_dump(include=set(DEFINITION)):
                raise Conflict(tr("The settings have changed since you opened them. Nothing was saved."))
            for key in DEFINITION:
                config.set(("scopes", scope, key), getattr(wanted, key))
            if not config.settings.values.get("scopes", {}).get(scope):
                config.set(("scopes", scope), None)
            if fault := Scopes(config.settings).fault(scope):
                raise InvalidInput(fault)


def _definition(settings: Settings, scope: str) -> dict[str, Any]:
    table = settings.table(ScopeTable, "scopes", scope)
    return {key: getattr(table, key) for key in DEFINITION}
