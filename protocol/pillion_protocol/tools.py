"""Tools, approvals and workspace trust."""

from typing import Any, Literal

from pydantic import Field

from pillion_protocol.base import Json, Model, Params
from pillion_protocol.changes import FileChange
from pillion_protocol.dialog import ToolCall, ToolSpec

ToolSource = Literal["builtin", "local", "client", "mcp"]
Decision = Literal["allow", "conversation", "always", "deny"]
ToolAction = Literal["read", "search", "edit", "move", "delete", "execute", "other"]


class ToolInfo(ToolSpec):
    source: ToolSource


class ToolList(Model):
    tools: list[ToolInfo]
    problems: list[str] = Field(default_factory=list, description="Why other tools are missing, for people.")


class ShownCall(ToolCall):
    """A call with what a client needs to show it, so that none has to know the tool."""

    action: ToolAction = "other"
    subject: str | None = Field(None, description="The argument that says most, on one line.")
    paths: list[str] | None = Field(None, description="The files that it names, as absolute paths.")


class CallToolParams(Params):
    name: str
    arguments: Json = Field(default_factory=dict)


class ToolResult(Params):
    is_error: bool = False
    text: str = Field("", description="What the model reads.")
    data: Any = Field(None, description="The same for programs.")


class ClientTool(ToolSpec, Params):
    approval: Literal["never", "ask", "everyTime"] | None = Field(
        None, description="`ask` by default. With `everyTime`, neither `allow` nor an earlier answer covers a call."
    )
    read_only: bool | None = Field(None, description="It changes nothing, so it may run in plan mode.")


class RegisterToolsParams(Params):
    tools: list[ClientTool]


class RunClientToolParams(Model):
    name: str
    arguments: Json
    conversation_id: str | None = Field(None, description="Absent when the call comes from `callTool`.")
    id: str | None = Field(None, description="The call's id, as in its events.")


class ApproveToolCallParams(Model):
    conversation_id: str
    id: str
    name: str
    arguments: Json
    diff: str | None = None
    changes: list[FileChange] | None = None
    reason: str | None = Field(None, description="Why this call asks, for people.")
    untrusted_folders: list[str] | None = Field(
        None, description="URIs for `trustWorkspace`. Their text is why this call asks, so offer to trust them."
    )
    can_remember: bool = Field(True, description="False when `conversation` and `always` would count as `allow`.")


class Approval(Params):
    decision: Decision
    reason: str | None = Field(None, description="With a denial: what the model is told.")
    arguments: Json | None = Field(None, description="With a consent: they replace the call's.")


class RememberedApproval(Model):
    name: str
    workspace: str
    command: str | None = Field(None, description="For `run_command`: the one command that is allowed.")
    client: str | None = Field(None, description="For a client's own tool: the name of that client.")


class ApprovalList(Model):
    approvals: list[RememberedApproval]


class RevokeApprovalParams(Params):
    name: str
    workspace: str | None = Field(None, description="As `listApprovals` gives it. Absent means this workspace.")
    command: str | None = Field(None, description="Absent means every command.")


class TrustWorkspaceParams(Params):
    trusted: bool
    uri: str | None = Field(None, description="One workspace folder. Absent means all of them.")


class WorkspaceFolder(Model):
    path: str
    uri: str
    trusted: bool
    changed: bool = Field(False, description="It was trusted, but what it would run has changed since.")
    files: list[str] = Field(
        default_factory=list, description="Its MCP configs and tool manifests, which trust covers."
    )


class WorkspaceInfo(Model):
    folders: list[WorkspaceFolder]
