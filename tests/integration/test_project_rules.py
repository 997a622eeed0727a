"""Which project rules a turn gets."""

import hashlib
import re
from pathlib import Path

import yaml

from tests.support.corpus import read_corpus
from tests.support.rules import headed, preview

ALWAYS = [
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    ".cursorrules",
    ".windsurfrules",
    ".github/copilot-instructions.md",
    ".claude/rules/deep/a.md",
    ".clinerules/a.md",
    ".continue/rules/a.md",
    "CLAUDE.local.md",
]


def listed(sidecar):
    return {rule["name"]: rule for rule in sidecar.call("listRules")["rules"] if rule["kind"] == "project"}


def test_every_format_reaches_the_model_in_order_with_a_receipt(sidecar, workspace, model, write):
    manual = [".cursor/rules/deep/a.mdc", ".github/instructions/a.instructions.md", ".windsurf/rules/a.md"]
    ignored = [".clinerules/skills/s/SKILL.md", ".clinerules/workflows/w.md", ".cursor/rules/a.md", "README.md"]
    for name in (*ALWAYS, *manual, *ignored):
        write(workspace / name, f"<{name}>")
    shown = preview(sidecar)
    result = sidecar.call("sendMessage", text="hi")
    assert (model.last.system, result["receipt"]) == (shown.system, shown.receipt)
    assert re.findall("<(.*)>", model.last.system) == ALWAYS
    assert shown.reasons() == dict.fromkeys(ALWAYS, "always") | dict.fromkeys(manual, "notRequested")
    assert next(entry for entry in shown.receipt if entry["kind"] == "project") == {
        "kind": "project",
        "name": "AGENTS.md",
        "path": str(workspace / "AGENTS.md"),
        "applied": True,
        "reason": "always",
        "length": 11,
        "sha256": hashlib.sha256(b"<AGENTS.md>").hexdigest(),
    }
    stored = sidecar.call("getConversation", conversationId=result["conversationId"])["messages"][-1]
    assert stored["receipt"] == shown.receipt


def test_globs_match_the_turns_files(sidecar, workspace, write):
    write(workspace / ".cursor/rules/py.mdc", headed("globs: *.py", "Anywhere."))
    write(workspace / ".clinerules", headed("paths: *.py", "Root only."))
    assert preview(sidecar).reasons() == {".clinerules": "globMismatch", ".cursor/rules/py.mdc": "globMismatch"}
    assert preview(sidecar, workspace / "src/a.py").sent() == [".cursor/rules/py.mdc"]
    assert preview(sidecar, workspace.parent / "outside.py").sent() == []
    both = preview(sidecar, workspace / "a.py")
    assert both.sent() == [".clinerules", ".cursor/rules/py.mdc"]
    assert "globs:" not in both.system


def test_nested_files_go_outermost_first_and_private_rules_last(sidecar, workspace, home, write):
    for folder in ("", "a", "a/b", "other"):
        write(workspace / folder / "AGENTS.md", f"<in {folder}>")
    write(workspace / "a/.claude/CLAUDE.md", "<claude>")
    sidecar.call("saveRules", content="<personal>")
    private = write(Path(sidecar.call("openPrivateRules")["path"]), "<private>")
    assert private.is_relative_to(home)
    assert re.findall("<(.*)>", preview(sidecar).system) == ["personal", "in ", "private"]
    nested = re.findall("<(.*)>", preview(sidecar, workspace / "a/b/c/x.py").system)
    assert nested == ["personal", "in ", "in a", "claude", "in a/b", "private"]
    scopes = {name: (rule["mode"], rule["globs"]) for name, rule in listed(sidecar).items()}
    assert (scopes["a/.claude/CLAUDE.md"], scopes["other/AGENTS.md"]) == (("glob", ["a/**"]), ("glob", ["other/**"]))
    assert len(scopes) == 6


def test_an_override_replaces_its_folders_file_even_through_an_import(sidecar, workspace, write):
    write(workspace / "AGENTS.md", "Shared.")
    write(workspace / "CLAUDE.md", "@AGENTS.md")
    override = write(workspace / "AGENTS.override.md", "Mine.")
    shown = preview(sidecar)
    assert (shown.reasons()["AGENTS.md"], "Shared." in shown.system, "Mine." in shown.system) == (
        "overridden",
        False,
        True,
    )
    sidecar.call("toggleRules", path=str(override))
    assert preview(sidecar).sent() == ["AGENTS.md", "CLAUDE.md"]


def test_a_rule_is_named_by_path_uri_or_name(sidecar, workspace, write):
    path = write(workspace / ".cursor/rules/release.mdc", "Tag it.")
    for name in (str(path), path.as_uri(), ".cursor/rules/release.mdc", "release"):
        assert preview(sidecar, rules=[name]).reasons() == {".cursor/rules/release.mdc": "manual"}
    other = write(workspace / "notes.md", "No rule.")
    shown = preview(sidecar, rules=[str(other), "a\0b", ""])
    assert (shown.sent(), len(shown.warnings), "notes.md" in shown.warnings[0]) == ([], 1, True)


