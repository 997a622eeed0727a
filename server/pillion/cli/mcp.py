"""`pillion mcp`."""

import argparse
import os
import sys
from collections.abc import Awaitable, Callable

from pillion.app.session import Session
from pillion.cli.terminal import in_session, print_json, print_table, printable, warn
from pillion.commands import mcp, tools
from pillion.core.errors import InvalidInput, NotConfigured
from pillion.core.language import tr
from pillion.core.params import parse
from pillion.core.text import one_line
from pillion.tools.mcp.config import no_such_server
from pillion_protocol.base import Empty
from pillion_protocol.mcp import (
    ImportMcpServersParams,
    McpServer,
    McpServerList,
    McpServerName,
    RestartMcpServerParams,
    SaveMcpServerParams,
)
from pillion_protocol.tools import RevokeApprovalParams, TrustWorkspaceParams

Action = Callable[[Session, argparse.Namespace], Awaitable[int | None]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=_list, json=False, check=False)
    subparsers = parser.add_subparsers(metavar="ACTION", dest="action_name")

    def add(name: str, action: Action, purpose: str, *aliases: str, takes: str = "") -> argparse.ArgumentParser:
        added = subparsers.add_parser(name, aliases=aliases, help=purpose, description=purpose)
        added.set_defaults(action=action)
        if "name" in takes:
            added.add_argument("name", nargs="?" if "?" in takes else None)
        if "json" in takes:
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    listing = add("list", _list, "list the servers", takes="json")
    listing.add_argument("--check", action="store_true", help="start each one, and show how that went")
    new = add("add", _add, "add or change a server: add NAME URL, or add NAME -- COMMAND ARGUMENT...", takes="name")
    # With "*" argparse would take no words at all, if an option comes before them.
    new.add_argument("target", nargs="+", metavar="URL | COMMAND").required = False
    new.add_argument("--type", "--transport", choices=("stdio", "http", "sse"))
    new.add_argument("-e", "--env", action="append", default=[], metavar="NAME=VALUE")
    new.add_argument("-H", "--header", action="append", default=[], metavar="'NAME: VALUE'")
    new.add_argument("--cwd", type=os.path.abspath, help="the folder that the command runs in")
    new.add_argument("--timeout", type=float, metavar="SECONDS")
    new.add_argument("--unset", action="append", default=[], metavar="NAME", help="remove a variable or a header")
    add("remove", _remove, "remove a server", takes="name")
    add("enable", _switch, "switch a server on", takes="name")
    add("disable", _switch, "switch a server off", takes="name")
    add("test", _test, "start a server and list its tools", takes="name")
    add("restart", _restart, "test a server, and have running editors start it again", takes="name")
    add("login", _restart, "sign in to a remote server in the browser", takes="name")
    add("logout", _logout, "forget a remote server's sign-in", takes="name")
    importing = add("import", _import, "copy the servers of other assistants and editors, or of one file or plugin")
    importing.add_argument("path", nargs="?", type=os.path.abspath)
    add("tools", _tools, "list every tool, or those of one server", takes="name? json")
    add("trust", _trust, "let this folder's own servers and tools run, as they are configured now")
    add("untrust", _trust, "stop this folder's own servers and tools")
    add("approvals", _approvals, "list the tools that are always allowed", takes="json")
    revoking = add("revoke", _revoke, "make a tool ask again", takes="name")
    revoking.add_argument("--workspace", help="as `approvals` shows it; the current folder by default")


def run(arguments: argparse.Namespace) -> int:
    status: int | None = in_session(lambda session: arguments.action(session, arguments))
    return status or 0


def _target(server: McpServer) -> str:
    return server.url or " ".join([server.command or "", *(server.args or ())])


async def _settled(session: Session, name: str | None) -> list[McpServer]:
    """Starts the named server, or all, and waits for the outcome."""
    await session.mcp_servers.read()
    await session.mcp_servers.active.settle(name)
    listing = await mcp.list_mcp_servers(session, Empty())
    if not (servers := [server for server in listing.servers if name in (None, server.name)]) and name:
        for problem in listing.problems:
            warn(problem)
        raise no_such_server(name)
    return servers


async def _list(session: Session, arguments: argparse.Namespace) -> int:
    if arguments.check:
        await _settled(session, None)
    listing = await mcp.list_mcp_servers(session, Empty())
    if arguments.json:
        print_json(listing)
    elif listing.servers:
        # Without --check nothing is started, so there is only the switch to tell.
        states = [server.status.replace("starting", "enabled") for server in listing.servers]
        print_table(
            (
                tr("Name"),
                tr("Status"),
                tr("From"),
                tr("Tools"),
                tr("Runs"),
            ),
            (
                (server.name, state, server.origin, len(server.tools) or "", _target(server))
                for server, state in zip(listing.servers, states, strict=True)
            ),
        )
    elif not listing.problems:
        warn(tr("No MCP servers. Try `pillion mcp add` or `import`."))
    problems = [*listing.problems, *(f"{server.name}: {server.error}" for server in listing.servers if server.error)]
    for problem in problems:
        warn(problem)
    return int(bool(problems) and (arguments.check or not listing.servers))


def _pairs(written: list[str], separator: str) -> dict[str, str] | None:
    parts = [pair.partition(separator) for pair in written]
    if not all(name.strip() and found for name, found, _ in parts):
        raise InvalidInput(tr("Write each as NAME{separator}VALUE.", separator=separator))
    return {name.strip(): value.strip() for name, _, value in parts} or None


