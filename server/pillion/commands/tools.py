"""Tools, approvals and trust."""

from pillion.app.session import Session
from pillion_protocol.base import Empty
from pillion_protocol.tools import (
    ApprovalList,
    CallToolParams,
    RegisterToolsParams,
    RevokeApprovalParams,
    ToolList,
    ToolResult,
    TrustWorkspaceParams,
    WorkspaceInfo,
)


async def list_tools(session: Session, params: Empty) -> ToolList:
    """Every tool, from every source."""
    raise NotImplementedError


async def call_tool(session: Session, params: CallToolParams) -> ToolResult:
    """Run a tool as the user's own call, which asks for no approval."""
    raise NotImplementedError


async def register_tools(session: Session, params: RegisterToolsParams) -> ToolList:
    """Replace this client's own tools. The sidecar calls them with `runClientTool`."""
    raise NotImplementedError


async def list_approvals(session: Session, params: Empty) -> ApprovalList:
    """The tools that were allowed with `always`."""
    raise NotImplementedError


async def revoke_approval(session: Session, params: RevokeApprovalParams) -> ApprovalList:
    """Make a tool ask again."""
    raise NotImplementedError


async def get_workspace(session: Session, params: Empty) -> WorkspaceInfo:
    """The workspace's folders, and whether each is trusted."""
    raise NotImplementedError


async def trust_workspace(session: Session, params: TrustWorkspaceParams) -> WorkspaceInfo:
    """Let the workspace's own MCP servers run, as they are configured now, or stop them."""
    raise NotImplementedError
