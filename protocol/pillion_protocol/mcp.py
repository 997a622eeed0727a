"""MCP servers."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model, Params

McpTransport = Literal["stdio", "http", "sse"]


class McpServerName(Params):
    name: str = Field(min_length=1)


class RestartMcpServerParams(McpServerName):
    sign_in: bool | None = Field(None, description="Whether a browser may open. Absent means if `needsSignIn`.")


class McpOAuth(Model):
    """Only for a server that does not register clients by itself, or for narrower scopes."""

    issuer: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    scopes: list[str] | None = None
    redirect_uri: str | None = None


class SaveMcpServerParams(McpServerName):
    """The fields of an entry in `mcp.json`. Those left out keep their stored value."""

    type: McpTransport | None = None
    command: str | None = None
    args: list[str] | None = None
    env: dict[str, str] | None = None
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] | None = None
    oauth: McpOAuth | None = None
    enabled: bool | None = None
    timeout_seconds: float | None = Field(None, gt=0)


class McpServer(McpServerName):
    status: Literal["starting", "ready", "failed", "disabled", "untrusted"]
    error: str | None = None
    origin: Literal["home", "workspace", "client"]
    path: str | None = Field(None, description="The config file that it comes from.")
    enabled: bool = True
    needs_sign_in: bool = Field(False, description="`restartMcpServer` signs in.")
    sign_in_url: str | None = Field(None, description="The page to open while a sign-in is waiting.")
    cwd: str | None = None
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
    problems: list[str] = Field(default_factory=list, description="Config files and tools that were left out, and why.")


class ImportMcpServersParams(Params):
    path: str | None = Field(None, description="A config file. Absent looks at Claude Desktop, Cursor and VS Code.")


class ImportedMcpServers(McpServerList):
    imported: list[str]
    skipped: list[str] = Field(description="One sentence for each entry that was not taken.")
