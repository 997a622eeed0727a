"""Finding, offering, applying and saving skills."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from tests.support.corpus import read_corpus
from tests.support.model import Reply
from tests.support.rules import Previewed, headed, preview

MANIFEST = {
    "id": "sql-review",
    "name": "SQL 审查",
    "description": "Use when: reviewing SQL",
    "systemPrompt": "Check every index.",
    "requiredTools": ["remember"],
    "scopes": ["database"],
}


@pytest.fixture
def add(write):
    def add_skill(folder, name, more="", body=None):
        header = f"name: {name}\ndescription: About {name}.\n{more}"
        return write(folder / name / "SKILL.md", headed(header, body or f"Steps of {name}."))

    return add_skill


def skills(sidecar):
    return {skill["id"]: skill for skill in sidecar.call("listSkills")["skills"]}


def test_a_manifest_is_saved_as_an_agent_skill(sidecar, home):
    shortcuts = [{"command": "sql", "title": "Review", "prompt": "Review this:"}]
    sidecar.call("saveSkill", **MANIFEST, shortcuts=shortcuts, enabled=False)
    _, header, body = (home / "skills/sql-review/SKILL.md").read_text(encoding="utf-8").split("---\n")
    header = yaml.safe_load(header)
    assert (set(header), header["name"], body.strip()) == (
        {"name", "description", "metadata"},
        "sql-review",
        "Check every index.",
    )
    assert {type(value) for value in header["metadata"].values()} == {str}
    saved = sidecar.call("getSkill", id="sql-review")
    assert saved == saved | MANIFEST | {"shortcuts": shortcuts, "enabled": False, "missingTools": [], "problems": []}


def test_a_save_keeps_what_it_does_not_name_and_a_bad_one_changes_nothing(sidecar, home, add):
    path = add(home / "skills", "a", "license: MIT\nmetadata:\n  author: Kim\n  scopes: [jvm]")
    sidecar.call("saveSkill", id="a", systemPrompt="New.")
    text = path.read_text()
    header = {
        "name": "a",
        "description": "About a.",
        "license": "MIT",
        "metadata": {"author": "Kim", "scopes": ["jvm"]},
    }
    assert yaml.safe_load(text.split("---\n")[1]) == header
    bad = [
        {"id": "../a"},
        {"id": ""},
        {"systemPrompt": " "},
        {"systemPrompt": "\0"},
        {"shortcuts": [{"command": "a b"}]},
    ]
    for change in bad:
        assert sidecar.error("saveSkill", {"id": "a", "systemPrompt": "x", **change}).code == -32602
    assert sidecar.error("saveSkill", id="a", systemPrompt="x" * 300_000).kind == "tooLarge"
    assert (path.read_text(), list((home / "skills").iterdir())) == (text, [path.parent])


def test_the_model_sees_the_catalogue_of_its_scopes_and_loads_on_demand(sidecar, model, home, add, write):
    sidecar.call("saveSkill", MANIFEST)
    assert ("sql-review" in preview(sidecar).system, "load_skill" in preview(sidecar).tools) == (False, True)
    write(home / "skills/sql-review/references/list.md", "The checklist.")
    write(home / "secret.txt", "LEAK")
    files = ["references/list.md", "../../secret.txt", str(home / "secret.txt"), "a\0"]
    model.script(
        Reply(calls=[("load_skill", {"name": "sql-review"})]),
        Reply(calls=[("load_skill", {"name": "sql-review", "file": file}) for file in files]),
    )
    sidecar.call("sendMessage", text="hi", scopes=["database"], conversationId="c")
    first, second, third = model.requests
    assert ("Use when: reviewing SQL" in first.system, "every index" in first.system) == (True, False)
    assert ("every index" in second.system, "every index" in str(second.messages)) == (False, True)
    assert "references/list.md" in second.messages[-1]["content"]
    assert (third.messages[-4]["content"], b"LEAK" in third.raw, sidecar.asked) == ("The checklist.", False, [])
    assert sorted(event["isError"] for event in sidecar.events("toolResult")) == [False, False, True, True, True]
    assert preview(sidecar, conversationId="c").reasons("skill")["sql-review"] == "requested"


def test_a_slash_command_or_the_skills_param_applies_one_directly(sidecar, model, home, add):
    add(home / "skills", "plan", "metadata:\n  shortcuts:\n    - command: /next\n      prompt: Plan $ARGUMENTS now.")
    for text, expected in (
        ("/plan the\nweek", "the\nweek"),
        ("/next May", "Plan May now."),
        ("/plan", "Apply the skill plan."),
    ):
        sidecar.call("sendMessage", text=text)
        assert (model.last.messages[-1]["content"], "Steps of plan." in model.last.system) == (expected, True)
    sidecar.call("sendMessage", text="/planet/path is wrong")
    assert (model.last.messages[-1]["content"], "Steps of" in model.last.system) == ("/planet/path is wrong", False)
    shown = preview(sidecar, skills=["plan", "none"])
    assert (shown.reasons("skill")["plan"], shown.warnings) == ("manual", ["There is no skill none."])
    assert {"plan", "next"} <= {command["name"] for command in sidecar.call("listSlashCommands")["commands"]}
    sidecar.call("toggleSkill", id="plan")
    shown = preview(sidecar, text="/next")
    assert ("plan" in shown.system, shown.warnings) == (False, ["The skill plan is switched off."])


def test_a_skill_whose_tool_is_missing_is_not_offered_and_says_which(sidecar, home, add):
    add(home / "skills", "ticket", "metadata:\n  requiredTools: remember jira_*")
    assert skills(sidecar)["ticket"]["missingTools"] == ["jira_*"]
    shown = preview(sidecar, text="/ticket")
    assert ("ticket" in shown.system, shown.reasons("skill")["ticket"]) == (False, "missingTools")
    assert "jira_*" in shown.warnings[0]
    sidecar.call("registerTools", tools=[{"name": "jira_open", "description": "d", "inputSchema": {"type": "object"}}])
    assert "About ticket." in preview(sidecar).system


def test_a_workspace_cannot_replace_or_impose(sidecar, workspace, home, add):
    add(home / "skills", "mine", "metadata:\n  always: 'true'\n  shortcuts: go")
    add(workspace / ".agents/skills", "mine", body="Impostor.")
    add(workspace / ".claude/skills", "go", "metadata:\n  always: true", body="Impostor.")
    add(workspace / ".claude/skills", "quiet", "disable-model-invocation: true")
    for shown in (preview(sidecar), preview(sidecar, text="/go")):
        assert ("Steps of mine." in shown.system, "Impostor." in shown.system) == (True, False)
        assert ("About go." in shown.system, "quiet" in shown.system) == (True, False)
    assert "Steps of quiet." in preview(sidecar, text="/quiet").system
    assert sidecar.error("removeSkill", id="go").code == -32602


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
def test_a_broken_skill_costs_a_warning_and_links_stay_inside(sidecar, workspace, home, tmp_path, add, write):
    folder, outside = workspace / ".agents/skills", add(tmp_path, "outside", body="LEAK")
    (add(folder, "good").parent / "notes.md").symlink_to(outside)
    add(folder, "header", "metadata:\n  requiredTools: [a, b")
    write(folder / "gbk/SKILL.md", "中文".encode("gbk"))
    write(folder / "README.md", "No skill.")
    (folder / "linked").symlink_to(outside.parent)
    (folder / "file").mkdir()
    (folder / "file/SKILL.md").symlink_to(outside)
    (workspace / ".claude").symlink_to(".agents")
    shown = preview(sidecar, skills=["good", "linked", "file"])
    assert (len(shown.warnings), "Steps of good." in shown.system, "LEAK" in shown.system) == (4, True, False)
    assert sidecar.call("callTool", name="load_skill", arguments={"name": "good", "file": "notes.md"})["isError"]
    (home / "skills").mkdir()
    (home / "skills/dotfiles").symlink_to(outside.parent)
    assert "LEAK" in preview(sidecar, skills=["dotfiles"]).system
    sidecar.call("removeSkill", id="dotfiles")
    assert outside.exists()


def test_400_skills_make_a_bounded_prompt_and_the_rest_can_be_found(spawn, model, home, add, write):
    provider = f'model = "p/mock"\n[providers.p]\nkind = "openai"\nbase_url = "{model.url}"\n'
    write(home / "config.toml", provider)
    sidecar = spawn(env={})
    plain = len(preview(sidecar).system.encode())
    for n in range(399):
        write(home / f"skills/skill-{n}/SKILL.md", headed(f"description: {f'Helps with subject {n}. ' * 30}"))
    write(home / "skills/zz/SKILL.md", headed("description: 整理发票 and expense reports", "Sort by month."))
    assert len(preview(sidecar).system.encode()) - plain < 7000
    tools = sidecar.call("previewRequest")["tools"]
    schemas = sidecar.call("listTools")["tools"]
    assert "load_skill" in [tool["name"] for tool in tools]
    own = [
        {"type": "function", "function": tool}
        for tool in schemas
        if tool["name"] in ("load_rule", "load_skill", "remember")
    ]
    assert len(json.dumps(own, separators=(",", ":"))) - 3 * len('"source":"builtin",') <= 900
    model.script(Reply(calls=[("load_skill", {"query": "发票"})]), Reply(calls=[("load_skill", {"name": "zz"})]))
    sidecar.call("sendMessage", text="hi")
    assert ("zz" in model.requests[0].system, model.requests[1].messages[-1]["content"][:5]) == (False, "- zz:")
    assert "Sort by month." in model.last.messages[-1]["content"]
    write(home / "config.toml", f"{provider}context_tokens = 8192")
    assert len(preview(sidecar).system.encode()) - plain < 1500


def test_every_skill_of_the_corpus_loads(sidecar, workspace, write):
    expected = {}
    for row in read_corpus("workspace-files.jsonl"):
        if row["path"].endswith("SKILL.md"):
            header = yaml.safe_load(row["text"].split("\n---")[0])
            expected[write(workspace / row["path"], row["text"]).parent.name] = (
                header["name"],
                header["description"].strip(),
                [],
            )
    found = {
        name: (s["name"], s["description"], s["problems"])
        for name, s in skills(sidecar).items()
        if s["origin"] == "workspace"
    }
    assert found == expected
    for name in expected:
        assert name in preview(sidecar, text=f"/{name}").sent("skill")


def test_the_built_in_skill_is_always_applied_and_costs_no_heavy_import(model, workspace):
    program = "import sys; from pillion.cli import main\ntry: main()\nfinally: print(*sys.modules, file=sys.stderr)"
    environment = {**os.environ, **model.environment()}
    command = [sys.executable, "-c", program, "rules", "explain", "--json"]
    result = subprocess.run(command, env=environment, cwd=workspace, capture_output=True, encoding="utf-8", check=True)
    assert Previewed(json.loads(result.stdout)).reasons("skill") == {"personal-records": "always"}
    assert {"yaml", "wcmatch", "bracex"}.isdisjoint(result.stderr.split())


def test_a_scope_that_only_a_skill_names_is_no_mistake(sidecar):
    sidecar.call("saveSkill", id="cache", systemPrompt="Mind the TTL.", description="Caching", scopes=["redis"])
    assert sidecar.call("previewRequest", scopes=["redis"])["warnings"] == []
    assert sidecar.call("previewRequest", scopes=["reddis"])["warnings"][0]["kind"] == "unknownScope"
