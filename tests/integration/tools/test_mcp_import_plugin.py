"""A Claude Code plugin's servers keep their data when they are imported."""

import json


def test_a_plugins_data_folder_is_the_one_that_claude_code_gave_it(sidecar, home, tmp_path, write):
    plugins = tmp_path / "user" / ".claude" / "plugins"
    installs = {"db@my.shop": [{"installPath": str(tmp_path / "db")}]}
    write(plugins / "installed_plugins.json", json.dumps({"plugins": installs}))
    for name in ("db", "draft"):
        write(tmp_path / name / ".claude-plugin" / "plugin.json", json.dumps({"name": name}))
        entry = {"command": "x", "args": ["${CLAUDE_PLUGIN_DATA}"], "enabled": False}
        write(tmp_path / name / ".mcp.json", json.dumps({name: entry}))
        sidecar.call("importMcpServers", path=str(tmp_path / name))
    stored = json.loads((home / "mcp.json").read_text())["mcpServers"]
    assert [each["args"] for each in stored.values()] == [
        [str(plugins / "data" / name)] for name in ("db-my-shop", "draft-inline")
    ]
