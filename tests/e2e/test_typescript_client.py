"""The npm package, packed, installed outside the checkout and used against the real process."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.environment import ROOT
from tests.support.model import Reply
from tests.support.programs import TOOLS_PATH, program, unavailable
from tests.support.sidecar import PILLION
from tests.support.web import running_ui

PACKAGE = ROOT / "client-stub" / "typescript"
HOST = """
import { connect, Failure, start, type ChatEvent } from "pillion-client/node";

const address = process.argv[2];
const pillion = await (address ? connect(address) : start());
const kindOf = (call: Promise<unknown>) => call.catch((error: unknown) => Failure.from(error).kind);
const events: ChatEvent["type"][] = [];
pillion.on("chatEvent", (event) => events.push(event.type));
await pillion.registerTools({ tools: [{ name: "count", description: "Rows", inputSchema: { type: "object" } }] });
pillion.answer("approveToolCall", () => ({ decision: "allow" }));
pillion.answer("runClientTool", ({ name }) => ({ text: `${name}: 四十二` }));
const { text } = await pillion.sendMessage({ text: "How many?" });

const stopper = new AbortController();
pillion.on("chatEvent", (event) => event.type === "text" && stopper.abort());
const stopped = await kindOf(pillion.sendMessage({ text: "Go on" }, { signal: stopper.signal }));
const early = await kindOf(pillion.sendMessage({ text: "Never sent" }, { signal: stopper.signal }));
// @ts-expect-error: the types know the params, and so does the sidecar.
const misspelt = await kindOf(pillion.previewRequest({ scope: "database" }));
await pillion.close();
const closed = await kindOf(pillion.getRules());
const missing = await kindOf(address ? connect(`${address}-wrong`) : start({ command: ["no-such-program"] }));
console.log(JSON.stringify({ text, events, kinds: [stopped, early, misspelt, closed, missing] }));
"""
BUGGY = """
import { start } from "pillion-client/node";

const seen: string[] = [];
process.on("uncaughtException", (error) => seen.push(error.message));
console.error = (_, error: Error) => seen.push(error.message);
const pillion = await start();
pillion.on("chatEvent", (event) => {
  if (event.type === "text") throw new Error("listener's bug");
});
pillion.on("chatEvent", (event) => event.type === "text" && seen.push(event.text));
await pillion.registerTools({ tools: [{ name: "count", description: "Rows", inputSchema: { type: "object" } }] });
pillion.answer("approveToolCall", () => Promise.reject(new Error("answerer's bug")));
await pillion.sendMessage({ text: "How many?" });
await pillion.close();
console.log(JSON.stringify(seen));
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Has the package, and this file's programs and the README's, compiled against its types."""
    if not (PACKAGE / "node_modules").is_dir():
        unavailable("the TypeScript client's packages are missing: run scripts/install-test-tools")
    folder = tmp_path_factory.mktemp("host")

    def run(*command):
        environment = {"PATH": TOOLS_PATH, "HOME": str(folder), "npm_config_update_notifier": "false"}
        subprocess.run(command, cwd=folder, env=environment, check=True)

    (folder / "package.json").write_text('{"type": "module"}')
    first, tested = re.findall(r"```ts\n(.*?)```", (PACKAGE / "README.md").read_text("utf-8"), re.S)
    programs = {"host.ts": HOST, "buggy.ts": BUGGY, "readme.ts": first, "tested.ts": tested}
    for name, source in programs.items():
        (folder / name).write_text(source, "utf-8")
    run(program("npm"), "pack", "--silent", PACKAGE)
    # There is no registry here, so the one dependency comes from a copy.
    shutil.copytree(PACKAGE / "node_modules/vscode-jsonrpc", folder / "node_modules/vscode-jsonrpc")
    run(program("npm"), "install", "--silent", "--offline", *folder.glob("*.tgz"))
    types = ["--types", "node", "--typeRoots", PACKAGE / "node_modules/@types", "--lib", "es2023"]
    run(PACKAGE / "node_modules/.bin/tsc", "--strict", "--module", "nodenext", *types, *programs)
    return folder


def node(script, environment, folder, *words):
    path = os.pathsep.join([os.path.dirname(PILLION[0]), str(folder), TOOLS_PATH])
    environment = {**os.environ, **environment, "PATH": path}
    return subprocess.check_output([program("node"), script, *words], env=environment, cwd=folder, timeout=90).decode()


@pytest.mark.parametrize("transport", ["stdio", "WebSocket"])
def test_a_host_runs_its_tool_hears_events_and_cancels(project, model, workspace, transport):
    model.script(Reply(calls=[("count", {})]), Reply("42 行"), Reply("Half", ending="hang"))
    if transport == "stdio":
        seen = json.loads(node(project / "host.js", model.environment(), workspace))
    else:
        with running_ui(model.environment(), workspace) as address:
            seen = json.loads(node(project / "host.js", {}, workspace, address))
    assert seen["text"] == "42 行"
    assert {"turnStarted", "toolCall", "toolResult", "text", "turnEnded"} <= set(seen["events"])
    assert seen["kinds"] == [
        "cancelled",
        "cancelled",
        "invalid",
        "lost",
        "notFound" if transport == "stdio" else "lost",
    ]
    assert len(model.requests) == 3
    assert model.requests[1].messages[-1]["content"] == "count: 四十二"


def test_the_readmes_program_streams_a_reply(project, model, workspace):
    assert node(project / "readme.js", model.environment(), workspace) == "Good answer.\nend\n"


def test_the_readmes_test_passes_whatever_its_author_has_set(project, workspace, write):
    launcher = f'#!/bin/sh\nexec "{sys.executable}" -m pillion_client.testing "$@"\n'
    write(workspace / "pillion-scripted-model", launcher).chmod(0o755)
    ends_on_a_leak = 'import os, sys\nif "serve" in sys.orig_argv and "MY_KEY" in os.environ: os._exit(1)'
    write(workspace / "own" / "sitecustomize.py", ends_on_a_leak)
    assert node(project / "tested.js", {"PYTHONPATH": str(workspace / "own"), "MY_KEY": "x"}, workspace) == ""


def test_a_bug_in_a_listener_or_an_answerer_is_not_swallowed(project, model, workspace):
    model.script(Reply(calls=[("count", {})]), Reply(["No."]))
    assert json.loads(node(project / "buggy.js", model.environment(), workspace)) == [
        "answerer's bug",
        "No.",
        "listener's bug",
    ]
    assert "denied" in model.last.messages[-1]["content"]
