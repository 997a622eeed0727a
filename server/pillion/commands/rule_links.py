"""The personal rules in other assistants, and theirs in Pillion."""

import asyncio

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.workspace import path_of
from pillion.rules.assistants import find_assistant
from pillion.rules.importing import RuleImporter
from pillion.rules.links.states import describe_links
from pillion.rules.offer import FirstRunOffer
from pillion_protocol.base import Empty
from pillion_protocol.rule_links import (
    AnswerOfferParams,
    ImportedRules,
    ImportRulesParams,
    LinkParams,
    RuleLinkList,
    RulesOffer,
)


def _links(session: Session) -> RuleLinkList:
    personal = session.app.personal_rules
    links = describe_links(personal.links.store.all(), personal.get())
    return RuleLinkList(
        links=[link for link in links if link.linked], available=[link for link in links if not link.linked]
    )


async def _after_change(session: Session) -> RuleLinkList:
    await session.app.announce_changes()
    return await asyncio.to_thread(_links, session)


def _importer(session: Session) -> RuleImporter:
    return RuleImporter(session.home, session.app.personal_rules, session.project_rules.loader)


def _offer(session: Session) -> FirstRunOffer:
    return FirstRunOffer(session.home, session.app.personal_rules, _importer(session))


@blocking
def list_rule_links(session: Session, params: Empty) -> RuleLinkList:
    """The assistants that follow the personal rules, with the state of each link, and those that could."""
    return _links(session)


async def link_rules(session: Session, params: LinkParams) -> RuleLinkList:
    """Put the personal rules where these assistants read them, and keep them current. It also mends a stale link."""
    await session.order.run(session.app.personal_rules.link, list(map(find_assistant, params.names)))
    return await _after_change(session)


async def unlink_rules(session: Session, params: LinkParams) -> RuleLinkList:
    """Take the personal rules out of these assistants' files, which are then as they were before."""
    await session.order.run(session.app.personal_rules.unlink, list(map(find_assistant, params.names)))
    return await _after_change(session)


async def import_rules(session: Session, params: ImportRulesParams) -> ImportedRules:
    """Add other assistants' user-level rules, or one file, to the personal rules. What is there already is skipped."""
    file = None if params.path is None else path_of(params.path)
    if params.path is not None and file is None:
        raise InvalidInput(tr("Give an absolute path or a file: URI."))
    importer = _importer(session)
    imported = await session.order.run(lambda: importer.save(importer.draft(file), raise_limit=params.raise_limit))
    await session.app.announce_changes()
    return imported


@blocking
def get_rules_offer(session: Session, params: Empty) -> RulesOffer:
    """For a first run: the question whether to import and link the rules found in other assistants."""
    return _offer(session).current()


async def answer_rules_offer(session: Session, params: AnswerOfferParams) -> RuleLinkList:
    """Import and link in one step, or decline. Either way the offer is not made again."""
    await session.order.run(lambda: _offer(session).answer(accept=params.accept))
    return await _after_change(session)
