"""The personal rules and scoped prompts."""

import asyncio

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.diffs import unified_diff
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.workspace import path_of
from pillion.rules import scope_edits
from pillion.rules.scopes import BUILT_IN, check_name
from pillion_protocol.base import Empty
from pillion_protocol.rules import (
    DiffRulesParams,
    RevisionParams,
    RuleHistory,
    Rules,
    RulesDiff,
    RulesFile,
    SaveRulesParams,
    SaveScopeParams,
    Scope,
    ScopeList,
    ScopeNameParams,
    ScopeParams,
    ToggleRulesParams,
)


@blocking
def get_rules(session: Session, params: ScopeParams) -> Rules:
    """The text and state of the personal rules, or of one scope. A missing rules file is made, empty."""
    session.app.personal_rules.create_if_missing()
    return session.app.personal_rules.get(params.scope)


async def save_rules(session: Session, params: SaveRulesParams) -> Rules:
    """Replace the text. A new scope's name creates that scope. A refused save changes nothing."""
    rules = await session.order.run(
        session.app.personal_rules.save, params.content, params.scope, params.expected_revision
    )
    await session.app.announce_changes()
    return rules


async def toggle_rules(session: Session, params: ToggleRulesParams) -> Rules:
    """Switch the personal rules, a scope or one rule file. Personal rules that are off take the scopes with them."""
    scope = params.scope
    if params.path is not None:
        if scope:
            raise InvalidInput(tr("Give a scope or a path, not both."))
        # `listRules` gives the personal files by path too.
        path = path_of(params.path)
        scope = await asyncio.to_thread(session.app.personal_rules.scope_at, path) if path else None
        if scope is None:
            rules = await session.order.run(session.project_rules.toggle, params.path, params.enabled)
            await session.app.announce_changes()
            return rules
    rules = await session.order.run(session.app.personal_rules.toggle, scope, params.enabled)
    await session.app.announce_changes()
    return rules


async def open_rules_file(session: Session, params: ScopeParams) -> RulesFile:
    """Create the file if it is missing, and ask the editor to show it."""
    path = await session.order.run(session.app.personal_rules.ensure_file, params.scope)
    return RulesFile(path=str(path), shown=await session.client.show(path.as_uri()))


@blocking
def list_scopes(session: Session, params: Empty) -> ScopeList:
    """The built-in scopes, `global` first, and the user's own."""
    scopes, off = session.app.personal_rules.scopes(), session.app.personal_rules.switched_off()
    definitions = {name: scopes.definition(name) for name in scopes.names()}
    return ScopeList(
        scopes=[
            Scope(
                name=name,
                globs=list(definition.globs),
                includes=list(definition.includes),
                enabled=name not in off,
                built_in=name in BUILT_IN,
                max_length=scopes.max_length(name),
                problem=scopes.fault(name),
            )
            for name, definition in definitions.items()
        ]
    )


async def save_scope(session: Session, params: SaveScopeParams) -> ScopeList:
    """Change a scope's globs, includes or limit, or make a scope. Its text is saved with `saveRules`."""
    await session.order.run(scope_edits.save_scope, session.home, params)
    await session.app.announce_changes()
    return await list_scopes(session, Empty())


async def remove_scope(session: Session, params: ScopeNameParams) -> ScopeList:
    """Remove a scope's table, file and switch. Its text stays in the history. A built-in one returns to how it came."""
    await session.order.run(scope_edits.remove_scope, session.home, session.app.personal_rules, params.name)
    await session.app.announce_changes()
    return await list_scopes(session, Empty())


@blocking
def list_rule_history(session: Session, params: ScopeParams) -> RuleHistory:
    """Every version seen, hand edits included, newest first."""
    personal = session.app.personal_rules
    personal.note_hand_edits()
    return RuleHistory(versions=personal.history.versions(personal.get(params.scope).scope))


@blocking
def diff_rules(session: Session, params: DiffRulesParams) -> RulesDiff:
    """A stored version's text, and how another version differs from it."""
    personal = session.app.personal_rules
    current = personal.get(params.scope)
    old = personal.history.content(current.scope, params.revision)
    new = personal.history.content(current.scope, params.against) if params.against else current.content
    return RulesDiff(diff=unified_diff(old, new, params.revision, params.against or current.revision), content=old)


async def restore_rules(session: Session, params: RevisionParams) -> Rules:
    """Save a stored version again. The text that it replaces stays in the history."""
    personal, scope = session.app.personal_rules, check_name(params.scope)
    content = await asyncio.to_thread(lambda: personal.history.content(scope, params.revision))
    return await save_rules(session, SaveRulesParams(scope=params.scope, content=content))
