"""Turns."""

from pillion.app.session import Session
from pillion.app.turns import message_handler
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion_protocol.base import Empty
from pillion_protocol.chat import (
    CompactConversationParams,
    ConversationParams,
    Preview,
    PreviewParams,
    SendMessageParams,
    SendMessageResult,
    SteerTurnParams,
)


async def send_message(session: Session, params: SendMessageParams) -> SendMessageResult:
    """Run one turn. `chatEvent` notifications come before the reply."""
    return await message_handler(session).send_message(params)


async def preview_request(session: Session, params: PreviewParams) -> Preview:
    """The exact system text, tools and receipt that `sendMessage` would use. Sends and stores nothing."""
    return await message_handler(session).preview(params)


async def warm_up(session: Session, params: PreviewParams) -> Empty:
    """Call it when the person begins to type: the embedded model loads and reads the start of the prompt meanwhile.

    It downloads and stores nothing, and does nothing for any other model.
    """
    await message_handler(session).warm_up(params)
    return Empty()


async def cancel_turn(session: Session, params: ConversationParams) -> Empty:
    """Stop the conversation's turn, if this process is running one. What was streamed is kept."""
    await session.app.running.cancel(params.conversation_id)
    return Empty()


async def steer_turn(session: Session, params: SteerTurnParams) -> Empty:
    """Add a message to the running turn, whose next request carries it. `notFound` means that no turn is running."""
    if params.text.isspace():
        raise InvalidInput(tr("The message is empty."))
    session.app.running.steer(params.conversation_id, params.text)
    return Empty()


async def compact_conversation(session: Session, params: CompactConversationParams) -> Empty:
    """Summarise the branch in use now. Its messages stay in the history, and later requests carry the summary."""
    await message_handler(session).compact(params)
    return Empty()
