"""What Pillion asks the person through an ACP editor: approvals, choices and MCP servers' forms."""

from collections.abc import Awaitable, Callable, Sequence

from pillion.core.language import tr
from pillion.hosts.acp.cards import ToolCards
from pillion.hosts.acp.forms import form_request, read_answer
from pillion.hosts.engine import PERSON_SECONDS
from pillion_protocol.base import Json
from pillion_protocol.forms import FormField
from pillion_protocol.tools import Approval, ApproveToolCallParams

Ask = Callable[[str, Json, float], Awaitable[Json | None]]
_OPTION_KINDS = {
    "always": "allow_always",
    "conversation": "allow_always",
    "trust": "allow_always",
    "deny": "reject_once",
    "explain": "reject_once",
}


class Questions:
    def __init__(self, ask: Ask, cards: ToolCards, trust: Callable[[str], Awaitable[None]], *, has_forms: bool) -> None:
        self._ask = ask
        self._cards = cards
        self._trust = trust
        self._has_forms = has_forms

    async def _pick(self, card: Json, labels: dict[str, str]) -> str:
        """Anything but the choice of an offered option denies."""
        options = [
            {"optionId": key, "name": label, "kind": _OPTION_KINDS.get(key, "allow_once")}
            for key, label in labels.items()
        ]
        answer = await self._ask("session/request_permission", {"toolCall": card, "options": options}, PERSON_SECONDS)
        match answer:
            case {"outcome": {"outcome": "selected", "optionId": str(chosen)}} if chosen in labels:
                return chosen
        return "deny"

    async def approve(self, call: ApproveToolCallParams) -> Approval:
        labels = {"allow": tr("Allow")}
        if call.can_remember:
            labels["always"] = tr("Always allow in this workspace")
            labels["conversation"] = tr("Allow in this conversation")
        if call.untrusted_folders:
            labels["trust"] = tr("Allow, and trust this folder and its MCP servers and tools")
        labels["deny"] = tr("Deny")
        # The answer to a permission request has no room for words.
        if self._has_forms:
            labels["explain"] = tr("Deny, and say why")
        match chosen := await self._pick(self._cards.for_approval(call), labels):
            case "deny":
                return Approval(decision="deny")
            case "explain":
                return Approval(decision="deny", reason=await self._reason())
            case "trust":
                for uri in call.untrusted_folders or ():
                    await self._trust(uri)
        self._cards.start(call.id)
        return Approval.model_validate({"decision": "allow" if chosen == "trust" else chosen})

    async def _reason(self) -> str | None:
        field = FormField(name="reason", title=tr("Your reason"), type="text")
        request = form_request(tr("What should the model do instead?"), [field])
        reason = read_answer(await self._ask("elicitation/create", request, PERSON_SECONDS)).values.get("reason")
        return reason if isinstance(reason, str) else None

    async def choose(self, question: str, titles: Sequence[str]) -> str | None:
        offered = {f"allow-{place}" if place else "allow": title for place, title in enumerate(titles)}
        card, chosen = self._cards.note(question, "pending"), None
        try:
            chosen = offered.get(await self._pick(card, {**offered, "deny": tr("Cancel")}))
        finally:
            self._cards.change(card["toolCallId"], status="failed" if chosen is None else "completed")
        return chosen