def test_a_switch_is_kept_in_home_and_outlives_the_process(spawn, workspace, home, write):
    path, first = write(workspace / "pkg/AGENTS.md", "Nested."), spawn()
    toggled = first.call("toggleRules", path=str(path))
    assert (toggled["enabled"], toggled["path"], toggled["content"]) == (False, str(path), "Nested.")
    second = spawn()
    assert preview(second, workspace / "pkg/a.py").reasons() == {"pkg/AGENTS.md": "switchedOff"}
    assert listed(second)["pkg/AGENTS.md"]["enabled"] is False
    assert sorted(workspace.rglob("*")) == [path.parent, path]
    assert second.call("toggleRules", path="pkg/AGENTS.md", enabled=True)["enabled"]
    assert preview(first, workspace / "pkg/a.py").sent() == ["pkg/AGENTS.md"]
    assert first.error("toggleRules", path=str(workspace / "none.md")).kind == "notFound"
    first.call("toggleRules", path=str(home / "personal-rules.md"))
    assert first.call("getRules")["enabled"] is False


def test_each_root_has_its_own_rules(spawn, tmp_path, write):
    one, two = tmp_path / "项目 one", tmp_path / "two"
    for root in (one, two):
        write(root / "AGENTS.md", f"Rules of {root.name}.")
        write(root / ".cursor/rules/py.mdc", headed("globs: src/*.py", f"Python in {root.name}."))
    sidecar = spawn(folders=[one, two])
    assert preview(sidecar, two / "src/a.py").sent() == [
        "项目 one/AGENTS.md",
        "two/AGENTS.md",
        "two/.cursor/rules/py.mdc",
    ]
    assert sidecar.error("toggleRules", path="AGENTS.md").code == -32602
    assert len({sidecar.call("openPrivateRules", uri=root.as_uri())["path"] for root in (one, two)}) == 2
    sidecar.notify("workspace/didChangeWorkspaceFolders", event={"added": [], "removed": [{"uri": one.as_uri()}]})
    assert preview(sidecar).sent() == ["AGENTS.md"]


def test_over_budget_the_nearest_stay_whole_and_the_rest_are_named(sidecar, workspace, model, write):
    sidecar.call("saveRules", content="Personal.")
    texts = {
        name: f"<{name}>\n{'word ' * 5000}" for name in ("AGENTS.md", ".cursorrules", "a/AGENTS.md", "a/b/AGENTS.md")
    }
    for name, text in texts.items():
        write(workspace / name, text)
    result = sidecar.call("sendMessage", text="hi", files=[{"uri": write(workspace / "a/b/x.py", "x").as_uri()}])
    assert [name for name, text in texts.items() if text in model.last.system] == ["a/AGENTS.md", "a/b/AGENTS.md"]
    assert (model.last.system.count("word "), "Personal." in model.last.system) == (10_000, True)
    dropped = [entry["name"] for entry in result["receipt"] if entry["reason"] == "overBudget"]
    (warning,) = sidecar.events("warning")
    assert dropped == ["AGENTS.md", ".cursorrules"]
    assert ": AGENTS.md, .cursorrules." in warning["message"]


def test_the_budget_follows_the_setting_and_the_context(spawn, workspace, home, model, write):
    write(workspace / "AGENTS.md", "word " * 2000)
    provider = f'model = "p/mock"\n[providers.p]\nkind = "openai"\nbase_url = "{model.url}"\n'
    sidecar = spawn(env={})
    for more, reason in (
        ("", "always"),
        ("context_tokens = 4096", "overBudget"),
        ("[rules]\nproject_bytes = 900", "overBudget"),
    ):
        write(home / "config.toml", provider + more)
        assert preview(sidecar).reasons() == {"AGENTS.md": reason}


def expected_scope(text):
    """Worked out apart from the product: YAML for the one line, or else the line as it stands."""
    header = text.split("\n---")[0] if text.startswith("---") else ""
    line = re.search(r"^(?:globs|applyTo):(.*)", header, re.MULTILINE)
    try:
        value = yaml.safe_load(line[1]) if line else []
    except yaml.YAMLError:
        value = line[1]
    globs = value if isinstance(value, list) else [glob.strip() for glob in re.split(r",(?![^{]*\})", value)]
    if "alwaysApply: true" in header:
        return "always", globs
    return "glob" if globs else "requested" if "description:" in header else "manual", globs


def test_every_rule_of_the_corpus_loads_with_its_mode_and_globs(sidecar, workspace, write):
    files = {row["path"]: row["text"] for row in read_corpus("workspace-files.jsonl") if "SKILL.md" not in row["path"]}
    for name, text in files.items():
        write(workspace / name, text)
    found = {name: (rule["mode"], rule["globs"], rule["problems"]) for name, rule in listed(sidecar).items()}
    assert found == {name: (*expected_scope(text), []) for name, text in files.items()}
