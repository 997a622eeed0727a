"""One client's view of the app: its workspace, its language, and the tools and skills that come with them."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pillion.app.application import App
from pillion.core.client import Client
from pillion.core.workspace import Workspace

if TYPE_CHECKING:
    from pillion.chat.message_handler import MessageHandler
    from pillion.rules.project import ProjectRules
    from pillion.skills.catalogue import Skills
    from pillion.tools.mcp.servers import McpServers
    from pillion.tools.registry import ToolRegistry


class Session:
    def __init__(self, app: App, client: Client, folders: Iterable[Path], locale: str | None) -> None:
        self.app = app
        self.home = app.home
        self.client = client
        self.workspace = Workspace(app.home, folders)
        self.locale = locale
        app.sessions.append(self)

    @cached_property
    def project_rules(self) -> "ProjectRules":
        from pillion.rules.project import ProjectRules

        return ProjectRules(self.home, self.workspace)

    @cached_property
    def skills(self) -> "Skills":
        from pillion.records.provider import SKILL_FOLDER
        from pillion.skills.catalogue import Skills

        return Skills(self.home, self.workspace, [SKILL_FOLDER], lambda: self.tools.names())

    @cached_property
    def mcp_servers(self) -> "McpServers":
        from pillion.tools.mcp.servers import McpServers

        return McpServers(self.home, self.app.mcp_pool, self.workspace, self.client)

    @cached_property
    def tools(self) -> "ToolRegistry":
        from pillion.rules.remember import RememberTool
        from pillion.tools.registry import ToolRegistry

        remember = RememberTool(self.app.personal_rules)
        return ToolRegistry(
            self.home,
            self.workspace,
            self.client,
            [self.project_rules, remember, self.skills, self.app.records, self.mcp_servers],
        )

    @cached_property
    def message_handler(self) -> "MessageHandler":
        from pillion.chat.dialog_service import DialogService
        from pillion.chat.message_handler import MessageHandler
        from pillion.providers.sse_handler import SseHandler

        app = self.app
        return MessageHandler(
            home=self.home,
            workspace=self.workspace,
            client=self.client,
            models=app.models,
            store=app.conversations,
            running=app.running,
            personal_rules=app.personal_rules,
            project_rules=self.project_rules,
            skills=self.skills,
            mcp_servers=self.mcp_servers,
            records=app.records,
            tools=self.tools,
            dialog_service=DialogService(app.conversations, SseHandler(app.connections), self.tools),
        )

    async def close(self) -> None:
        if self in self.app.sessions:
            self.app.sessions.remove(self)
        if "mcp_servers" in self.__dict__:
            await self.mcp_servers.close()
