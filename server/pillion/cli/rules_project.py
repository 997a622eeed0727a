"""The actions of `pillion rules` that look at the current folder, and the templates."""

import argparse
import os
from pathlib import Path

from pillion.app.session import Session
from pillion.cli.editor import edit_file
from pillion.cli.terminal import print_json, print_table, printable, warn
from pillion.commands import project_rules
from pillion.commands.chat import preview_request
from pillion.commands.project_rules import check_rules
from pillion.core.files import read_text
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.rules.templates import all_templates, find_template
from pillion_protocol.base import Empty
from pillion_protocol.chat import PreviewParams
from pillion_protocol.project_rules import ListRulesParams, RuleInfo


def _why_not(rule: RuleInfo) -> str:
    return "" if rule.status in ("inForce", "switchedOff") else rule.status


async def list_rules(session: Session, arguments: argparse.Namespace) -> None:
    listing = await project_rules.list_rules(session, ListRulesParams())
    if arguments.json:
        return print_json(listing)
    print_table(
        (tr("Rule"), tr("Kind"), tr("Switch"), tr("Mode"), tr("Globs"), tr("Not sent")),
        (
            (r.name, r.kind, "on" if r.enabled else "off", r.mode, ", ".join(r.globs), _why_not(r))
            for r in listing.rules
        ),
    )
    for rule in listing.rules:
        for problem in rule.problems:
            warn(f"{rule.name}: {problem}")
    return None


async def explain(session: Session, arguments: argparse.Namespace) -> None:
    params = {
        "files": [{"uri": Path(os.path.abspath(file)).as_uri()} for file in arguments.files],
        "scopes": [*filter(None, [arguments.scope]), *(arguments.scopes or ())],
        "rules": arguments.rules,
        "skills": arguments.skills,
    }
    preview = await preview_request(session, parse(PreviewParams, params))
    if arguments.json:
        return print_json(preview)
    print(printable(preview.system), end="\n\n")
    print_table(
        (tr("Sent"), tr("Kind"), tr("Source"), tr("Why"), tr("Length")),
        (
            (tr("yes") if entry.applied else tr("no"), entry.kind, entry.name, entry.reason, entry.length)
            for entry in preview.receipt
        ),
    )
    for warning in preview.warnings:
        warn(warning.message)
    return None


async def check(session: Session, arguments: argparse.Namespace) -> int:
    found = await check_rules(session, Empty())
    if arguments.json:
        print_json(found)
    elif not found.problems:
        print(tr("No problems."))
    else:
        here = f"{session.workspace.roots[0]}{os.sep}"
        for problem in found.problems:
            place = f"{problem.path.removeprefix(here)}:{problem.line + 1}"
            print(printable(f"{place}: {problem.severity}: {problem.message} [{problem.code}]".replace("\n", " ")))
    return 1 if found.problems else 0


async def private(session: Session, arguments: argparse.Namespace) -> None:
    rules = session.project_rules
    if arguments.what == "edit":
        edit_file(rules.ensure_private_file(None))
    elif arguments.what == "path":
        print(rules.ensure_private_file(None))
    elif os.path.lexists(path := rules.private_path(None)):
        print(printable(read_text(path)), end="")


async def templates(session: Session, arguments: argparse.Namespace) -> None:
    if arguments.id is None:
        print_table(("ID", tr("Title")), ((template.id, template.title) for template in all_templates()))
    elif arguments.add:
        rules = session.app.personal_rules.append(find_template(arguments.id).content, arguments.scope)
        warn(tr("Added to {path}.", path=rules.path))
    else:
        print(find_template(arguments.id).content, end="")
