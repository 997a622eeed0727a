"""`pillion rules`: the personal rules and scoped prompts. What concerns the workspace is in `rules_project`."""

import argparse
import asyncio
import importlib
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from pillion.app.session import Session
from pillion.cli import rules_links, rules_project
from pillion.cli.editor import edit_file
from pillion.cli.terminal import in_session, print_json, print_table, printable, warn
from pillion.commands import rules as commands
from pillion.core.errors import InvalidInput
from pillion.core.files import MAX_TEXT_BYTES, decode_text, no_such_file, read_text, unreadable
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import with_lf
from pillion.core.threads import finish_in_thread
from pillion.rules.assistants import BY_NAME
from pillion_protocol.rules import (
    DiffRulesParams,
    RevisionParams,
    Rules,
    SaveRulesParams,
    ScopeParams,
    ToggleRulesParams,
)

Action = Callable[[Session, argparse.Namespace], Awaitable[int | None]]
_STDIN_HELP = "absent or - reads standard input"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    scope_help = "a scoped prompt, such as database, instead of the personal rules"
    parser.add_argument("--scope", help=scope_help)
    parser.set_defaults(action=_show, json=False)
    subparsers = parser.add_subparsers(metavar="ACTION", dest="action_name")

    def add(name: str, action: Action, purpose: str, *, scoped: bool = True) -> argparse.ArgumentParser:
        added = subparsers.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(action=action)
        if scoped:
            added.add_argument("--scope", default=argparse.SUPPRESS, help=scope_help)
        return added

    show = add("show", _show, "print the rules")
    source = add("set", _set, "replace the rules").add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", metavar="TEXT", help=_STDIN_HELP)
    source.add_argument("--file", type=Path, help="take the text from this file")
    add("add", _add, "add a rule to the end").add_argument("text", nargs="*", metavar="TEXT", help=_STDIN_HELP)
    add("edit", _edit, "open the rules in $VISUAL or $EDITOR")
    add("path", _path, "print where the rules are stored")
    for name in ("on", "off"):
        switch = add(name, _switch, f"switch the rules, a scope or one rule file {name}")
        switch.add_argument("path", nargs="?", metavar="FILE", help="a project rule, or another assistant's own file")
    history = add("history", _history, "list the stored versions, newest first")
    diff = add("diff", _diff, "compare a stored version with the current text, or with another")
    diff.add_argument("revision", nargs="?", help="default: the version before the current one")
    diff.add_argument("against", nargs="?")
    add("restore", _restore, "save a stored version again").add_argument("revision")
    templates = add("templates", rules_project.templates, "list the templates, print one, or add one to the rules")
    templates.add_argument("id", nargs="?")
    templates.add_argument("--add", action="store_true", help="add it to the end of the rules")
    listing = add("list", rules_project.list_rules, "list every rule that this folder would use", scoped=False)
    explain = add("explain", rules_project.explain, "print the exact system text and its receipt", scoped=False)
    explain.add_argument("files", nargs="*", metavar="FILE", help="files to attach")
    for flag, purpose in (("scope", "a scope to name"), ("rule", "a manual rule"), ("skill", "a skill")):
        explain.add_argument(f"--{flag}", action="append", dest=f"{flag}s", metavar=flag.upper(), help=purpose)
    check = add("check", rules_project.check, "print the problems of all rule files; exit 1 if any", scoped=False)
    private = add("private", rules_project.private, "your own rules for this folder, kept in home", scoped=False)
    private.add_argument("what", nargs="?", choices=("show", "edit", "path"), default="show")
    for name, action, purpose in (
        ("link", rules_links.link, "keep the rules in other assistants' own instructions"),
        ("unlink", rules_links.unlink, "take the rules out of them again"),
    ):
        add(name, action, purpose, scoped=False).add_argument(
            "names", nargs="+", metavar="NAME", help=", ".join(BY_NAME)
        )
    links = add("links", rules_links.links, "say whether each link is current", scoped=False)
    importing = add("import", rules_links.import_rules, "add what you wrote for other assistants", scoped=False)
    importing.add_argument("file", nargs="?", metavar="FILE", help="default: every assistant's user-level rules")
    importing.add_argument("--raise-limit", action="store_true", help="raise max_length if they would not fit")
    for readable in (show, history, listing, explain, check, links):
        readable.add_argument("--json", action="store_true", help="print JSON")
    sync = subparsers.add_parser("sync", help="sync the rules through a backend")
    if "sync" in sys.argv[2:]:
        importlib.import_module("pillion.cli.sync").add_arguments(sync)


