"""How each assistant's link stands now. Nothing here writes."""

import os
from pathlib import Path

from pillion.core.errors import PillionError
from pillion.core.language import tr
from pillion.core.text import encodable
from pillion.rules.assistants import ASSISTANTS, Assistant
from pillion.rules.links.links import sharing
from pillion.rules.links.plan import plan_update, same_file
from pillion.rules.links.store import Link
from pillion.rules.links.target import instruction_file, text_at
from pillion_protocol.rule_links import LinkState, RuleLink
from pillion_protocol.rules import Rules


def describe_links(links: dict[str, Link], rules: Rules) -> list[RuleLink]:
    """Every assistant, linked or not."""
    return [_describe(assistant, links, rules) for assistant in ASSISTANTS]


def _describe(assistant: Assistant, links: dict[str, Link], rules: Rules) -> RuleLink:
    link = links.get(assistant.name)
    folder = Path(link.folder) if link else assistant.folder()
    state, problem = _state(link, rules, bool(sharing(link, links.values()))) if link else ("unlinked", None)
    return RuleLink(
        name=assistant.name,
        title=assistant.title,
        path=encodable(link.path if link else str(instruction_file(assistant, folder))),
        installed=os.path.isdir(folder),
        linked=link is not None,
        state=state,
        problem=problem and encodable(problem),
        kept_edit=link.kept_edit if link else None,
    )


def _state(link: Link, rules: Rules, is_shared: bool) -> tuple[LinkState, str | None]:
    assistant, folder = link.assistant, Path(link.folder)
    if assistant.override and text_at(override := folder / assistant.override).strip():
        return "masked", tr("{title} reads {path} instead.", title=assistant.title, path=override)
    if same_file(link.path, rules.path):
        cause = tr("{path} is the rules file itself, so it cannot be switched off.", path=link.path)
        return ("current", None) if rules.enabled else ("stale", cause)
    try:
        plan = plan_update(link, rules, is_shared)
    except PillionError as error:
        return "stale", str(error)
    if plan.too_long:
        message = tr(
            "With the rules, {path} would have {length:,} characters, and {title} reads {limit:,}. They are left out.",
            path=link.path,
            length=plan.too_long,
            title=assistant.title,
            limit=assistant.max_length,
        )
        return "tooLong", message
    if not plan.changes and str(instruction_file(assistant, folder)) == link.path:
        return "current", None
    if plan.target.text is not None and not os.access(link.path, os.W_OK):
        return "stale", tr("{path} is read-only.", path=link.path)
    if any(block.is_edited for block in plan.target.blocks):
        return "stale", tr("Pillion's block was edited by hand. The next update moves that edit to the history.")
    return "stale", tr("It is out of date. Run: pillion rules link {name}", name=link.name)
