"""A session's servers once some are configured: which run, what they offer, and how each is doing."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple

from pillion.core.client import Client
from pillion.core.errors import InvalidInput, NotConfigured, PillionError, SignInNeeded
from pillion.core.language import tr
from pillion.core.tool import Tool
from pillion.tools.mcp import prompts
from pillion.tools.mcp.bridge import Bridged, bridge
from pillion.tools.mcp.config import Configured, no_such_server
from pillion.tools.mcp.elicitation import Asker
from pillion.tools.mcp.names import may_own, own_name
from pillion.tools.mcp.pool import McpPool
from pillion.tools.mcp.resources import ResourceReader
from pillion.tools.mcp.server import Server
from pillion.tools.mcp.sources import merge
from pillion.tools.mcp.state import Sources
from pillion_protocol.base import Json
from pillion_protocol.mcp import McpServer, McpServerList
from pillion_protocol.skills import SlashCommand


class Wanted(NamedTuple):
    configured: dict[str, Configured]
    problems: list[str]
    servers: dict[str, Server]


class ActiveServers:
    def __init__(self, pool: McpPool, client: Client) -> None:
        self._pool = pool
        self._client = client
        self.configured: dict[str, Configured] = {}
        self.running: dict[str, Server] = {}
        # Replaced whole at each change, so that other threads may read it.
        self.offered: list[Tool] = []
        self._file_problems: list[str] = []
        self._bridged: dict[str, Bridged] = {}
        self._sign_in_urls: dict[str, str] = {}
        self._announced = McpServerList(servers=[])

    def prepare(self, sources: Sources) -> Wanted:
        """Parses and asks the database, so call it on a thread."""
        configured, problems = merge(sources)
        servers = {
            name: Server(each.launch, self._pool.home)
            for name, each in configured.items()
            if each.launch and each.enabled and each.trusted
        }
        return Wanted(configured, problems, servers)

    def apply(self, wanted: Wanted) -> None:
        """A server whose launch has not changed goes on running."""
        self.configured, self._file_problems = wanted.configured, wanted.problems
        before, self._bridged = self.running, {}
        self.running = {name: self._pool.hold(server, self._announce) for name, server in wanted.servers.items()}
        for name, server in before.items():
            if self.running.get(name) is not server:
                self._pool.release(server, self._announce)
        self._announce()

    def close(self) -> None:
        for name, server in self.running.items():
            self._pool.release(server, self._announce, linger=self.configured[name].origin == "home")
        self.running = {}

    def _announce(self) -> None:
        self.offered = self.tools()
        if (listing := self.describe()) != self._announced:
            self._announced = listing
            self._client.notify("mcpServersChanged", listing)

    def _bridge(self, name: str) -> Bridged:
        server = self.running.get(name)
        if server is None or server.status == "failed":
            return Bridged(None)
        if name not in self._bridged or self._bridged[name].listing is not server.listing:
            self._bridged[name] = bridge(server, self.configured, self._client)
        return self._bridged[name]

    def tools(self) -> list[Tool]:
        tools = [tool for name in self.running for tool in self._bridge(name).tools.values()]
        readable = {name: server for name, server in self.running.items() if _has_resources(self._bridge(name))}
        return [*tools, ResourceReader(readable, self._client).tool] if readable else tools

    def are_all_ready(self) -> bool:
        return all(server.status == "ready" for server in self.running.values())

    def find(self, tool_name: str) -> Tool | None:
        return next(filter(None, (self._bridge(name).tools.get(tool_name) for name in self.running)), None)

    def describe(self) -> McpServerList:
        dropped = [problem for name in self.running for problem in self._bridge(name).problems]
        servers = list(map(self._describe, self.configured.values()))
        return McpServerList(servers=servers, problems=[*self._file_problems, *dropped])

    def _describe(self, configured: Configured) -> McpServer:
        name, server = configured.name, self.running.get(configured.name)
        described = McpServer(name=name, status="failed", origin=configured.origin)
        described.path = str(configured.path) if configured.path else None
        described.enabled, described.revision = configured.enabled, configured.revision
        if entry := configured.entry:
            described.type, described.timeout_seconds = entry.transport, entry.timeout_seconds
            described.has_own_timeout = "timeout_seconds" in entry.model_fields_set
            described.command, described.args, described.url = entry.command, entry.args or None, entry.url
            described.cwd, described.env_names, described.header_names = entry.cwd, [*entry.env], [*entry.headers]
        if server:
            described.status, described.error = server.status, str(server.failure) if server.failure else None
            described.needs_sign_in = isinstance(server.failure, SignInNeeded)
            described.tools = list(self._bridge(name).tools)
            if server.status != "starting":
                self._sign_in_urls.pop(name, None)
            described.sign_in_url = self._sign_in_urls.get(name)
        elif not configured.trusted:
            described.status = "untrusted"
        elif not configured.enabled:
            described.status = "disabled"
        else:
            described.error = configured.problem
        return described

    def problems(self) -> Iterator[str]:
        yield from self._file_problems
        for name, configured in self.configured.items():
            server = self.running.get(name)
            yield from self._bridge(name).problems
            cause = server.failure if server else configured.enabled and configured.trusted and configured.problem
            if server and server.status == "starting" and server.listing is None:
                yield tr("The MCP server {name} is still starting.", name=name)
            elif cause:
                yield tr("The MCP server {name} has failed: {cause}.", name=name, cause=cause)

    def _runner(self, name: str) -> Server:
        if server := self.running.get(name):
            return server
        described = self._describe(self.configured[name])
        cause = described.error or {
            "untrusted": tr("its workspace is not trusted"),
            "disabled": tr("it is disabled"),
        }.get(described.status)
        raise NotConfigured(tr("The MCP server {name} is not running: {cause}.", name=name, cause=cause))

    async def wait_for(self, tool_name: str) -> None:
        if owners := [name for name in self.configured if may_own(name, tool_name)]:
            await (await self._runner(max(owners, key=len)).ready()).catch_up()

    async def settle(self, name: str | None) -> None:
        await asyncio.gather(*(server.settle() for each, server in self.running.items() if name in (None, each)))

    def restart(self, name: str, sign_in: bool | None) -> None:
        async def open_url(url: str) -> None:
            self._sign_in_urls[name] = url
            self._announce()
            if not await self._client.show(url):
                self._client.show_warning(tr("To sign in to {name}, open {url}", name=name, url=url))

        if name not in self.running and not sign_in:
            return
        server = self._remote(name) if sign_in else self._runner(name)
        if sign_in is None:
            sign_in = isinstance(server.failure, SignInNeeded)
        server.restart(open_url if sign_in else None)

    async def sign_out(self, name: str) -> None:
        if name not in self.configured:
            raise no_such_server(name)
        await self._remote(name).sign_out()

    def _remote(self, name: str) -> Server:
        if not (server := self._runner(name)).launch.entry.url:
            raise InvalidInput(tr("{name} is a local command, with no sign-in.", name=name))
        return server

    def _prompts(self) -> Iterator[tuple[str, Json]]:
        for name, server in self.running.items():
            if server.listing and server.status != "failed":
                yield from ((name, prompt) for prompt in server.listing.prompts)

    def slash_commands(self) -> list[SlashCommand]:
        return [prompts.slash_command(name, prompt) for name, prompt in self._prompts()]

    async def expand(self, message: str) -> str | None:
        command, text = [*message[1:].split(maxsplit=1), "", ""][:2]
        for name in list(self.configured):
            if command.startswith((prompts.command_name(name, {"name": ""}), own_name(name, ""))):
                await self._runner(name).ready()
        for name, prompt in self._prompts():
            if command in (prompts.command_name(name, prompt), own_name(name, prompt["name"])):
                return await self._fetch_prompt(name, prompt, text)
        return None

    async def _fetch_prompt(self, name: str, prompt: Json, text: str) -> str:
        values, rest = prompts.fill_arguments(name, prompt, text)
        asker = Asker(self._client, name)
        result = await self.running[name].ask(lambda sdk: sdk.get_prompt(prompt["name"], values), asker)
        if not (expansion := prompts.prompt_text(result, rest)):
            raise PillionError(tr("The MCP server {name} gave an empty prompt.", name=name))
        return expansion


def _has_resources(bridged: Bridged) -> bool:
    return bridged.listing is not None and bridged.listing.has_resources
