"""`pillion rules sync`."""

import argparse

from pillion.app.session import Session
from pillion.cli.terminal import in_session, print_json, printable, warn
from pillion.commands import sync as commands
from pillion.core.language import tr
from pillion_protocol.base import Empty
from pillion_protocol.sync import ResolveSyncConflictParams, SetSyncParams, SyncConflict, SyncState

_ACTIONS = {
    "now": "sync once (the default)",
    "status": "show the state, and send nothing",
    "on": "sync automatically",
    "off": "stop that",
    "keep-local": "settle a conflict with this machine's text",
    "keep-remote": "settle it with the backend's",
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
    return await commands.sync_rules(session, Empty())


def run(arguments: argparse.Namespace) -> int:
    action = arguments.sync_action
    state = in_session(lambda session: _act(session, action, getattr(arguments, "scope", None)))
    if arguments.json:
        print_json(state)
    elif action == "erase":
        print(tr("Your copy on the backend is erased. The rules here stay.", "后端的副本已清除，本机的规则保留。"))
    else:
        _show(state)
    return int(action not in ("status", "off") and bool(state.conflicts or state.error))


def _show(state: SyncState) -> None:
    outcomes = {
        "unchanged": tr("unchanged", "没有变化"),
        "pushed": tr("pushed", "已上传"),
        "pulled": tr("pulled", "已下载"),
        "merged": tr("merged", "已合并"),
        "conflict": tr("conflict", "有冲突"),
    }
    last = ", ".join(filter(None, (outcomes.get(state.status or ""), state.last_synced_at))) or tr("never", "从未同步")
    print(tr(f"Last sync: {last}", f"上次同步：{last}"))
    print(tr("Automatic: on", "自动同步：开") if state.automatic else tr("Automatic: off", "自动同步：关"))
    if not state.available:
        print(tr("No backend is configured. Run `pillion setup`.", "尚未配置后端。请运行 `pillion setup`。"))
    elif state.pending:
        print(tr("This machine has changes that the backend has not seen.", "本机有尚未上传的修改。"))
    for conflict in state.conflicts:
        _show_conflict(conflict)
    if state.error:
        warn(state.error)


def _show_conflict(conflict: SyncConflict) -> None:
    scope = conflict.scope
    for side, text in ((tr("this machine", "本机"), conflict.local), (tr("the backend", "后端"), conflict.remote)):
        print(f"\n--- {scope}, {side} ---")
        print(printable(text).removesuffix("\n"))
    command = f"pillion rules sync keep-local|keep-remote --scope {scope}"
    print(tr(f"\nNeither side was changed. Choose one: {command}", f"\n两边都未改动。请选择其一：{command}"))