async def _add(session: Session, arguments: argparse.Namespace) -> None:
    first, *rest = arguments.target or [""]
    fields = {"name": arguments.name, "type": arguments.type, "timeoutSeconds": arguments.timeout}
    fields |= {"env": _pairs(arguments.env, "="), "headers": _pairs(arguments.header, ":"), "cwd": arguments.cwd}
    fields |= dict.fromkeys(("removeEnv", "removeHeaders"), arguments.unset or None)
    if "://" in first:
        if rest or arguments.env or arguments.cwd:
            raise InvalidInput(tr("A URL takes no arguments, --env or --cwd."))
        fields["url"] = first
    elif first:
        if arguments.header:
            raise InvalidInput(tr("--header is for a URL."))
        # The server will not run in this folder, so `./server.py` must become a full path.
        command, *args = (os.path.abspath(word) if _is_file_here(word) else word for word in arguments.target)
        command = command if os.path.dirname(first) else first
        fields |= {"command": command, "args": args}
    name, params = arguments.name, parse(SaveMcpServerParams, fields)
    before = _secret_names(await mcp.list_mcp_servers(session, Empty()), name)
    after = _secret_names(await mcp.save_mcp_server(session, params), name)
    expected = {each.lower() for each in (*after, *arguments.unset)}
    if dropped := [each for each in before if each.lower() not in expected]:
        warn(tr("These were for the old program or address, and are removed: {names}.", names=", ".join(dropped)))
    _say(tr("Saved {name}. Try it with `pillion mcp test {name}`.", name=name))


def _secret_names(listing: McpServerList, name: str) -> list[str]:
    own = (server for server in listing.servers if (server.name, server.origin) == (name, "home"))
    return [each for server in own for each in (*server.env_names, *server.header_names)]


def _is_file_here(word: str) -> bool:
    return os.path.exists(word) and (word.startswith(".") or os.path.isfile(word))


def _say(text: str) -> None:
    print(printable(text), flush=True)


async def _remove(session: Session, arguments: argparse.Namespace) -> None:
    await mcp.remove_mcp_server(session, parse(McpServerName, vars(arguments)))
    _say(tr("Removed {name}.", name=arguments.name))


async def _switch(session: Session, arguments: argparse.Namespace) -> None:
    name, enabled = arguments.name, arguments.action_name == "enable"
    await mcp.save_mcp_server(session, parse(SaveMcpServerParams, {"name": name, "enabled": enabled}))
    _say(tr("{name} is on.", name=name) if enabled else tr("{name} is off.", name=name))


async def _ready(session: Session, name: str) -> McpServer:
    [server] = await _settled(session, name)
    if server.status != "ready":
        raise NotConfigured(f"{name}: {printable(server.error or server.status)}")
    return server


async def _test(session: Session, arguments: argparse.Namespace) -> None:
    server = await _ready(session, arguments.name)
    count = len(server.tools)
    _say(tr("{name} is ready, with {count} tools.", name=server.name, count=count))
    for name in server.tools:
        _say(f"  {name}")


async def _restart(session: Session, arguments: argparse.Namespace) -> None:
    fields = {"name": arguments.name, "signIn": arguments.action_name == "login"}
    await mcp.restart_mcp_server(session, parse(RestartMcpServerParams, fields))
    await _test(session, arguments)
    await session.mcp_servers.active.running[arguments.name].restart_elsewhere()


async def _logout(session: Session, arguments: argparse.Namespace) -> None:
    await session.mcp_servers.read()
    await session.mcp_servers.active.sign_out(arguments.name)
    _say(tr("Signed out of {name}.", name=arguments.name))


async def _import(session: Session, arguments: argparse.Namespace) -> None:
    result = await mcp.import_mcp_servers(session, parse(ImportMcpServersParams, vars(arguments)))
    for server in result.servers:
        if server.name in result.imported:
            _say(tr("Imported {name}.", name=server.name))
            if server.error:
                warn(f"{server.name}: {server.error}")
    for sentence in result.skipped:
        warn(sentence)


async def _tools(session: Session, arguments: argparse.Namespace) -> None:
    only = (await _ready(session, arguments.name)).tools if arguments.name else None
    if only is None:
        await _settled(session, None)
    listing = await tools.list_tools(session, Empty())
    if only is not None:
        listing.tools, listing.problems = [tool for tool in listing.tools if tool.name in only], []
    if arguments.json:
        print_json(listing)
        return
    rows = ((tool.name, tool.source, one_line(tool.description, 70)) for tool in listing.tools)
    print_table((tr("Name"), tr("From"), tr("Description")), rows)
    sys.stdout.flush()
    for problem in listing.problems:
        warn(problem)


async def _trust(session: Session, arguments: argparse.Namespace) -> None:
    trusted = arguments.action_name == "trust"
    [folder] = (await tools.trust_workspace(session, TrustWorkspaceParams(trusted=trusted))).folders
    if not trusted:
        _say(tr("{path} is no longer trusted.", path=folder.path))
        return
    _say(tr("{path} is trusted, until its servers or tools change.", path=folder.path))
    for server in (await mcp.list_mcp_servers(session, Empty())).servers:
        if server.origin == "workspace":
            _say(f"  {server.name}: {_target(server)}")


async def _approvals(session: Session, arguments: argparse.Namespace) -> None:
    listing = await tools.list_approvals(session, Empty())
    if arguments.json:
        print_json(listing)
    else:
        rows = ((approval.name, approval.workspace) for approval in listing.approvals)
        print_table((tr("Tool"), tr("Workspace")), rows)


async def _revoke(session: Session, arguments: argparse.Namespace) -> None:
    await tools.revoke_approval(session, parse(RevokeApprovalParams, vars(arguments)))
    _say(tr("{name} will ask again.", name=arguments.name))
