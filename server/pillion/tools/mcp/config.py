"""Reads the `mcp.json` of Pillion and of other programs."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from pillion.core.errors import InvalidInput, NotFound, PillionError, describe_invalid
from pillion.core.files import unreadable
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.tools.variables import expand, expand_tilde
from pillion_protocol.base import Json, Model
from pillion_protocol.mcp import McpOAuth, McpTransport

MAX_SERVERS = 200
DEFAULT_TIMEOUT_SECONDS = 60
URL_KEYS = ("url", "serverUrl", "httpUrl")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
Origin = Literal["home", "workspace", "client"]


class ServerEntry(Model):
    """One server as it is written. Keys that only other programs know are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: McpTransport | None = None
    command: str | None = None
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None
    url: str | None = Field(None, validation_alias=AliasChoices(*URL_KEYS))
    headers: dict[str, str] = Field(default_factory=dict)
    oauth: McpOAuth | None = None
    enabled: bool = True
    timeout_seconds: float = Field(DEFAULT_TIMEOUT_SECONDS, gt=0, le=86_400)

    @property
    def transport(self) -> McpTransport:
        return self.type or ("stdio" if self.command else "http")


@dataclass
class Launch:
    """A server with its variables filled in. Sessions whose launches have one fingerprint share a connection."""

    name: str
    entry: ServerEntry = field(repr=False)
    folder: Path
    # What an "always" is bound to.
    identity: str

    @cached_property
    def fingerprint(self) -> str:
        return sha256(f"{self.name}\n{self.folder}\n{self.entry.model_dump_json(exclude={'enabled'})}")

    def masked(self, text: str) -> str:
        """A failing server may print its settings."""
        entry = self.entry
        values = [value for name, value in (*entry.env.items(), *entry.headers.items()) if "PATH" not in name.upper()]
        for secret in (*values, *(value.rpartition(" ")[2] for value in values), urlsplit(entry.url or "").query):
            if len(secret) >= 8:
                text = text.replace(secret, "***")
        return text


@dataclass
class Configured:
    """A server of one config. It has a launch or a problem."""

    name: str
    origin: Origin
    path: Path | None
    enabled: bool = True
    trusted: bool = True
    entry: ServerEntry | None = None
    launch: Launch | None = None
    problem: str | None = None
    revision: str | None = None


def no_such_server(name: str) -> NotFound:
    return NotFound(tr("There is no MCP server named {name}.", name=name))


def revision_of(written: object) -> str:
    """The switch is no part of it, so a click on that leaves an open form good."""
    if isinstance(written, dict):
        written = {key: value for key, value in written.items() if key not in ("enabled", "disabled")}
    return sha256(json.dumps(written, sort_keys=True))[:16]


def server_map(document: Json, path: Path) -> Json:
    """The part of the document that holds the servers, for reading and for changing."""
    holder = document["mcp"] if isinstance(document.get("mcp"), dict) and "servers" in document["mcp"] else document
    keys = [key for key in ("mcpServers", "servers") if holder.get(key) is not None]
    servers = holder[keys[0]] if keys else document
    if len(keys) > 1:
        raise unreadable(path, tr("it has both mcpServers and servers"))
    if not isinstance(servers, dict):
        raise unreadable(path, tr("{keys} must map names to servers", keys=keys[0]))
    if len(servers) > MAX_SERVERS:
        raise unreadable(path, tr("it has over {max_servers} servers", max_servers=MAX_SERVERS))
    return servers


def entries_of(document: Json, path: Path) -> Json:
    if (servers := server_map(document, path)) is not document:
        return servers
    # In a bare map, what does not look like a server is some other setting.
    marks = {"command", "args", "type", *URL_KEYS}
    entries = {name: entry for name, entry in servers.items() if isinstance(entry, dict) and marks & entry.keys()}
    for key, value in servers.items():
        if key not in entries and isinstance(value, dict) and value and re.fullmatch(r"(?i)(mcp.?)?servers?", key):
            raise unreadable(path, tr("{key} should be mcpServers", key=key))
    return entries


def is_enabled(written: Any) -> bool:
    switches = written if isinstance(written, dict) else {}
    return switches.get("enabled") not in (False, "false") and switches.get("disabled") not in (True, "true")


def parse_entry(written: Any) -> ServerEntry:
    if not isinstance(written, dict):
        raise InvalidInput(tr("its entry must be an object"))
    fields = {key: value for key, value in written.items() if value not in (None, "")}
    if isinstance(kind := fields.get("type", fields.get("transport")), str):
        fields["type"] = re.sub("^streamable[-_ ]?", "", kind.strip().lower())
    if isinstance(env := fields.get("env"), dict):
        fields["env"] = {name: str(value).lower() if isinstance(value, bool) else value for name, value in env.items()}
    try:
        entry = ServerEntry.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(describe_invalid(error)) from None
    if "envFile" in fields:
        raise InvalidInput(tr("envFile is not read. Put the variables in env"))
    if bool(entry.command) == bool(entry.url):
        raise InvalidInput(tr("it needs either a command or a url"))
    if (entry.transport == "stdio") != bool(entry.command):
        needed = "url" if entry.command else "command"
        raise InvalidInput(tr("the type {type} needs a {needed}", type=entry.type, needed=needed))
    _check_remote(entry)
    return entry


def _check_remote(entry: ServerEntry) -> None:
    if entry.url and "${" not in entry.url:
        try:
            parts = urlsplit(entry.url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InvalidInput(tr("url must be an http:// or https:// address"))
    for name, value in entry.headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.strip().isprintable()):
            raise InvalidInput(tr("the header {name!r} must be one line of ASCII", name=name[:60]))


def _launch(name: str, entry: ServerEntry, folder: Path, root: Path | None) -> Launch:
    def filled(value: Any, own: dict[str, str] | None = None) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        return expand(value, root, own or ()) if isinstance(value, str) else value

    fields = filled(entry.to_wire())
    fields["args"] = [filled(expand_tilde(argument), entry.env) for argument in entry.args]
    fields["headers"] = {header: value.strip() for header, value in fields["headers"].items()}
    fields |= {key: fields[key].strip() for key in ("command", "url") if key in fields}
    # Variables as they are written, so that a token may change in the environment. A header changes no program.
    program = [str(folder), *map(fields.get, ("command", "args", "cwd", "url")), entry.env]
    return Launch(name, parse_entry(fields), folder, sha256(json.dumps(program, sort_keys=True)))


def configure(
    name: str, written: Any, origin: Origin, path: Path | None, folder: Path, root: Path | None
) -> Configured:
    """`folder` is where the server runs unless it says otherwise, and `root` is `${workspaceFolder}`."""
    server = Configured(name, origin, path, is_enabled(written), revision=revision_of(written))
    try:
        server.entry = parse_entry(written)
        server.launch = _launch(name, server.entry, folder, root)
    except PillionError as error:
        server.problem = str(error)
    return server
