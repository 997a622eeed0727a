"""MCP servers."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model

McpTransport = Literal["stdio", "http", "sse"]


class McpServerName(Model):
    name: str = Field(min_length=1)


class SaveMcpServerParams(McpServerName):
    """The fields of an entry in `mcp.json`. Those left out keep their stored value."""

    type: McpTransport | None = None
    command: str | None = None
    args: list[str] | None = None
    env: dict[str, str] | None = None
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] | None = None
    enabled: bool | None = None
    timeout_seconds: float | None = Field(None, gt=0)


class McpServer(McpServerName):
    status: Literal["starting", "ready", "failed", "disabled", "untrusted"]
    error: str | None = None
    origin: Literal["home", "workspace", "client"]
    type: McpTransport | None = None
    command: str | None = None
    args: list[str] | None = None
    url: str | None = None
    env_names: list[str] = Field(default_factory=list, description="Values may be secrets and are never returned.")
    header_names: list[str] = Field(default_factory=list)
    timeout_seconds: float | None = None
    tools: list[str] = Field(default_factory=list)


class McpServerList(Model):
    servers: list[McpServer]


class ImportMcpServersParams(Model):
    path: str | None = Field(None, description="A config file. Absent looks at Claude Desktop, Cursor and VS Code.")


class ImportedMcpServers(McpServerList):
    imported: list[str]
    skipped: list[str] = Field(description="One sentence for each entry that was not taken.")
