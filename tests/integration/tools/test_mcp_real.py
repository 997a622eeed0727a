"""The real mcp-server-time and server-everything."""

import contextlib
import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support.programs import TOOLS_PATH, free_port, program, require_isolation
from tests.support.sidecar import eventually
from tests.support.tool_calls import call, configure, decide, everything, play, reaches, servers_of

NO_HANDSHAKE = """
import json, subprocess, sys
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, bufsize=0)
for line in sys.stdin.buffer:
    if (message := json.loads(line)).get("method") == "initialize":
        error = {"code": -32601, "message": "no"}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "error": error}), flush=True)
    else:
        server.stdin.write(line)
"""


@contextlib.contextmanager
def listening(mode, port):
    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    require_isolation()
    env, quiet = {**os.environ, "PATH": TOOLS_PATH, "PORT": str(port)}, subprocess.DEVNULL
    with subprocess.Popen([program("mcp-server-everything"), mode], env=env, stdout=quiet, stderr=quiet) as process:
        try:
            eventually(is_up, 60)
            yield
        finally:
            process.kill()


@pytest.mark.parametrize("handshake", [True, False])
def test_the_time_server(spawn, model, home, handshake):
    words = [*([] if handshake else [sys.executable, "-c", NO_HANDSHAKE]), program("mcp-server-time")]
    configure(home, time={"command": words[0], "args": words[1:]})
    sidecar = spawn()
    assert reaches(sidecar, "time")["tools"] == ["mcp__time__get_current_time", "mcp__time__convert_time"]
    decide(sidecar, "allow")
    zones = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    play(sidecar, model, ("mcp__time__convert_time", zones))
    assert "T21:00:00+09:00" in json.loads(model.last.messages[-1]["content"])["target"]["datetime"]
    assert call(sidecar, "mcp__time__get_current_time", timezone="Nowhere")["isError"]


@pytest.mark.parametrize(("mode", "path"), [("streamableHttp", "mcp"), ("sse", "sse")])
def test_everything_over_http_survives_a_restart_of_the_server(spawn, home, mode, path):
    url = f"http://127.0.0.1:{(port := free_port())}/{path}"
    configure(home, typed={"type": mode, "url": url}, guessed={"url": url})
    with listening(mode, port):
        sidecar = spawn()
        for name in ("typed", "guessed"):
            assert call(sidecar, f"mcp__{name}__echo", message="你好")["text"] == "Echo: 你好"
        assert "Truncated" in call(sidecar, "mcp__typed__echo", message="x" * 2_000_000)["text"]
    assert call(sidecar, "mcp__typed__echo", message="x")["isError"]
    eventually(lambda: str(port) in servers_of(sidecar)["typed"].get("error", ""))
    with listening(mode, port):
        for name in ("typed", "guessed"):
            assert call(sidecar, f"mcp__{name}__echo", message="again")["text"] == "Echo: again"


def test_everything_on_stdio_with_its_contents_and_prompts(spawn, model, home):
    configure(home, all=everything())
    sidecar = spawn()
    assert "is 5" in call(sidecar, "mcp__all__get-sum", a=2, b=3)["text"]
    assert "temperature" in call(sidecar, "mcp__all__get-structured-content", location="Chicago")["data"]
    assert "[image/png image" in call(sidecar, "mcp__all__get-tiny-image")["text"]
    assert "[Link to" in call(sidecar, "mcp__all__get-resource-links")["text"]
    assert sidecar.call("listMcpServers")["problems"] == []
    uri = call(sidecar, "read_mcp_resource", server="all")["data"]["resources"][0]["uri"]
    assert call(sidecar, "read_mcp_resource", server="all", uri=uri)["text"].startswith(f"{uri}:\n")
    sidecar.handlers["askUser"] = lambda form: {"action": "accept", "values": {"name": "Kim", "integer": "7"}}
    assert '"integer": 7' in call(sidecar, "mcp__all__trigger-elicitation-request")["text"]
    assert '## "all"' in sidecar.call("previewRequest")["system"]
    commands = {command["name"]: command for command in sidecar.call("listSlashCommands")["commands"]}
    assert (commands["all:args-prompt"]["source"], commands["all:args-prompt"]["hint"]) == ("mcp", "<city> [state]")
    for text in ('/all:args-prompt "San Jose" New Mexico', '/mcp__all__args-prompt state="New Mexico" San Jose'):
        sidecar.call("sendMessage", text=text)
        assert "San Jose, New Mexico" in model.last.messages[-1]["content"]
    assert "needs city" in sidecar.error("sendMessage", text="/all:args-prompt").message
    sidecar.call("sendMessage", text="/all:simple-prompt and  more")
    assert model.last.messages[-1]["content"].endswith(".\n\nand  more")
    sidecar.call("sendMessage", text="/usr/bin is a folder")
    assert model.last.messages[-1]["content"] == "/usr/bin is a folder"
