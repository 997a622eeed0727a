"""When the model's record calls must ask, and the providers that the user lets see stored records."""

import asyncio
from pathlib import Path

from pillion.core.client import Client
from pillion.core.errors import NotConfigured
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.text import encodable
from pillion.core.threads import finish_in_thread
from pillion.core.turn import Turn

CONSENT_TOPIC = "records shared with"


def lacks_consent(home: Home, profile: ModelProfile) -> bool:
    return not (profile.on_this_machine or home.preferences.get(CONSENT_TOPIC, profile.address))


def remember_consent(home: Home, profile: ModelProfile) -> None:
    if lacks_consent(home, profile):
        home.preferences.set(CONSENT_TOPIC, profile.address, True)


def consent_question(profile: ModelProfile) -> str:
    provider, address = profile.provider, profile.address
    return tr(
        "This sends stored personal records to {provider} ({address}), which is not on this machine. If you "
        "allow it, you are not asked this again for that provider.",
        provider=provider,
        address=address,
    )


def untrusted_roots(turn: Turn) -> list[Path]:
    quoted = sorted(map(Path, turn.snapshot.footprint.quoted_roots))
    return [root for root in quoted if not turn.context.workspace.is_trusted(root)]


def reason_to_ask(turn: Turn, untrusted: list[Path]) -> str | None:
    """Why a call may not be what the user wanted."""
    if untrusted:
        return tr(
            "This conversation holds text from {folders}, which you have not trusted, and which could steer the "
            "model. Trust the workspace to stop these questions: `pillion mcp trust` in that folder does it.",
            folders=", ".join(encodable(str(root)) for root in untrusted),
        )
    if turn.profile.weak:
        return tr("The small built-in model often gets such calls wrong.")
    return None


async def obtain_consent_for_history(home: Home, profile: ModelProfile, client: Client) -> None:
    """Records that one provider was shown stay in the conversation, which the user may take to another."""
    if not await asyncio.to_thread(lacks_consent, home, profile):
        return
    if not await client.confirm(consent_question(profile), tr("Allow")):
        raise NotConfigured(
            tr(
                "Nothing was sent: this conversation holds personal records, which {provider} may not see. "
                "Start a new conversation, or go back to the earlier model.",
                provider=profile.provider,
            )
        )
    await finish_in_thread(remember_consent, home, profile)
