"""Turns."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.chat import ConversationParams, Preview, PreviewParams, SendMessageParams, SendMessageResult


async def send_message(session: Session, params: SendMessageParams) -> SendMessageResult:
    """Run one turn. `chatEvent` notifications come before the reply."""
    return await session.message_handler.send_message(params)


async def preview_request(session: Session, params: PreviewParams) -> Preview:
    """The exact system text, tools and receipt that `sendMessage` would use. Sends and stores nothing."""
    return await session.message_handler.preview(params)


async def cancel_turn(session: Session, params: ConversationParams) -> Empty:
    """Stop the conversation's turn, if this process is running one. What was streamed is kept."""
    await session.app.running.cancel(params.conversation_id)
    return Empty()
