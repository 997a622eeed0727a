"""`pillion skills`."""

import argparse

from pillion.app.session import Session
from pillion.cli.terminal import in_session, print_json, print_table, printable, warn
from pillion.commands import skills as commands
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import one_line
from pillion_protocol.base import Empty
from pillion_protocol.skills import ImportSkillsParams, Skill, SkillId, ToggleSkillParams, UpdateSkillParams


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=_list, json=False)
    subparsers = parser.add_subparsers(metavar="ACTION", dest="action_name")
    for name, action, purpose in (
        ("list", _list, "list your skills, the built-in ones and this folder's"),
        ("show", _show, "print a skill's prompt"),
        ("on", _switch, "switch a skill on"),
        ("off", _switch, "switch a skill off"),
        ("import", _import, "copy skills from a folder, a JSON manifest or a git URL"),
        ("update", _update, "import a skill again from its source"),
        ("remove", _remove, "move one of your skills to the backups"),
    ):
        added = subparsers.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(action=action)
        if name == "import":
            added.add_argument("source", help="a git URL may end in #REF or #REF:FOLDER")
            added.add_argument("--replace", action="store_true", help="replace your skills of the same ids")
        elif name != "list":
            added.add_argument("id")
        if name == "update":
            added.add_argument("--replace", action="store_true", help="take the new version as it is, over your edits")
        if name in ("list", "show"):
            added.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    in_session(lambda session: arguments.action(session, arguments))
    return 0


def _state(skill: Skill) -> str:
    if skill.enabled and (missing := ", ".join(skill.missing_tools)):
        return tr("needs {missing}", missing=missing)
    return tr("on") if skill.enabled else tr("off")


async def _list(session: Session, arguments: argparse.Namespace) -> None:
    listing = await commands.list_skills(session, Empty())
    if arguments.json:
        print_json(listing)
        return
    print_table(
        ("ID", tr("From"), tr("State"), tr("Description")),
        ((skill.id, skill.origin, _state(skill), one_line(skill.description, 70)) for skill in listing.skills),
    )
    for skill in listing.skills:
        for problem in skill.problems:
            warn(f"{skill.path}: {problem}")


async def _show(session: Session, arguments: argparse.Namespace) -> None:
    skill = await commands.get_skill(session, parse(SkillId, vars(arguments)))
    if arguments.json:
        print_json(skill)
        return
    print(printable(skill.system_prompt), flush=True)
    warn(", ".join(filter(None, [skill.path, _state(skill), skill.source, skill.commit, *skill.problems])))


async def _switch(session: Session, arguments: argparse.Namespace) -> None:
    params = parse(ToggleSkillParams, {"id": arguments.id, "enabled": arguments.action_name == "on"})
    listing = await commands.toggle_skill(session, params)
    warn(next(f"{skill.id}: {_state(skill)}" for skill in listing.skills if skill.id == params.id))


async def _import(session: Session, arguments: argparse.Namespace) -> None:
    listing = await commands.import_skills(session, parse(ImportSkillsParams, vars(arguments)))
    print(printable("\n".join(listing.notes or ())))


async def _update(session: Session, arguments: argparse.Namespace) -> None:
    listing = await commands.update_skill(session, parse(UpdateSkillParams, vars(arguments)))
    print(printable("\n".join(listing.notes or ())))


async def _remove(session: Session, arguments: argparse.Namespace) -> None:
    await commands.remove_skill(session, parse(SkillId, vars(arguments)))
    backups = session.home.path / "backups" / "skills"
    print(printable(tr("Moved {id} to {backups}.", id=arguments.id, backups=backups)))
