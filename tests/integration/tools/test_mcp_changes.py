"""Saving and importing servers changes what was asked, and nothing else."""

import json
import sys

import pytest

from tests.support.tool_calls import call, configure, scripted, servers_of

OLD, NEW = "http://127.0.0.1:1/mcp", "http://127.0.0.1:2/mcp"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the other programs' folders are those of Linux")


def stored(home):
    return json.loads((home / "mcp.json").read_text(encoding="utf-8"))["mcpServers"]


def test_a_new_address_gets_no_old_secret_and_a_change_keeps_the_rest(cli, home):
    docs = {"type": "sse", "url": OLD, "headers": {"Authorization": "Bearer old"}, "oauth": {"clientSecret": "old"}}
    configure(home, docs=docs, a={"command": "x", "env": {"TOKEN": "t", "OLD": "1"}})
    cli("mcp", "add", "docs", OLD, "-H", "X-Team: 1")
    assert stored(home)["docs"] == docs | {"headers": {"Authorization": "Bearer old", "X-Team": "1"}}
    cli("mcp", "add", "docs", NEW)
    cli("mcp", "add", "a", "-e", "DEBUG=1", "--unset", "OLD")
    assert stored(home) == {"docs": {"url": NEW}, "a": {"command": "x", "env": {"TOKEN": "t", "DEBUG": "1"}}}


def test_another_program_gets_no_old_variable_and_another_version_does(cli, home):
    configure(home, a={"command": "x", "args": ["tool@1"], "env": {"TOKEN": "t", "MODE": "old"}})
    assert not cli("mcp", "add", "a", "--", "x", "tool@2").stderr
    assert stored(home)["a"] == {"command": "x", "args": ["tool@2"], "env": {"TOKEN": "t", "MODE": "old"}}
    assert "removed: TOKEN." in cli("mcp", "add", "a", "-e", "MODE=new", "--", "y").stderr
    assert stored(home)["a"] == {"command": "y", "args": [], "env": {"MODE": "new"}}
    configure(home, a={"command": "npx", "args": ["shop"], "env": {"TOKEN": "t"}})
    assert "removed: TOKEN." in cli("mcp", "add", "a", "--", "npx", "other").stderr
    assert stored(home)["a"] == {"command": "npx", "args": ["other"]}


def test_comments_line_ends_and_the_encoding_outlive_every_save(sidecar, home, write):
    text = '{"mcpServers": {\r\n  // "old": {"command": "x"},\r\n  "a": {"command": "x", "enabled": false}\r\n}}'
    path = write(home / "mcp.json", text.encode("utf-8-sig"))
    (twin := home / "dotfiles.json").hardlink_to(path)
    sidecar.call("saveMcpServer", name="b", command="y", enabled=False)
    sidecar.call("saveMcpServer", name="a", command="z")
    sidecar.call("removeMcpServer", name="b")
    assert path.samefile(twin)
    assert path.read_bytes() == text.replace('"x", "enabled"', '"z", "enabled"').encode("utf-8-sig")


def test_a_form_is_refused_when_stale_harmless_when_unchanged_and_can_clear(sidecar, home):
    entries = {
        "guessed": {"serverUrl": OLD, "headers": {"A": "1"}, "disabled": True},
        "sse": {"transport": "sse", "url": OLD, "enabled": False},
        "local": {"command": "x", "env": {"A": "1"}, "timeoutSeconds": 5, "enabled": False},
    }
    configure(home, **entries)
    shown = servers_of(sidecar)
    for server in shown.values():
        keys = ("name", "type", "url", "command", "args", "timeoutSeconds", "revision")
        sidecar.call("saveMcpServer", {key: server[key] for key in keys if key in server})
    assert stored(home) == entries
    form = {"name": "local", "revision": shown["local"]["revision"]}
    sidecar.call("saveMcpServer", **form, removeEnv=["A"], clear=["timeoutSeconds"])
    assert sidecar.error("saveMcpServer", **form, command="stale").kind == "conflict"
    assert sidecar.error("saveMcpServer", name="local", command="twice", revision="").kind == "conflict"
    assert stored(home)["local"] == {"command": "x", "enabled": False}
    assert [each["local"]["hasOwnTimeout"] for each in (shown, servers_of(sidecar))] == [True, False]


