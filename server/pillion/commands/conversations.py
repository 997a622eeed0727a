"""Stored conversations."""

from collections.abc import Callable

from pillion.app.session import Session
from pillion.chat.usage import usage_report
from pillion.commands import blocking
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion_protocol.base import Empty
from pillion_protocol.chat import ConversationParams
from pillion_protocol.conversations import (
    Conversation,
    ConversationList,
    ExportedConversation,
    GetUsageParams,
    ListConversationsParams,
    RenameConversationParams,
    SelectBranchParams,
    UsageReport,
)


@blocking
def list_conversations(session: Session, params: ListConversationsParams) -> ConversationList:
    """Newest first. With a query, those that hold each word and quoted phrase, whatever its case and accents."""
    return ConversationList(conversations=session.archive.find(params))


@blocking
def get_conversation(session: Session, params: ConversationParams) -> Conversation:
    """The messages of the branch in use."""
    return session.archive.get_with_receipts(params.conversation_id)


async def select_branch(session: Session, params: SelectBranchParams) -> Conversation:
    """Switch to the branch that holds this message, one of another message's `branches`."""
    await _change(session, session.app.conversations.select_branch, params.conversation_id, params.message_id)
    return await get_conversation(session, params)


@blocking
def export_conversation(session: Session, params: ConversationParams) -> ExportedConversation:
    """The branch in use, as Markdown."""
    return ExportedConversation(markdown=session.archive.export(params.conversation_id))


async def delete_conversation(session: Session, params: ConversationParams) -> Empty:
    """Erase every branch of a conversation, and its snapshots."""

    def erase(conversation_id: str) -> None:
        session.app.snapshots.erase(conversation_id)
        session.app.saved_starts.erase()
        session.app.conversations.delete(conversation_id)

    await _change(session, erase, params.conversation_id)
    return Empty()


@blocking
def rename_conversation(session: Session, params: RenameConversationParams) -> Empty:
    """Give a conversation another title."""
    if not (title := " ".join(params.title.split())):
        raise InvalidInput(tr("The title is empty."))
    session.app.conversations.require(params.conversation_id, session.host_name)
    session.app.conversations.rename(params.conversation_id, title)
    return Empty()


@blocking
def get_usage(session: Session, params: GetUsageParams) -> UsageReport:
    """Tokens and cost by day, workspace or model. What a deleted conversation used stays counted."""
    return usage_report(session.app.conversations.database, params, session.home.settings().timezone)


async def _change(session: Session, change: Callable[..., None], conversation_id: str, *more: str) -> None:
    """While no turn is running in the conversation, in any process."""

    def locked() -> None:
        hold.lock()
        session.app.conversations.require(conversation_id, session.host_name)
        change(conversation_id, *more)

    async with session.app.running.hold(conversation_id) as hold:
        await session.order.run(locked)
