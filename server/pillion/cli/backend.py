"""`pillion backend`: run the dialog backend, manage its users, and read its audit trail."""

import argparse
import contextlib
import json
import re
import sys
import time
from datetime import datetime

from pillion.backend.store import BackendStore
from pillion.cli.terminal import print_json, print_table
from pillion.core.clock import timestamp
from pillion.core.errors import NotFound
from pillion.core.home import Home, find_home
from pillion.core.language import tr
from pillion.core.logs import start_logging

DEFAULT_PORT = 8780
_SECONDS_IN = {"m": 60, "h": 3600, "d": 86400}


def _instant(written: str) -> str:
    try:
        if age := re.fullmatch(r"(\d{1,6})([mhd])", written):
            return timestamp(max(0, time.time() - int(age[1]) * _SECONDS_IN[age[2]]))
        return timestamp(datetime.fromisoformat(written).timestamp())
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError("give 2027-01-31, 2027-01-31T09:00Z, or an age: 30m, 12h, 7d") from None


def _count(written: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", written):
        raise argparse.ArgumentTypeError("give a whole number, or 0 for all")
    return int(written)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    parser.set_defaults(action=_serve)
    actions = parser.add_subparsers(metavar="ACTION", help="without one, run the backend")

    add = actions.add_parser("add-user", help="add a user, and print the token")
    add.add_argument("name")
    add.add_argument("--new-token", action="store_true", help="replace the token of an existing or revoked user")
    add.set_defaults(action=_add_user)

    listing = actions.add_parser("list-users", help="list the users")
    listing.add_argument("--json", action="store_true")
    listing.set_defaults(action=_list_users)

    revoke = actions.add_parser("revoke", help="refuse a user's token from now on")
    revoke.add_argument("name")
    revoke.add_argument("--erase", action="store_true", help="also erase the user's synced rules")
    revoke.set_defaults(action=_revoke)

    audit = actions.add_parser("audit", help="show the audit trail, newest first")
    audit.add_argument("--user")
    audit.add_argument("--outcome", help="such as end, cancelled or provider")
    audit.add_argument("--since", type=_instant, help="a date, a time, or an age such as 7d")
    audit.add_argument("--until", type=_instant, help="the same; not included")
    audit.add_argument("--limit", type=_count, default=100, help="0 for all (default: %(default)s)")
    audit.add_argument("--json", action="store_true", help="one JSON object on each line")
    audit.set_defaults(action=_audit)


def run(arguments: argparse.Namespace) -> int:
    start_logging(None)
    home = Home(find_home())
    with contextlib.closing(home), contextlib.closing(BackendStore(home.path)) as store:
        arguments.action(arguments, home, store)
    return 0


def _serve(arguments: argparse.Namespace, home: Home, store: BackendStore) -> None:
    import asyncio

    from pillion.hosts.backend.serve import serve

    asyncio.run(serve(home, store, arguments.host, arguments.port))


def _add_user(arguments: argparse.Namespace, home: Home, store: BackendStore) -> None:
    from pillion.backend.users import Users, user_name

    users, name = Users(store), user_name(arguments.name)
    print(users.replace_token(name) if arguments.new_token else users.add(name))


def _list_users(arguments: argparse.Namespace, home: Home, store: BackendStore) -> None:
    from pillion.backend.users import Users

    users = Users(store).all()
    if arguments.json:
        print_json([{"name": name, "createdAt": created, "revokedAt": revoked} for name, created, revoked in users])
    else:
        print_table([tr("User"), tr("Added"), tr("Revoked")], users)


def _revoke(arguments: argparse.Namespace, home: Home, store: BackendStore) -> None:
    from pillion.backend.settings import DEFAULT_USER
    from pillion.backend.sync_store import SyncStore
    from pillion.backend.users import Users, user_name

    users, name = Users(store), user_name(arguments.name)
    # The fixed token's user has synced rules, but need not have a row.
    if name != DEFAULT_USER or any(user.name == name for user in users.all()):
        users.revoke(name)
        print(tr("The token of {name} is revoked.", name=name), file=sys.stderr)
    elif not arguments.erase:
        raise NotFound(_fixed_token_notice())
    if arguments.erase:
        SyncStore(store).erase(name)
        print(tr("The synced rules of {name} are erased.", name=name), file=sys.stderr)
    if name == DEFAULT_USER:
        print(_fixed_token_notice(), file=sys.stderr)


def _fixed_token_notice() -> str:
    return tr("A token in PILLION_BACKEND_TOKEN is not revoked by this. It works until the backend starts without it.")


def _audit(arguments: argparse.Namespace, home: Home, store: BackendStore) -> None:
    from pillion.backend.audit import AuditTrail
    from pillion.backend.users import user_name

    entries = AuditTrail(store).search(
        user=arguments.user and user_name(arguments.user),
        outcome=arguments.outcome,
        since=arguments.since,
        until=arguments.until,
        limit=arguments.limit or None,
    )
    if arguments.json:
        for entry in entries:
            print(json.dumps(entry.model_dump(), ensure_ascii=False))
        return
    rows = (
        (
            entry.time,
            entry.user_name,
            entry.model,
            entry.outcome,
            tr("failed") if entry.injection_failed else tr("yes") if entry.rules_injected else tr("no"),
            entry.rules_length,
            (entry.rules_sha256 or "")[:12],
            entry.input_tokens,
            entry.output_tokens,
        )
        for entry in entries
    )
    headings = tr("Time User Model Outcome Rules Length SHA-256 In Out")
    print_table(headings.split(), rows)
