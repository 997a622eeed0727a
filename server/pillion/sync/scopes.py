"""This machine's scopes as sync sees and changes them."""

from pillion.rules.personal import PersonalRules, revision_of
from pillion.sync.memory import SyncMemory
from pillion_protocol.rules import Rules
from pillion_protocol.sync import SyncedScope

NOTHING = SyncedScope()


def as_synced(rules: Rules) -> SyncedScope:
    return SyncedScope(content=rules.content, enabled=rules.enabled)


def local_names(personal: PersonalRules, memory: SyncMemory) -> list[str]:
    return sorted({*personal.scopes().names(), *personal.switched_off(), *memory.base})


def keep_in_history(personal: PersonalRules, scope: str, content: str) -> None:
    """For the backend's text, when this machine replaces it without ever having saved it."""
    if content and all(version.revision != revision_of(content) for version in personal.history.versions(scope)):
        personal.history.record(scope, revision_of(content), content)
        # The current text goes back on top.
        personal.get(scope)


def adopt(personal: PersonalRules, seen: Rules, wanted: SyncedScope) -> None:
    """Raises Conflict if the text has changed since it was seen."""
    if wanted.content != seen.content:
        personal.save(wanted.content, seen.scope, expected_revision=seen.revision)
    if wanted.enabled != seen.enabled:
        personal.toggle(seen.scope, wanted.enabled)
