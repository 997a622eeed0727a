"""Tools, approvals and workspace trust."""

from typing import Any, Literal

from pydantic import Field

from pillion_protocol.base import Json, Model
from pillion_protocol.dialog import ToolSpec

ToolSource = Literal["builtin", "local", "client", "mcp"]
Decision = Literal["allow", "always", "deny"]


class ToolInfo(ToolSpec):
    source: ToolSource


class ToolList(Model):
    tools: list[ToolInfo]


class CallToolParams(Model):
    name: str
    arguments: Json = Field(default_factory=dict)


class ToolResult(Model):
    is_error: bool = False
    text: str = Field("", description="What the model reads.")
    data: Any = Field(None, description="The same for programs.")


class RegisterToolsParams(Model):
    tools: list[ToolSpec]


class ApproveToolCallParams(Model):
    conversation_id: str
    id: str
    name: str
    arguments: Json
    diff: str | None = None
    reason: str | None = Field(None, description="Why this call asks, for people.")
    can_remember: bool = Field(True, description="False when `always` would count as `allow`.")


class Approval(Model):
    decision: Decision


class RememberedApproval(Model):
    name: str
    workspace: str


class ApprovalList(Model):
    approvals: list[RememberedApproval]


class RevokeApprovalParams(Model):
    name: str
    workspace: str | None = None


class TrustWorkspaceParams(Model):
    trusted: bool
    uri: str | None = Field(None, description="One workspace folder. Absent means all of them.")


class WorkspaceFolder(Model):
    path: str
    uri: str
    trusted: bool


class WorkspaceInfo(Model):
    folders: list[WorkspaceFolder]
