"""mcp.json, the commands that change it, and `pillion mcp`."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyjson5
import pytest

from tests.support.sidecar import eventually
from tests.support.tool_calls import call, configure, is_running, reaches, scripted, servers_of, warnings_of


def stored(home):
    return pyjson5.loads((home / "mcp.json").read_text(encoding="utf-8"))


def test_every_spelling_of_a_config_is_read(sidecar, home, write):
    entry = '{"s": {"command": "x", "args": ["http://a//b", 80], "enabled": false}}'
    for content in (
        f'{{"mcpServers": {entry}}}',
        f'{{"inputs": [], "servers": {entry}}}'.encode("utf-16"),
        f'{{"mcp": {{"servers": {entry}}}}}'.encode("utf-8-sig"),
        entry,
        f'// mine\r\n{{"mcpServers": /* all */ {entry},\r\n}}',
    ):
        write(home / "mcp.json", content)
        [server] = sidecar.call("listMcpServers")["servers"]
        assert (server["name"], server["args"], server["status"]) == ("s", ["http://a//b", "80"], "disabled")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"mcpServers": {"s": }', "not valid JSON (line 2"),
        ('{"mcpServers": {"s": {"command": "a"}, "s": {"command": "b"}}}', "the key s is there twice"),
        ('{"mcpServers": []}', "must map names"),
    ],
)
def test_a_broken_config_is_named_and_never_overwritten(sidecar, home, write, content, cause):
    write(home / "mcp.json", content)
    assert cause in sidecar.call("listMcpServers")["problems"][0]
    assert "mcp.json" in warnings_of(sidecar)
    assert cause in sidecar.error("saveMcpServer", name="new", command="x").message
    assert (home / "mcp.json").read_text() == content


def test_variables_and_the_servers_own_path(spawn, model, home, workspace):
    entry = scripted("${env:GIVEN}", "${GIVEN:-no}", "${ABSENT:-fallback}", "${workspaceFolder}/x", "$GIVEN")
    python = Path(sys.executable)
    configure(home, s={**entry, "command": python.name, "env": {"PATH": str(python.parent), "PORT": 80}})
    sidecar = spawn({**model.environment(), "GIVEN": "yes", "PATH": str(workspace), "PILLION_API_KEY": "private"})
    seen = json.loads(call(sidecar, "mcp__s__environment")["text"])
    assert seen["argv"] == ["yes", "yes", "fallback", f"{workspace}/x", "$GIVEN"]
    assert (seen["env"]["PORT"], seen["cwd"]) == ("80", str(home))
    assert not seen["env"].keys() & {"GIVEN", "PILLION_API_KEY"}


def test_servers_are_added_changed_restarted_and_removed_while_running(sidecar, home, write):
    original = '{"theme": "dark", // a note\n "mcpServers": {"other": {"command": "x", "disabled": true, "own": 1}}}'
    write(home / "mcp.json", original)
    listing = sidecar.call("saveMcpServer", name="s", env={"TOKEN": "a-private-token"}, **scripted())
    assert "a-private-token" not in json.dumps(listing)
    assert (home / "mcp.json.bak").read_text() == original
    pids = [int(call(sidecar, "mcp__s__pid")["text"])]
    for method, fields in (("restartMcpServer", {}), ("saveMcpServer", {"timeoutSeconds": 30})):
        assert sidecar.call(method, name="s", **fields)["servers"][1]["status"] == "starting"
        pids.append(int(call(sidecar, "mcp__s__pid")["text"]))
    assert len(set(pids)) == 3
    assert stored(home)["mcpServers"]["s"]["env"] == {"TOKEN": "a-private-token"}
    sidecar.call("saveMcpServer", name="s", enabled=False)
    eventually(lambda: not any(map(is_running, pids)))
    assert "disabled" in call(sidecar, "mcp__s__pid")["text"]
    sidecar.call("removeMcpServer", name="s")
    assert stored(home) == {"theme": "dark", "mcpServers": {"other": {"command": "x", "disabled": True, "own": 1}}}
    statuses = [[server["status"] for server in change["servers"]][1:] for change in sidecar.heard("mcpServersChanged")]
    assert statuses[-4:] == [["starting"], ["ready"], ["disabled"], []]


def test_bad_entries_are_refused(sidecar, home):
    url = "http://127.0.0.1:1/mcp"
    for fields in (
        {},
        {"command": "x", "url": url},
        {"url": "127.0.0.1/mcp"},
        {"type": "sse", "command": "x"},
        {"url": url, "headers": {"X": "a\r\nY: b"}},
        {"name": "two\nlines", "command": "x"},
    ):
        assert sidecar.error("saveMcpServer", {"name": "s", **fields}).code == -32602
    for method in ("removeMcpServer", "restartMcpServer"):
        assert sidecar.error(method, name="s").kind == "notFound"
    assert not (home / "mcp.json").exists()


def test_several_processes_lose_no_server(spawn, home):
    sidecars = [spawn() for _ in range(3)]
    with ThreadPoolExecutor(12) as threads:
        saves = threads.map(
            lambda n: sidecars[n % 3].call("saveMcpServer", name=f"s{n}", command="x", enabled=False), range(12)
        )
    assert len(list(saves)) == len(stored(home)["mcpServers"]) == 12
    assert (home / "mcp.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(sys.platform != "linux", reason="the other programs' folders are those of Linux")
def test_importing_from_the_other_programs(cli, home, write):
    user, url = home.parent, "http://127.0.0.1:1/sse"
    assert "No MCP server was found" in cli("mcp", "import").stderr
    configure(home, mine={"command": "mine"})
    configure(user, ".config/Claude/claude_desktop_config.json", files={"command": "npx"}, mine={"command": "theirs"})
    configure(user, ".cursor/mcp.json", docs={"url": url, "disabled": True, "autoApprove": ["x"]}, empty={})
    asks = '{"servers": {"hub": {"type": "stdio", "command": "hub", "env": {"KEY": "${input:key}"}}}, // mine\n}'
    write(user / ".config/Code/User/mcp.json", asks)
    write(user / ".config/Code/User/settings.json", '{"terminal.shell": {"command": "zsh"}}')
    result = cli("mcp", "import")
    assert result.stdout == "Imported files.\nImported docs.\nImported hub.\n"
    assert all(words in result.stderr for words in ("named mine already", "server empty", "${input:key} is a prompt"))
    assert stored(home)["mcpServers"] == {
        "mine": {"command": "mine"},
        "files": {"command": "npx"},
        "docs": {"url": url, "enabled": False},
        "hub": {"type": "stdio", "command": "hub", "env": {"KEY": "${input:key}"}},
    }
    assert cli("mcp", "import", write(user / "one.json", '{"one": {"command": "x"}}')).stdout == "Imported one.\n"


def test_the_command_line(cli, sidecar, home, workspace):
    entry = scripted()
    assert (
        cli("mcp", "add", "s", "-e", "A=b=c", "--timeout", "9", "--", entry["command"], *entry["args"]).returncode == 0
    )
    assert stored(home)["mcpServers"]["s"] == {**entry, "env": {"A": "b=c"}, "timeoutSeconds": 9}
    assert cli("mcp").stdout.split("\n")[1].split()[:3] == ["s", "enabled", "home"]
    assert "mcp__s__echo" in cli("mcp", "tools", "s").stdout
    pid = call(sidecar, "mcp__s__pid")["text"]
    assert "s is ready, with 9 tools" in cli("mcp", "restart", "s").stdout
    eventually(lambda: not is_running(int(pid)))
    reaches(sidecar, "s")
    cli("mcp", "disable", "s")
    reaches(sidecar, "s", "disabled")
    cli("mcp", "remove", "s")
    configure(workspace, ".mcp.json", w={"command": "no-such-program"})
    assert "w: no-such-program" in cli("mcp", "trust").stdout
    failed = cli("mcp", "test", "w")
    assert (failed.returncode, "was not found" in failed.stderr) == (1, True)
    cli("mcp", "untrust")
    assert {name: server["status"] for name, server in servers_of(sidecar).items()} == {"w": "untrusted"}
    assert cli("mcp", "test", "s").stderr == "pillion: There is no MCP server named s.\n"
