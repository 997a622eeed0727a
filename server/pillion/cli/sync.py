"""`pillion rules sync`."""

import argparse

from pillion.app.session import Session
from pillion.cli.terminal import in_session, print_json, printable, warn
from pillion.commands import sync as commands
from pillion.core.language import tr
from pillion_protocol.base import Empty
from pillion_protocol.sync import ResolveSyncConflictParams, SetSyncParams, SyncConflict, SyncRulesParams, SyncState

_ACTIONS = {
    "now": "sync once (the default)",
    "status": "show the state, and send nothing",
    "on": "sync automatically",
    "off": "stop that",
    "keep-local": "settle a conflict with this machine's text",
    "keep-remote": "settle it with the backend's",
    "switch-account": "sync with another account than before",
    "erase": "erase your copy on the backend",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in _ACTIONS.items())
    parser.add_argument("sync_action", nargs="?", choices=_ACTIONS, default="now", metavar="ACTION", help=meanings)
    parser.add_argument("--scope", default=argparse.SUPPRESS, help="the scoped prompt whose conflict to settle")
    parser.add_argument("--json", action="store_true", help="print JSON")


async def _act(session: Session, action: str, scope: str | None) -> SyncState:
    match action:
        case "status":
            return await commands.get_sync_state(session, Empty())
        case "on" | "off":
            return await commands.set_sync(session, SetSyncParams(automatic=action == "on"))
        case "keep-local" | "keep-remote":
            choice = ResolveSyncConflictParams(scope=scope, keep="local" if action == "keep-local" else "remote")
            return await commands.resolve_sync_conflict(session, choice)
        case "erase":
            return await commands.erase_synced_rules(session, Empty())
    return await commands.sync_rules(session, SyncRulesParams(switch_account=action == "switch-account"))


def run(arguments: argparse.Namespace) -> int:
    action = arguments.sync_action
    state = in_session(lambda session: _act(session, action, getattr(arguments, "scope", None)))
    if arguments.json:
        print_json(state)
    elif action == "erase":
        print(tr("Your copy on the backend is erased. The rules here stay."))
    else:
        _show(state)
    return int(action not in ("status", "off") and bool(state.conflicts or state.error))


def _show(state: SyncState) -> None:
    outcomes = {
        "unchanged": tr("unchanged"),
        "pushed": tr("pushed"),
        "pulled": tr("pulled"),
        "merged": tr("merged"),
        "conflict": tr("conflict"),
    }
    last = ", ".join(filter(None, (outcomes.get(state.status or ""), state.last_synced_at))) or tr("never")
    print(tr("Last sync: {last}", last=last))
    print(tr("Automatic: on") if state.automatic else tr("Automatic: off"))
    if not state.available:
        print(tr("No backend is configured. Run `pillion setup`."))
    elif state.pending:
        print(tr("This machine has changes that the backend has not seen."))
    for conflict in state.conflicts:
        _show_conflict(conflict)
    if state.error:
        warn(state.error)


def _show_conflict(conflict: SyncConflict) -> None:
    scope = conflict.scope
    for side, text in ((tr("this machine"), conflict.local), (tr("the backend"), conflict.remote)):
        print(f"\n--- {scope}, {side} ---")
        print(printable(text).removesuffix("\n"))
    command = f"pillion rules sync keep-local|keep-remote --scope {scope}"
    print(tr("\nNeither side was changed. Choose one: {command}", command=command))
