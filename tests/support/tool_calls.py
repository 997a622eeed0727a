"""Driving the tool loop and MCP servers through a sidecar."""

import json
import sys
from pathlib import Path

import psutil

from tests.support.model import Reply
from tests.support.programs import TOOLS_PATH, program
from tests.support.sidecar import eventually


def scripted(*arguments, **faults):
    """An entry of mcp.json for tests/support/mcp_server.py."""
    script = str(Path(__file__).with_name("mcp_server.py"))
    return {"command": sys.executable, "args": ["-I", "-S", script, json.dumps(faults, default=str), *arguments]}


def everything():
    return {"command": program("mcp-server-everything"), "args": ["stdio"], "env": {"PATH": TOOLS_PATH}}


def configure(folder, file="mcp.json", **servers):
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")


def servers_of(sidecar):
    return {server["name"]: server for server in sidecar.call("listMcpServers")["servers"]}


def reaches(sidecar, name, status="ready"):
    eventually(lambda: servers_of(sidecar).get(name, {}).get("status") not in (None, *{"starting"} - {status}), 60)
    server = servers_of(sidecar)[name]
    assert server["status"] == status, server
    return server


def tools_of(sidecar, source=None):
    return {tool["name"]: tool for tool in sidecar.call("listTools")["tools"] if source in (None, tool["source"])}


def call(sidecar, name, /, **arguments):
    return sidecar.call("callTool", name=name, arguments=arguments)


def decide(sidecar, decision):
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": decision}


def questions(sidecar, method="approveToolCall"):
    return [message["params"] for message in sidecar.asked if message["method"] == method]


def play(sidecar, model, *calls, **params):
    """One turn in which the model makes these calls. Returns their results, in order."""
    before = len(sidecar.events())
    model.script(Reply(calls=list(calls)))
    sidecar.call("sendMessage", **{"text": "Go", **params})
    events = sidecar.events()[before:]
    results = {event["id"]: event for event in events if event["type"] == "toolResult"}
    return [results[event["id"]] for event in events if event["type"] == "toolCall"]


def warnings_of(sidecar):
    return "\n".join(warning["message"] for warning in sidecar.call("previewRequest")["warnings"])


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
