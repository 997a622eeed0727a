"""When the model's record calls must ask, and the providers that the user lets see stored records."""

from pillion.core.errors import NotConfigured
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.turn import Turn
from pillion_protocol.tools import ApproveToolCallParams

CONSENT_TOPIC = "records shared with"


def lacks_consent(home: Home, turn: Turn) -> bool:
    return not (turn.model.on_this_machine or home.preferences.get(CONSENT_TOPIC, turn.model.address))


def remember_consent(home: Home, turn: Turn) -> None:
    if lacks_consent(home, turn):
        home.preferences.set(CONSENT_TOPIC, turn.model.address, True)


def consent_question(turn: Turn) -> str:
    provider, address = turn.model.provider, turn.model.address
    return tr(
        "This sends stored personal records to {provider} ({address}), which is not on this machine. If you "
        "allow it, you are not asked this again for that provider.",
        provider=provider,
        address=address,
    )


def reason_to_ask(turn: Turn) -> str | None:
    """Why a call may not be what the user wanted."""
    if turn.has_untrusted_text():
        return tr(
            "This conversation holds text from a workspace that you have not trusted, which could steer the model."
        )
    if turn.model.weak:
        return tr("The small built-in model often gets such calls wrong.")
    return None


async def obtain_consent_for_history(home: Home, turn: Turn) -> None:
    """Records that one provider was shown stay in the conversation, which the user may take to another."""
    if not (turn.memory.read_records and lacks_consent(home, turn)):
        return
    question = ApproveToolCallParams(
        conversation_id=turn.conversation_id,
        id="share_personal_records",
        name="share_personal_records",
        arguments={"provider": turn.model.provider, "address": turn.model.address},
        reason=consent_question(turn),
        can_remember=False,
    )
    if await turn.client.approve(question) == "deny":
        raise NotConfigured(
            tr(
                "Nothing was sent: this conversation holds personal records, which {provider} may not see. "
                "Start a new conversation, or go back to the earlier model.",
                provider=turn.model.provider,
            )
        )
    remember_consent(home, turn)
