"""An MCP call through Pillion against the bare SDK, what servers cost a turn, and the size of a request."""

import asyncio
import statistics
import time

import mcp

from pillion.app.application import App
from pillion.app.session import Session
from pillion.core.client import Client
from pillion.core.home import find_home
from tests.bench.harness import median_ms, milliseconds, report, scratch
from tests.support.model import MockModel
from tests.support.programs import program
from tests.support.sidecar import Sidecar
from tests.support.tool_calls import call, configure, everything, reaches, scripted, servers_of

BLOCKS, CALLS = 20, 50


def start(model, folder, **servers):
    configure(find_home(), **servers)
    (folder / "project").mkdir(exist_ok=True)
    sidecar = Sidecar(model.environment())
    sidecar.initialize(folder / "project")
    return sidecar


async def timed(work):
    began = time.perf_counter()
    await work()
    return (time.perf_counter() - began) * 1000


async def compare(model, folder, entry, tool, arguments):
    """Blocks of calls take turns, so that a change in the machine's load hits every side."""
    bare, inside, from_editor, name = [], [], [], f"mcp__s__{tool}"
    with start(model, folder, s=entry) as sidecar:
        app = App(find_home())
        registry = Session(app, Client(), [folder / "project"], None).tool_calls
        async with mcp.Client(mcp.StdioServerParameters(**entry)) as client:
            assert not (await registry.call(name, arguments)).is_error
            assert not call(sidecar, name, **arguments)["isError"]
            for _ in range(BLOCKS):
                bare += [await timed(lambda: client.call_tool(tool, arguments)) for _ in range(CALLS)]
                inside += [await timed(lambda: registry.call(name, arguments)) for _ in range(CALLS)]
                from_editor += [milliseconds(lambda: call(sidecar, name, **arguments)) for _ in range(CALLS)]
        await app.close()
    bare_ms, inside_ms, editor_ms = map(statistics.median, (bare, inside, from_editor))
    return bare_ms, inside_ms, inside_ms / bare_ms, editor_ms, editor_ms / bare_ms


def turns(model, folder, **servers):
    """The first turn, the slowest while the SDK is loading, a warm turn, and the last request's bytes and tools."""
    with start(model, folder, **servers) as sidecar:

        def turn():
            sidecar.call("sendMessage", text="Hi")

        first, early, until = milliseconds(turn), [], time.monotonic() + 2
        while time.monotonic() < until:
            early.append(milliseconds(turn))
            time.sleep(0.02)
        for name in servers_of(sidecar).keys() - {"hung"}:
            reaches(sidecar, name)
        return first, max(early), median_ms(turn, 100), len(model.last.raw), len(model.last.tool_names)


def main():
    with scratch() as folder, MockModel() as model:
        calls = {
            "mcp-server-time": ({"command": program("mcp-server-time")}, "get_current_time", {"timezone": "UTC"}),
            "server-everything": (everything(), "echo", {"message": "hi"}),
        }
        rows = [(name, *asyncio.run(compare(model, folder, *how))) for name, how in calls.items()]
        report(
            ("One call on stdio", "Bare SDK, ms", "Registry, ms", "Ratio", "`callTool` over JSON-RPC, ms", "Ratio"),
            rows,
        )
        print()
        schema = {"type": "object", "properties": {"query": {"type": "string", "description": "What to find. " * 8}}}
        many = [{"name": f"report_{n}", "description": f"Report {n}. " * 12, "inputSchema": schema} for n in range(200)]
        setups = {"None": {}, "One that hangs": {"hung": scripted(gate=folder / "never")}}
        setups["One with 200 tools"] = {"big": scripted(tools=many)}
        rows = [(name, *turns(model, folder, **servers)) for name, servers in setups.items()]
        headings = ("MCP servers", "First turn, ms", "Slowest in the next 2 s, ms", "Warm turn, ms", "Request, bytes")
        report((*headings, "Tools sent"), rows)


if __name__ == "__main__":
    main()
