"""The chain that a session's turns run through: MessageHandler, DialogService and SseHandler."""

from pillion.app.session import Session
from pillion.chat.dialog_service import DialogService
from pillion.chat.message_handler import MessageHandler
from pillion.chat.stages import Stages
from pillion.providers.sse_handler import SseHandler


def message_handler(session: Session) -> MessageHandler:
    app = session.app
    stages = Stages(app.home, app.models, app.personal_rules, session.project_rules, session.skills, session.tools)
    return MessageHandler(
        workspace=session.workspace,
        client=session.client,
        host=session.host,
        models=app.models,
        store=app.conversations,
        running=app.running,
        personal_rules=app.personal_rules,
        skills=session.skills,
        mcp_servers=session.mcp_servers,
        tools=session.tools,
        dialog_service=DialogService(
            stages, app.conversations, app.snapshots, SseHandler(app.connections), session.tool_calls, app.records
        ),
    )
