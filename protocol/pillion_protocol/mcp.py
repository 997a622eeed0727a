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
    """The fields of an entry in `mcp.json`. Those left out keep their stored value.

    A new `url` takes none of the old `headers`, `oauth` and `type`, and a new `command` none of the old `env`.
    """

    type: McpTransport | None = None
    command: str | None = None
    args: list[str] | None = None
    env: dict[str, str] | None = Field(None, description="Added to the stored ones. `{}` removes them all.")
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] | None = Field(None, description="As `env`.")
    oauth: McpOAuth | None = None
    enabled: bool | None = None
    timeout_seconds: float | None = Field(None, gt=0, le=86_400)
    remove_env: list[str] | None = None
    remove_headers: list[str] | None = None
    clear: list[Literal["type", "args", "env", "cwd", "headers", "oauth", "timeoutSeconds"]] | None = None
    revision: str | None = Field(
        None, description="As listed when the form was opened, or empty for a new server. A stale one is a `conflict`."
    )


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
    has_own_timeout: bool = Field(False, description="False while `timeoutSeconds` is the default.")
    tools: list[str] = Field(default_factory=list, description="By the full names that skills and settings use.")
    revision: str | None = Field(None, description="Changes with its entry, but not with its switch.")


class McpServerList(Model):
    servers: list[McpServer]
    problems: list[str] = Field(default_factory=list, description="Config files and tools that were left out, and why.")


class ImportMcpServersParams(Params):
    path: str | None = Field(None, description="A config file or a plugin's folder. Absent looks in the usual places.")


class ImportedMcpServers(McpServerList):
    imported: list[str]
    skipped: list[str] = Field(description="One sentence for each entry that was not taken, or was switched off.")
