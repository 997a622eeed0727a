"""Project rules and templates."""

import asyncio
import contextlib

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.errors import NotConfigured
from pillion.rules.inspection import RuleInspector
from pillion.rules.templates import all_templates, find_template
from pillion_protocol.base import Empty
from pillion_protocol.project_rules import (
    ApplyTemplateParams,
    ListRulesParams,
    PrivateRulesParams,
    RuleList,
    RuleProblem,
    RuleProblems,
    RuleTemplateList,
)
from pillion_protocol.rules import Rules, RulesFile


def _inspector(session: Session) -> RuleInspector:
    return RuleInspector(session.app.personal_rules, session.project_rules, session.workspace)


async def list_rules(session: Session, params: ListRulesParams) -> RuleList:
    """Every rule, and whether it is in force: personal, scoped, the workspace's, and other assistants' own."""

    def review() -> RuleList:
        models, profile = session.app.models, None
        # With no model set up, the budget is the one of the settings.
        with contextlib.suppress(NotConfigured):
            profile = models.profile(models.choose(params.model))
        return RuleList(rules=[info for info, _ in _inspector(session).all(try_globs=False, profile=profile)])

    return await asyncio.to_thread(review)


async def check_rules(session: Session, params: Empty) -> RuleProblems:
    """The problems of all rule files, as the editor's diagnostics show them: also globs that match no file."""
    reviewed = await asyncio.to_thread(_inspector(session).all, try_globs=True)
    reviewed = [(info, problems) for info, problems in reviewed if info.kind != "user" or info.enabled]
    return RuleProblems(
        problems=[RuleProblem(path=info.path, **each._asdict()) for info, problems in reviewed for each in problems]
    )


async def open_private_rules(session: Session, params: PrivateRulesParams) -> RulesFile:
    """Create the user's private rules for this project, in home, and ask the editor to show them."""
    path = await session.order.run(session.project_rules.ensure_private_file, params.uri)
    return RulesFile(path=str(path), shown=await session.client.show(path.as_uri()))


@blocking
def list_rule_templates(session: Session, params: Empty) -> RuleTemplateList:
    """Ready-made rules in English and Chinese, those in the client's language first."""
    return RuleTemplateList(templates=all_templates())


async def apply_rule_template(session: Session, params: ApplyTemplateParams) -> Rules:
    """Add a template to the end of the rules."""
    personal = session.app.personal_rules
    rules = await session.order.run(lambda: personal.append(find_template(params.id).content, params.scope))
    await session.app.announce_changes()
    return rules