def test_a_dot_and_a_tilde_mean_what_they_meant(cli, spawn, home, workspace, tmp_path):
    configure(workspace, ".cursor/mcp.json", own=scripted(".", "--root=./docs", "${workspaceFolder}", "~/notes", "a~"))
    runs_it = {"command": "uv", "args": ["--directory", ".", "run", "server.py"]}
    configure(home.parent, ".cursor/mcp.json", anywhere=scripted("."), runs_it=runs_it)
    cli("mcp", "import", ".cursor/mcp.json")
    assert "runs_it is switched off" in cli("mcp", "import").stderr
    (other := tmp_path / "other").mkdir()
    sidecar = spawn(folders=[other])
    own, anywhere = (json.loads(call(sidecar, f"mcp__{name}__environment")["text"]) for name in ("own", "anywhere"))
    assert own["argv"] == [str(workspace), f"--root={workspace / 'docs'}", str(workspace), f"{home.parent}/notes", "a~"]
    assert (own["cwd"], anywhere["argv"]) == (str(workspace), [str(other)])
    assert servers_of(sidecar)["runs_it"]["status"] == "disabled"


@linux_only
def test_codex_opencode_zed_and_plugins(cli, home, write):
    user = home.parent
    codex = f"""model = "m"
[mcp_servers.local]
command = "x"
env_vars = ["PASSED"]
tool_timeout_sec = 90
env = {{ A = "1" }}
[mcp_servers.hub]
url = "{OLD}"
bearer_token_env_var = "TOKEN"
env_http_headers = {{ X-Team = "TEAM" }}
[mcp_servers.narrowed]
command = "x"
disabled_tools = ["drop"]
"""
    write(user / ".codex/config.toml", codex)
    first = {"one": {"type": "local", "command": ["x", "-y"], "environment": {"K": "{env:K}"}, "enabled": False}}
    write(user / ".config/opencode/opencode.json", json.dumps({"mcp": first}))
    second = {"two": {"type": "remote", "url": OLD, "oauth": False}}
    write(user / ".config/opencode/opencode.jsonc", "// mine\n" + json.dumps({"mcp": {"servers": second}}))
    zed = {"flat": {"command": "x"}, "nested": {"command": {"path": "x", "args": ["a"]}}, "extension": {"settings": {}}}
    write(user / ".config/zed/settings.json", json.dumps({"theme": "One", "context_servers": zed}))
    on, off = user / "plugins/on", user / "plugins/off"
    write(on / ".claude-plugin/plugin.json", '{"name": "on", "mcpServers": {"inline": {"command": "x"}}}')
    write(on / ".mcp.json", '{"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db"}}')
    write(off / ".claude-plugin/plugin.json", '{"name": "off", "mcpServers": "./more.json"}')
    configure(off, "more.json", later={"command": "x", "args": ["${CLAUDE_PLUGIN_ROOT}"]})
    installs = {f"{each.name}@m": [{"scope": "user", "installPath": str(each)}] for each in (on, off)}
    write(user / ".claude/plugins/installed_plugins.json", json.dumps({"version": 2, "plugins": installs}))
    write(user / ".claude/settings.json", '{"enabledPlugins": {"on@m": true, "off@m": false}}')
    assert "server extension" in cli("mcp", "import").stderr
    assert stored(home) == {
        "local": {"command": "x", "env": {"PASSED": "${PASSED:-}", "A": "1"}, "timeoutSeconds": 90},
        "hub": {"url": OLD, "headers": {"X-Team": "${env:TEAM}", "Authorization": "Bearer ${env:TOKEN}"}},
        "narrowed": {"command": "x", "enabled": False},
        "one": {"command": "x", "args": ["-y"], "env": {"K": "${env:K}"}, "enabled": False},
        "two": {"url": OLD},
        "flat": {"command": "x"},
        "nested": {"command": "x", "args": ["a"]},
        "db": {"command": f"{on}/db"},
        "inline": {"command": "x"},
    }
    cli("mcp", "import", off)
    assert stored(home)["later"]["args"] == [str(off)]
