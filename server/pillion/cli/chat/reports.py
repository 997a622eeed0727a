"""Usage, receipts, changes and conversations, in words for the terminal."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

from pillion.cli.terminal import print_table, printable, warn
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.rules.assistants import with_tilde
from pillion_protocol.changes import FileChange, UndoResult
from pillion_protocol.conversations import ConversationSummary, Message
from pillion_protocol.dialog import Usage
from pillion_protocol.receipt import ReceiptEntry
from pillion_protocol.tools import ShownCall

LINE_LENGTH = 160
_FOLDER_LENGTH = 24
# These leave out what the person would expect to have been sent.
_FAULTS = ("overBudget", "tooLong", "unreadable", "missingTools", "notInjected")


def dollars(cost: float) -> str:
    return "<$0.0001" if 0 < cost < 0.0001 else f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def spent(usage: Usage) -> str:
    text = tr("{input:,} in, {output:,} out", input=usage.input_tokens, output=usage.output_tokens)
    if usage.cached_tokens and usage.input_tokens:
        text += tr(", {share:.0%} cached", share=usage.cached_tokens / usage.input_tokens)
    return text if usage.cost is None else f"{text}, {dollars(usage.cost)}"


def usage_line(turn: Usage | None, whole: Usage | None) -> str:
    parts = [tr("Turn: {tokens}", tokens=spent(turn))] if turn else []
    if whole and (not turn or spent(whole) != spent(turn)):
        parts.append(tr("Conversation: {tokens}", tokens=spent(whole)))
    if (last := turn or whole) and last.used_tokens:
        parts.append(
            tr("Window: {share:.0%} of {size:,}", share=last.used_tokens / size, size=size)
            if (size := last.context_tokens)
            else tr("Window: {used:,} used", used=last.used_tokens)
        )
    return " · ".join(parts)


def _source(entry: ReceiptEntry) -> str:
    name = entry.name or entry.kind
    return {
        "personal": tr("personal rules"),
        "scope": tr("the scope {name}", name=name),
        "skill": tr("the skill {name}", name=name),
        "mcp": tr("the instructions of {name}", name=name),
    }.get(entry.kind, name)


def _why(entry: ReceiptEntry) -> str:
    return (
        entry.detail
        or {
            "always": tr("it always applies"),
            "scope": tr("its scope is active"),
            "glob": tr("a file matches"),
            "manual": tr("you named it"),
            "requested": tr("it was asked for"),
            "switchedOff": tr("it is switched off"),
            "empty": tr("it is empty"),
            "scopeInactive": tr("its scope is not active"),
            "globMismatch": tr("no file matches"),
            "notRequested": tr("it was not asked for"),
            "duplicate": tr("it repeats another"),
            "overridden": tr("another takes its place"),
            "overBudget": tr("there is no room left"),
            "tooLong": tr("it is too long"),
            "unreadable": tr("it cannot be read"),
            "missingTools": tr("its tools are missing"),
            "notInjected": tr("it did not reach the model"),
        }[entry.reason]
    )


def receipt_line(receipt: Iterable[ReceiptEntry]) -> str:
    entries = [entry for entry in receipt if entry.kind != "tools"]
    sent = ", ".join(_source(entry) for entry in entries if entry.applied)
    missed = ", ".join(_source(entry) for entry in entries if entry.reason in _FAULTS)
    parts = [tr("Sent with: {names}", names=one_line(sent, LINE_LENGTH))] if sent else []
    parts += [tr("Left out: {names}", names=one_line(missed, LINE_LENGTH))] if missed else []
    return " · ".join(parts)


def print_receipt(receipt: Iterable[ReceiptEntry]) -> None:
    print_table(
        (tr("Sent"), tr("Source"), tr("Characters"), tr("Why")),
        ((tr("yes") if each.applied else tr("no"), _source(each), each.length or "", _why(each)) for each in receipt),
    )


def short_path(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), "")).replace("\n", "\ufffd")


def change_lines(changes: Iterable[FileChange]) -> list[str]:
    kinds = {"added": tr("added"), "modified": tr("modified"), "deleted": tr("deleted")}
    return [f"  {kinds[change.kind]} {short_path(change.path)}" for change in changes]


def print_restored(result: UndoResult, if_nothing: str) -> None:
    for path in result.restored:
        name = short_path(path)
        warn(tr("Restored {path}", path=name) if os.path.lexists(path) else tr("Removed {path}", path=name))
    for path in result.conflicts:
        warn(tr("! {path} stays as it is: it has changed since, or cannot be restored.", path=short_path(path)))
    if not (result.restored or result.conflicts):
        warn(if_nothing)


def call_line(call: ShownCall) -> str:
    return one_line(f"→ {call.name} {call.subject or json.dumps(call.arguments, ensure_ascii=False)}", LINE_LENGTH)


def transcript(messages: Iterable[Message]) -> str:
    lines = []
    for message in messages:
        if message.role != "tool" and message.text:
            lines.append(f"\n› {message.text}\n" if message.role == "user" else message.text)
        lines += map(call_line, message.tool_calls or ())
        if message.failure:
            lines.append(f"! {message.failure}")
        elif message.role == "assistant" and message.status != "complete":
            lines.append(tr("(stopped)"))
    return printable("\n".join(lines).strip())


def _folder(path: str) -> str:
    """In a terminal, its end says enough."""
    shown = with_tilde(path)
    return f"…{shown[1 - _FOLDER_LENGTH :]}" if sys.stdout.isatty() and len(shown) > _FOLDER_LENGTH else shown


def print_conversations(found: Sequence[ConversationSummary], heading: str, keys: Iterable[object]) -> None:
    if not found:
        warn(tr("No conversation was found."))
        return
    print_table(
        (heading, tr("Updated"), tr("Folder"), tr("Title"), tr("Match") * any(each.passage for each in found)),
        (
            (
                key,
                f"{datetime.fromisoformat(each.updated_at).astimezone():%Y-%m-%d %H:%M}",
                _folder(each.folder) if each.folder else "-",
                one_line(each.title, 50),
                one_line(each.passage or "", 80),
            )
            for key, each in zip(keys, found, strict=False)
        ),
    )
