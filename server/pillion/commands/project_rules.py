"""Project rules and templates."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.project_rules import ApplyTemplateParams, RuleList, RuleProblems, RuleTemplateList
from pillion_protocol.rules import Rules, RulesFile


async def list_rules(session: Session, params: Empty) -> RuleList:
    """The personal rules, the scoped prompts that have a file, and every rule file of the workspace."""
    raise NotImplementedError


async def check_rules(session: Session, params: Empty) -> RuleProblems:
    """The problems of all rule files, as the editor's diagnostics show them."""
    raise NotImplementedError


async def open_private_rules(session: Session, params: Empty) -> RulesFile:
    """Create the user's private rules for this project, in home, and ask the editor to show them."""
    raise NotImplementedError


async def list_rule_templates(session: Session, params: Empty) -> RuleTemplateList:
    """Ready-made rules in English and Chinese, those in the client's language first."""
    raise NotImplementedError


async def apply_rule_template(session: Session, params: ApplyTemplateParams) -> Rules:
    """Add a template to the end of the rules."""
    raise NotImplementedError
