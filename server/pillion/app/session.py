"""One client's view of the app: its workspace, its language, and the tools and skills that come with them."""

from collections.abc import Iterable
from pathlib import Path

from pillion.app.application import App
from pillion.chat.archive import Archive
from pillion.core.client import Client
from pillion.core.threads import RequestOrder
from pillion.core.workspace import Workspace
from pillion.records.provider import SKILL_FOLDER
from pillion.rules.project import ProjectRules
from pillion.rules.remember import RememberTool
from pillion.skills.skills import Skills
from pillion.tools.approvals import Approvals
from pillion.tools.calls import ToolCalls
from pillion.tools.mcp.servers import McpServers
from pillion.tools.registry import ToolRegistry
from pillion.tools.shell.provider import ShellTools
from pillion_protocol.chat import Host


class Session:
    def __init__(
        self,
        app: App,
        client: Client,
        folders: Iterable[Path],
        locale: str | None,
        host: Host | None = None,
        client_name: str = "",
    ) -> None:
        self.app = app
        self.home = home = app.home
        self.client = client
        self.locale = locale
        self.host = host
        self.host_name = host.name if host else None
        self.order = RequestOrder()
        self.workspace = workspace = Workspace(home, folders)
        self.archive = Archive(app.conversations, self.host_name, app.running)
        self.project_rules = ProjectRules(home, workspace)
        self.skills = Skills(home, workspace, [SKILL_FOLDER], host.skills if host else None)
        self.mcp_servers = McpServers(home, app.mcp_pool, workspace, client)
        self.shell = ShellTools(home, workspace, self.skills.folders)
        remember = RememberTool(app.personal_rules)
        providers = (self.project_rules, remember, self.skills, app.records, self.shell, self.mcp_servers)
        self.tools = ToolRegistry(home, workspace, client, host, providers, client_name)
        self.approvals = Approvals(home, workspace, self.host_name)
        self.tool_calls = ToolCalls(self.tools, self.approvals, workspace)
        app.sessions.append(self)

    async def close(self) -> None:
        if self in self.app.sessions:
            self.app.sessions.remove(self)
        await self.shell.close()
        await self.mcp_servers.close()
