"""Each command through stdio, the WebSocket, ACP and the command line, in a usual home and one ten times as large."""

import json
import os
import subprocess

from tests.bench.harness import PILLION_SCRIPT, instant_model, median_ms, report, scratch
from tests.support.acp import AcpAgent
from tests.support.sidecar import Sidecar
from tests.support.web import SocketPeer, running_ui

# A usual home. The large one has ten times each.
USUAL = {"conversations": 100, "turns": 50, "versions": 20, "rules": 20, "skills": 20, "records": 2000, "files": 2000}
PROSE = "The certificate for the blog must be renewed. 周五和房东谈了续租，顺便记账。" * 6


def tool(name, **arguments):
    return "callTool", {"name": name, "arguments": arguments}


CALLS = {
    "sendMessage, whole turn": ("sendMessage", {"text": "ping"}),
    "previewRequest": ("previewRequest", {"text": "ping", "conversationId": "long"}),
    "listConversations": ("listConversations", {}),
    "listConversations, search": ("listConversations", {"query": "nowhere 房东"}),
    "getConversation": ("getConversation", {"conversationId": "long"}),
    "exportConversation": ("exportConversation", {"conversationId": "long"}),
    "saveRules": ("saveRules", {"content": PROSE}),
    "toggleRules": ("toggleRules", {"scope": "jvm"}),
    **{
        name: (name, {})
        for name in ("getRules", "listRuleHistory", "listRules", "checkRules", "listSkills", "listTools")
    },
    "getSettings": ("getSettings", {}),
    "search_personal_data": tool("search_personal_data", text="房东 certificate"),
    "generate_weekly_review": tool("generate_weekly_review"),
    "create_idea": tool("create_idea", title="An idea"),
    "list_files": tool("list_files"),
    "search_files": tool("search_files", pattern="nowhere"),
}
COMMAND_LINES = [
    "--help",
    "doctor",
    "setup --list",
    "rules show",
    "rules set Brief.",
    "rules list",
    "rules explain",
    "rules check",
    "rules history",
    "skills list",
    "mcp list",
    "mcp tools",
    "records list",
    "records search certificate",
    "records search 房东",
    "records review week",
    "chat ping",
]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def fill(folder, environment, size):
    project = folder / "project"
    for n in range(size["files"]):
        put(project / f"src/{n % 50}/m{n}.py", PROSE)
    for n in range(size["rules"]):
        put(project / f".cursor/rules/r{n}.mdc", f"---\nglobs: src/{n % 50}/*.py\n---\nRule {n}. {PROSE}")
    for n in range(size["skills"]):
        put(folder / f"pillion/skills/s{n}/SKILL.md", f"---\nname: s{n}\ndescription: Does task {n}\n---\n{PROSE}")
    rows = ({"type": "idea", "row": {"title": f"Idea {n}", "content": PROSE}} for n in range(size["records"]))
    put(folder / "records.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    subprocess.run([*PILLION_SCRIPT, "records", "import", folder / "records.jsonl"], check=True, capture_output=True)
    with Sidecar(environment) as sidecar:
        sidecar.initialize(project)
        for n in range(size["versions"]):
            sidecar.call("saveRules", content=f"{n} {PROSE}")
        for n in range(size["conversations"] * 3):
            sidecar.call("sendMessage", text=PROSE, conversationId=f"c{n // 3}")
        for _ in range(size["turns"]):
            sidecar.call("sendMessage", text=PROSE, conversationId="long")
    return project


def time_calls(peer):
    def call(method, params):
        result = peer.call(method, params)
        assert not result.get("isError"), result

    return {name: median_ms(lambda each=each: call(*each), 9) for name, each in CALLS.items()}


def time_acp(environment, project):
    with AcpAgent(environment) as agent:
        agent.initialize()
        work = {
            "session/new": lambda: agent.new_session(project),
            "session/prompt, whole turn": lambda: agent.prompt("ping"),
            "/rules": lambda: agent.prompt("/rules"),
            "session/list": lambda: agent.call("session/list", {}),
            "session/load": lambda: agent.load_session("long", project),
        }
        return {name: median_ms(each, 9) for name, each in work.items()}


def time_command_lines(environment, project):
    def run(line):
        command = [*PILLION_SCRIPT, *line.split()]
        subprocess.run(command, env={**os.environ, **environment}, cwd=project, check=True, capture_output=True)

    return {f"pillion {line}": median_ms(lambda line=line: run(line), 5) for line in COMMAND_LINES}


def measure(environment, times):
    with scratch() as folder:
        project = fill(folder, environment, {name: count * times for name, count in USUAL.items()})
        with Sidecar(environment) as sidecar, running_ui(environment, project) as url, SocketPeer(url) as tab:
            sidecar.initialize(project)
            tab.initialize()
            over_sockets = time_calls(sidecar), time_calls(tab)
        return *over_sockets, time_acp(environment, project), time_command_lines(environment, project)


def main():
    with instant_model() as environment:
        (stdio, socket, *usual), (large_stdio, large_socket, *large) = measure(environment, 1), measure(environment, 10)
    columns = (stdio, socket, large_stdio, large_socket)
    headings = ["ms", "stdio", "WebSocket", "stdio, 10×", "WebSocket, 10×"]
    report(headings, [(f"`{name}`", *(column[name] for column in columns)) for name in CALLS])
    for title, one, other in zip(("ACP, ms", "Command line, ms"), usual, large, strict=True):
        print()
        report([title, "Usual", "10×"], [(f"`{name}`", one[name], other[name]) for name in one])


if __name__ == "__main__":
    main()
