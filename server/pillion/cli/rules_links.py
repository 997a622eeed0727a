"""The actions of `pillion rules` that concern other assistants, and the first run's offer."""

import argparse
import os
import sys
import unicodedata

from pillion.app.session import Session
from pillion.cli.terminal import in_session, print_json, print_table, printable, warn
from pillion.commands import rule_links as commands
from pillion.core.errors import PillionError
from pillion.core.language import tr
from pillion.rules.assistants import with_tilde
from pillion_protocol.base import Empty
from pillion_protocol.rule_links import AnswerOfferParams, ImportRulesParams, LinkParams, RuleLink


def _print_links(links: list[RuleLink]) -> None:
    states = {
        "current": tr("current"),
        "stale": tr("stale"),
        "tooLong": tr("too long"),
        "masked": tr("masked"),
        "unlinked": tr("not linked"),
    }
    print_table(
        (tr("Assistant"), tr("State"), tr("File")),
        ((link.name, states[link.state], with_tilde(link.path)) for link in links),
    )
    for link in links:
        if link.problem:
            warn(f"{link.name}: {link.problem}")
        if link.kept_edit:
            kept = tr("A hand edit of Pillion's block is kept: pillion rules diff {revision}", revision=link.kept_edit)
            warn(f"{link.name}: {kept}")


async def warn_of_links(session: Session) -> None:
    """After a change of the rules, for the links that it did not reach."""
    for link in (await commands.list_rule_links(session, Empty())).links:
        if link.problem:
            warn(f"{link.title}: {link.problem}")


async def link(session: Session, arguments: argparse.Namespace) -> None:
    listing = await commands.link_rules(session, LinkParams(names=arguments.names))
    _print_links([each for each in listing.links if each.name in map(str.lower, arguments.names)])


async def unlink(session: Session, arguments: argparse.Namespace) -> None:
    listing = await commands.unlink_rules(session, LinkParams(names=arguments.names))
    _print_links([each for each in listing.available if each.name in map(str.lower, arguments.names)])


async def links(session: Session, arguments: argparse.Namespace) -> None:
    listing = await commands.list_rule_links(session, Empty())
    if arguments.json:
        return print_json(listing)
    if shown := [*listing.links, *(each for each in listing.available if each.installed)]:
        _print_links(shown)
    if not listing.links:
        names = ", ".join(each.name for each in listing.available)
        warn(tr("Nothing is linked. Run `pillion rules link NAME`, with any of {names}.", names=names))
    return None


async def import_rules(session: Session, arguments: argparse.Namespace) -> None:
    path = arguments.file and os.path.abspath(os.path.expanduser(arguments.file))
    imported = await commands.import_rules(session, ImportRulesParams(path=path, raise_limit=arguments.raise_limit))
    for source in imported.sources:
        shown = with_tilde(source.path)
        if source.length:
            print(printable(tr("Imported {length:,} characters from {path}.", length=source.length, path=shown)))
        if source.problem:
            warn(f"{shown}: {source.problem}")
    if not any(source.length for source in imported.sources):
        print(tr("There is nothing new to import."))
    await warn_of_links(session)


def offer_rules() -> None:
    """Asks once, and only where a person can answer. Call it outside an event loop."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return
    try:
        if not (question := in_session(lambda session: commands.get_rules_offer(session, Empty())).question):
            return
        answer = unicodedata.normalize("NFKC", input(f"{question} [y/N] ")).strip().lower()
        params = AnswerOfferParams(accept=answer in ("y", "yes", "是", "好"))
        listing = in_session(lambda session: commands.answer_rules_offer(session, params))
    except EOFError:
        print()
    except PillionError as error:
        warn(str(error))
    else:
        if listing.links:
            _print_links(listing.links)
