"""Tools, approvals and trust."""

import asyncio

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.errors import NotFound
from pillion.core.language import tr
from pillion.core.trust import Runnables, was_trusted
from pillion.core.workspace import path_of
from pillion_protocol.base import Empty
from pillion_protocol.tools import (
    ApprovalList,
    CallToolParams,
    RegisterToolsParams,
    RevokeApprovalParams,
    ToolInfo,
    ToolList,
    ToolResult,
    TrustWorkspaceParams,
    WorkspaceFolder,
    WorkspaceInfo,
)


async def list_tools(session: Session, params: Empty) -> ToolList:
    """Every tool, from every source."""
    await session.tools.update()
    inventory = await asyncio.to_thread(session.tools.inventory)
    tools = [
        ToolInfo(name=tool.name, source=tool.source, description=tool.description, input_schema=tool.input_schema)
        for tool in inventory.all.values()
    ]
    return ToolList(tools=tools, problems=list(inventory.problems))


async def call_tool(session: Session, params: CallToolParams) -> ToolResult:
    """Run a tool as the user's own call, which asks for no approval."""
    return await session.tool_calls.call(params.name, params.arguments)


async def register_tools(session: Session, params: RegisterToolsParams) -> ToolList:
    """Replace this client's own tools. The sidecar calls them with `runClientTool`."""
    await session.order.run(session.tools.register, params.tools)
    return await list_tools(session, Empty())


@blocking
def list_approvals(session: Session, params: Empty) -> ApprovalList:
    """The tools that were allowed with `always`."""
    return ApprovalList(approvals=session.approvals.consents.listed())


async def revoke_approval(session: Session, params: RevokeApprovalParams) -> ApprovalList:
    """Make a tool ask again."""
    await session.order.run(session.approvals.consents.revoke, params.name, params.workspace, params.command)
    return await list_approvals(session, Empty())


@blocking
def get_workspace(session: Session, params: Empty) -> WorkspaceInfo:
    """The workspace's folders, and whether each is trusted."""
    folders = []
    for root in session.workspace.roots:
        runnables = Runnables.read(root)
        trusted = runnables.is_trusted(session.home)
        changed = not trusted and was_trusted(session.home, root)
        files = list(map(str, runnables.files))
        folders.append(
            WorkspaceFolder(path=str(root), uri=root.as_uri(), trusted=trusted, changed=changed, files=files)
        )
    return WorkspaceInfo(folders=folders)


async def trust_workspace(session: Session, params: TrustWorkspaceParams) -> WorkspaceInfo:
    """Let the workspace's own MCP servers and local tools run, as they are configured now, or stop them."""
    roots = session.workspace.roots
    if params.uri is not None:
        path = path_of(params.uri)
        roots = tuple(root for root in roots if path and root == path.resolve())
        if not roots:
            raise NotFound(tr("{uri} is not a folder of this workspace.", uri=params.uri))

    def store() -> None:
        for root in roots:
            Runnables.read(root).set_trust(session.home, params.trusted)

    await session.order.run(store)
    await session.mcp_servers.read()
    return await get_workspace(session, Empty())