def run(arguments: argparse.Namespace) -> int:
    if arguments.action_name == "sync":
        status: int = importlib.import_module("pillion.cli.sync").run(arguments)
        return status
    return in_session(lambda session: arguments.action(session, arguments)) or 0


async def _report(session: Session, rules: Rules) -> int:
    """On standard error, so that standard output holds the rules alone."""
    state = tr("on") if rules.enabled else tr("off")
    is_file = rules.scope in ("project", "user")
    if rules.enabled and not is_file and "global" in await asyncio.to_thread(session.app.personal_rules.switched_off):
        state = tr("on, but the personal rules are off")
    size = f"{rules.length}/{rules.max_length}"
    warn(rules.problem or tr("{path}: {state}, {size} characters", path=rules.path, state=state, size=size))
    if rules.scope == "global" and not rules.problem:
        await rules_links.warn_of_links(session)
    return 1 if rules.problem else 0


async def _show(session: Session, arguments: argparse.Namespace) -> int:
    rules = await commands.get_rules(session, parse(ScopeParams, {"scope": arguments.scope}))
    if arguments.json:
        print_json(rules)
        return 0
    if rules.content:
        print(printable(rules.content).removesuffix("\n"), flush=True)
    return await _report(session, rules)


def _new_text(arguments: argparse.Namespace) -> str:
    if arguments.file:
        try:
            return read_text(arguments.file)
        except FileNotFoundError:
            raise no_such_file(arguments.file) from None
    return _text_or_stdin(arguments.text, tr('Give the text, or --file. To empty the rules, give "".'))


def _text_or_stdin(text: str | None, when_absent: str) -> str:
    if text is not None and text != "-":
        return text
    data = b"" if text is None and sys.stdin.isatty() else sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    if not data:
        # A script whose input went missing must not wipe the rules.
        raise InvalidInput(when_absent)
    if len(data) > MAX_TEXT_BYTES:
        raise unreadable("stdin", tr("it is far too long"))
    return decode_text(data, Path("stdin"))


async def _set(session: Session, arguments: argparse.Namespace) -> int:
    params = parse(SaveRulesParams, {"scope": arguments.scope, "content": _new_text(arguments)})
    return await _report(session, await commands.save_rules(session, params))


async def _add(session: Session, arguments: argparse.Namespace) -> int:
    when_absent = tr("Give the rule to add.")
    text = with_lf(_text_or_stdin(" ".join(arguments.text) or None, when_absent))
    if not text.strip():
        raise InvalidInput(when_absent)
    return await _report(session, await finish_in_thread(session.app.personal_rules.append, text, arguments.scope))


async def _edit(session: Session, arguments: argparse.Namespace) -> int:
    personal = session.app.personal_rules
    personal.note_hand_edits()
    edit_file(personal.ensure_file(arguments.scope))
    personal.note_hand_edits()
    personal.update_links()
    return await _report(session, personal.get(arguments.scope))


async def _path(session: Session, arguments: argparse.Namespace) -> None:
    print(session.app.personal_rules.get(arguments.scope).path)


async def _switch(session: Session, arguments: argparse.Namespace) -> None:
    path = arguments.path and os.path.abspath(os.path.expanduser(arguments.path))
    params = parse(ToggleRulesParams, {"scope": arguments.scope, "path": path})
    if params.scope:
        session.app.personal_rules.scopes().check_known(params.scope)
    params.enabled = arguments.action_name == "on"
    await _report(session, await commands.toggle_rules(session, params))


async def _history(session: Session, arguments: argparse.Namespace) -> None:
    history = await commands.list_rule_history(session, parse(ScopeParams, {"scope": arguments.scope}))
    if arguments.json:
        print_json(history)
    else:
        headings = (tr("Revision"), tr("Saved (UTC)"), tr("Length"))
        print_table(headings, ((version.revision, version.saved_at, version.length) for version in history.versions))


async def _diff(session: Session, arguments: argparse.Namespace) -> None:
    if arguments.revision is None:
        versions = (await commands.list_rule_history(session, parse(ScopeParams, vars(arguments)))).versions
        if len(versions) < 2:
            raise InvalidInput(tr("There is no earlier version."))
        arguments.revision = versions[1].revision
    print(printable((await commands.diff_rules(session, parse(DiffRulesParams, vars(arguments)))).diff), end="")


async def _restore(session: Session, arguments: argparse.Namespace) -> int:
    return await _report(session, await commands.restore_rules(session, parse(RevisionParams, vars(arguments))))
