"""What the sidecar asks the person during a turn: approvals and forms, one at a time."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Any

from pillion.cli.chat.forms import fill_in
from pillion.cli.chat.reports import change_lines
from pillion.cli.chat.screen import Screen, styled
from pillion.cli.terminal import YES, printable, typed_word
from pillion.core.language import tr
from pillion.core.workspace import path_of
from pillion.tools.mcp.plain_questions import heading
from pillion_client import Sidecar, SidecarError
from pillion_protocol.forms import AskUserParams, UserAnswer
from pillion_protocol.tools import Approval, ApproveToolCallParams, Decision, TrustWorkspaceParams

_CONSENTS: dict[Decision, tuple[str, ...]] = {
    "allow": YES,
    "conversation": ("c", "conversation", "本对话", "本次对话"),
    "always": ("a", "always", "始终", "总是", "始终允许"),
}
_NO = ("", "n", "no", "否", "不", "不要", "不行", "不允许", "拒绝")
_TRUST = ("t", "trust", "信任")
_AFTER_FIRST_WORD = re.compile(r"[\s,.:!，。：！]+")
# Controls, and the marks that hide or reorder text, with which a command could look like another.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"+": "32", "-": "31", "@": "36"}


class Questions:
    def __init__(self, sidecar: Sidecar, screen: Screen, before_asking: Callable[[], None]) -> None:
        self._sidecar = sidecar
        self._screen = screen
        self._before_asking = before_asking
        self._one_at_a_time = asyncio.Lock()
        self.went_unanswered = False
        sidecar.on_request["approveToolCall"] = self._approve
        sidecar.on_request["askUser"] = self._fill_in

    def _can_ask(self, otherwise: str) -> bool:
        self._before_asking()
        if not (can_ask := self._screen.can_ask()):
            self.went_unanswered = True
            self._screen.note(printable(otherwise))
        return can_ask

    async def _fill_in(self, params: Any) -> UserAnswer:
        form = AskUserParams.model_validate(params)
        async with self._one_at_a_time:
            if not self._can_ask(f"{heading(form)}\n{tr('! There is no terminal to answer in.')}"):
                return UserAnswer(action="cancel")
            return await fill_in(form, self._screen)

    async def _approve(self, params: Any) -> Approval:
        call = ApproveToolCallParams.model_validate(params)
        nobody = tr("! {name} needs approval, and there is no terminal to ask in. See --allow.", name=call.name)
        async with self._one_at_a_time:
            if not self._can_ask(" ".join(filter(None, [nobody, call.reason]))):
                return Approval(decision="deny", reason="Nobody is there to approve it. Say what is left undone.")
            about, typed = _description(call), ""
            try:
                while True:
                    typed = await self._screen.ask(f"{tr('Allow?')} > ", typed, f"{about}\n{_choices(call)}".strip())
                    if approval := await self._understand(typed, call):
                        return approval
                    about = tr("That is none of the answers.")
            except EOFError:
                return Approval(decision="deny")

    async def _understand(self, typed: str, call: ApproveToolCallParams) -> Approval | None:
        first, *rest = _AFTER_FIRST_WORD.split(typed.strip(), maxsplit=1)
        word, reason = typed_word(first), "".join(rest)
        if word in _NO:
            return Approval(decision="deny", reason=reason or None)
        # "yes, but leave the tests alone" is no consent to the call as it stands.
        if reason:
            return None
        if word in _TRUST and call.untrusted_folders:
            try:
                for uri in call.untrusted_folders:
                    await self._sidecar.trust_workspace(TrustWorkspaceParams(trusted=True, uri=uri))
            except SidecarError as error:
                self._screen.note(printable(f"! {error}"))
            return Approval(decision="allow")
        decision = next((decision for decision, words in _CONSENTS.items() if word in words), None)
        return Approval(decision=decision) if decision and (decision == "allow" or call.can_remember) else None


def _spelt_out(text: str) -> str:
    return _UNSEEN.sub(lambda unseen: ascii(unseen[0])[1:-1], text)


def coloured_diff(diff: str) -> str:
    lines = _spelt_out(diff.replace("\r\n", "\n")).removesuffix("\n").split("\n")
    return "\n".join(styled(line, _DIFF_STYLES[line[0]]) if line[:1] in _DIFF_STYLES else line for line in lines)


def _description(call: ApproveToolCallParams) -> str:
    lines = [styled(call.name, "1"), *map(_spelt_out, change_lines(call.changes or ()))]
    if not (call.changes and call.diff):
        for name, value in call.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
            lines.append(_spelt_out(f"  {name}: {text}").replace("\n", "\n  │ "))
    if call.diff:
        lines.append(coloured_diff(call.diff))
    if call.reason:
        lines.append(styled(call.reason, "33"))
    return "\n".join(lines)


def _choices(call: ApproveToolCallParams) -> str:
    choices = tr("y: yes, n: no, n REASON: no, and tell the model why")
    if call.can_remember:
        choices += "\n" + tr("c: yes for this conversation, a: always")
    if call.untrusted_folders:
        folders = ", ".join(str(path_of(uri)) for uri in call.untrusted_folders)
        choices += "\n" + tr(
            "t: yes, and trust {folders}, which lets its own MCP servers and tools run", folders=folders
        )
    return printable(choices)
