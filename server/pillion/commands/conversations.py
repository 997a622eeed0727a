"""Stored conversations."""

from pillion.app.session import Session
from pillion.chat.archive import Archive
from pillion_protocol.base import Empty
from pillion_protocol.chat import ConversationParams
from pillion_protocol.conversations import (
    Conversation,
    ConversationList,
    ExportedConversation,
    ListConversationsParams,
    SelectBranchParams,
)


async def list_conversations(session: Session, params: ListConversationsParams) -> ConversationList:
    """Newest first. With a query, those that hold each of its words, in any language and case."""
    return ConversationList(conversations=await Archive(session.app.conversations).find(params))


async def get_conversation(session: Session, params: ConversationParams) -> Conversation:
    """The messages of the branch in use."""
    return Archive(session.app.conversations).get_with_receipts(params.conversation_id)


async def select_branch(session: Session, params: SelectBranchParams) -> Conversation:
    """Switch to the branch that holds this message, one of another message's `branches`."""
    with session.app.running.hold(params.conversation_id):
        session.app.conversations.select_branch(params.conversation_id, params.message_id)
    return await get_conversation(session, params)


async def export_conversation(session: Session, params: ConversationParams) -> ExportedConversation:
    """The branch in use, as Markdown."""
    return ExportedConversation(markdown=Archive(session.app.conversations).export(params.conversation_id))


async def delete_conversation(session: Session, params: ConversationParams) -> Empty:
    """Erase every branch of a conversation."""
    with session.app.running.hold(params.conversation_id):
        session.app.conversations.delete(params.conversation_id)
    return Empty()
