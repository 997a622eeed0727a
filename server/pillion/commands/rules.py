"""The personal rules and scoped prompts."""

from pillion.app.session import Session
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.text import unified_diff
from pillion.core.workspace import path_of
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
    Scope,
    ScopeList,
    ScopeParams,
    ToggleRulesParams,
)


async def get_rules(session: Session, params: ScopeParams) -> Rules:
    """The text and state of the personal rules, or of one scope."""
    return session.app.personal_rules.get(params.scope)


async def save_rules(session: Session, params: SaveRulesParams) -> Rules:
    """Replace the text. A new scope's name creates that scope. A refused save changes nothing."""
    rules = session.app.personal_rules.save(params.content, params.scope, params.expected_revision)
    session.app.announce_changes()
    return rules


async def toggle_rules(session: Session, params: ToggleRulesParams) -> Rules:
    """Switch the personal rules, a scope or one project rule. Personal rules that are off take the scopes with them."""
    scope = params.scope
    if params.path is not None:
        if scope:
            raise InvalidInput(tr("Give a scope or a path, not both."))
        # `listRules` gives the personal files by path too.
        path = path_of(params.path)
        scope = session.app.personal_rules.scope_at(path) if path else None
        if scope is None:
            return await session.project_rules.toggle(params.path, params.enabled)
    rules = session.app.personal_rules.toggle(scope, params.enabled)
    session.app.announce_changes()
    return rules


async def open_rules_file(session: Session, params: ScopeParams) -> RulesFile:
    """Create the file if it is missing, and ask the editor to show it."""
    path = session.app.personal_rules.ensure_file(params.scope)
    return RulesFile(path=str(path), shown=await session.client.show(path.as_uri()))


async def list_scopes(session: Session, params: Empty) -> ScopeList:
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
            )
            for name, definition in definitions.items()
        ]
    )


async def list_rule_history(session: Session, params: ScopeParams) -> RuleHistory:
    """Every version seen, hand edits included, newest first."""
    personal = session.app.personal_rules
    return RuleHistory(versions=personal.history.versions(personal.get(params.scope).scope))


async def diff_rules(session: Session, params: DiffRulesParams) -> RulesDiff:
    """A stored version's text, and how another version differs from it."""
    personal = session.app.personal_rules
    current = personal.get(params.scope)
    old = personal.history.content(current.scope, params.revision)
    new = personal.history.content(current.scope, params.against) if params.against else current.content
    return RulesDiff(diff=unified_diff(old, new, params.revision, params.against or current.revision), content=old)


async def restore_rules(session: Session, params: RevisionParams) -> Rules:
    """Save a stored version again. The text that it replaces stays in the history."""
    content = session.app.personal_rules.history.content(check_name(params.scope), params.revision)
    return await save_rules(session, SaveRulesParams(scope=params.scope, content=content))
