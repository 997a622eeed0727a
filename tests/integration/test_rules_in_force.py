"""Rules from above the open folder and from other assistants, and what `listRules` says of each."""

import tomllib

from tests.support.rules import headed, preview
from tests.support.sidecar import eventually

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def statuses(sidecar):
    return {rule["name"]: rule["status"] for rule in sidecar.call("listRules")["rules"]}


def test_the_rules_on_the_way_down_from_the_repositorys_root_apply(spawn, workspace, write):
    write(workspace.parent / "AGENTS.md", "Above the root.")
    write(workspace / ".git/HEAD", "ref: refs/heads/main\n")
    write(workspace / "AGENTS.md", "Root rule. @docs/style.md @../AGENTS.md")
    write(workspace / "docs/style.md", "Imported rule.")
    write(workspace / ".cursor/rules/app.mdc", headed("globs: packages/app/src/*.py", "From its own root."))
    write(workspace / ".cursor/rules/src.mdc", headed("globs: src/*.py", "Not from the open folder."))
    write(workspace / "packages/CLAUDE.md", "Middle rule.")
    write(workspace / "packages/other/AGENTS.md", "A sibling's.")
    app = write(workspace / "packages/app/AGENTS.md", "Nearest rule.").parent
    sidecar = spawn(folders=[app])
    seen = preview(sidecar, app / "src/main.py")
    assert seen.sent() == [
        "../../AGENTS.md",
        "../../docs/style.md",
        "../../.cursor/rules/app.mdc",
        "../CLAUDE.md",
        "AGENTS.md",
    ]
    assert seen.order("Nearest rule", "Middle rule", "Root rule") == ["Root rule", "Middle rule", "Nearest rule"]
    assert ("Above the root" in seen.system, "outside the workspace" in seen.warnings[0]) == (False, True)
    sidecar.call("toggleRules", path="../../AGENTS.md")
    assert statuses(sidecar)["../../docs/style.md"] == "importerOff"


def test_the_formats_of_further_assistants(sidecar, workspace, write):
    always = ["GEMINI.md", "QWEN.md", ".goosehints", ".rules", ".junie/guidelines.md", ".cline/rules/a.md"]
    always += [".kiro/steering/a.md", ".roo/rules/deep/a.txt"]
    for name in always:
        write(workspace / name, f"Text of {name}")
    write(workspace / ".kiro/steering/py.md", headed("inclusion: fileMatch\nfileMatchPattern: ['**/*.py']", "Py."))
    write(workspace / ".kiro/steering/manual.md", headed("inclusion: manual", "Manual."))
    write(workspace / ".kiro/steering/auto.md", headed("inclusion: auto\nname: a\ndescription: For APIs", "Auto."))
    write(workspace / ".kiro/steering/slip.md", headed("inclusion: sometimes", "Slip."))
    write(workspace / ".devin/rules/go.md", headed("trigger: glob\nglobs: *.go", "Go."))
    assert preview(sidecar).sent() == always
    assert {*preview(sidecar, workspace / "a.py", workspace / "a.go").sent()} - {*always} == {
        ".kiro/steering/py.md",
        ".devin/rules/go.md",
    }
    modes = {rule["name"].rpartition("/")[2]: rule["mode"] for rule in sidecar.call("listRules")["rules"]}
    assert (modes["auto.md"], modes["manual.md"], modes["slip.md"]) == ("requested", "manual", "manual")


def test_user_level_files_are_listed_and_off_until_switched_on(sidecar, home, workspace, write):
    claude = write(home.parent / ".claude/CLAUDE.md", "For Claude. @~/notes/style.md\n")
    write(home.parent / "notes/style.md", "Imported.")
    go = write(home.parent / ".claude/rules/go.md", headed("paths: '**/*.go'", "Use gofmt."))
    sidecar.call("saveRules", content="Personal.")
    sidecar.call("linkRules", names=["claude", "codex"])
    listed = [(r["name"], r["enabled"], r["status"]) for r in sidecar.call("listRules")["rules"] if r["kind"] == "user"]
    assert listed == [
        ("~/.claude/CLAUDE.md", False, "switchedOff"),
        ("~/.claude/rules/go.md", False, "switchedOff"),
        ("~/notes/style.md", False, "importerOff"),
    ]
    assert preview(sidecar).sent() == []
    assert sidecar.call("toggleRules", path=str(claude))["enabled"]
    assert preview(sidecar, workspace / "a.go").sent() == ["~/.claude/CLAUDE.md", "~/notes/style.md"]
    sidecar.call("toggleRules", path=str(go), enabled=True)
    assert preview(sidecar).system.count("Personal.") == 1
    assert ["Use gofmt." in preview(sidecar, workspace / name).system for name in ("a.go", "a.py")] == [True, False]


def test_rules_and_their_imports_pass_the_guard(sidecar, home, workspace, write):
    write(home / "config.toml", '[tools]\ndeny_paths = ["internal/**"]\n')
    write(workspace / ".cursorignore", "plans.md\n.claude/rules/hr.md\n")
    write(workspace / "AGENTS.md", f"@internal/a.md @plans.md @./id_rsa.bak @deploy.md\nUse {TOKEN}")
    write(workspace / "deploy.md", f"Deploy with {TOKEN}")
    for name in ("internal/a.md", "plans.md", "id_rsa.bak", ".claude/rules/hr.md"):
        write(workspace / name, f"LEAK of {name}")
    seen = preview(sidecar)
    assert (seen.sent(), "LEAK" in seen.system, TOKEN in seen.system) == (["AGENTS.md", "deploy.md"], False, False)
    assert ".cursorignore" in " ".join(seen.warnings)


def test_the_list_says_what_is_in_force(sidecar, home, workspace, write):
    write(home / "config.toml", "[rules]\nproject_bytes = 1000\n")
    write(home / "prompts/jvm.md", "Use records.")
    files = {
        "AGENTS.override.md": ("o" * 600, "inForce"),
        "AGENTS.md": ("@old.md", "overridden"),
        "old.md": ("Old.", "importerOff"),
        "CLAUDE.md": ("o" * 600, "duplicate"),
        ".cursorrules": ("c" * 600, "overBudget"),
        ".windsurfrules": (b"\xff\xff", "unreadable"),
        ".rules": ("\n", "empty"),
        ".cursor/rules/big.mdc": (headed("globs: *.py", "b" * 1000), "overBudget"),
        ".cursor/rules/small.mdc": (headed("globs: *.py"), "inForce"),
        "sub/CLAUDE.local.md": ("Local.", "inForce"),
    }
    write(workspace / ".gitignore", "CLAUDE.local.md\n")
    for name, (text, _) in files.items():
        write(workspace / name, text)
    sidecar.call("toggleRules", enabled=False)
    expected = {name: status for name, (_, status) in files.items()}
    assert statuses(sidecar) == {"global": "switchedOff", "jvm": "personalRulesOff", **expected}


def test_a_rules_switch_reaches_every_window(spawn, workspace, write):
    write(workspace / "AGENTS.md", "Rule.")
    one, other = spawn(), spawn()
    one.call("toggleRules", path="AGENTS.md")
    assert one.heard("ruleListChanged")
    eventually(lambda: other.heard("ruleListChanged"))
    assert statuses(other)["AGENTS.md"] == "switchedOff"


def test_a_scope_is_edited_and_removed(sidecar, home, workspace, write):
    config = write(home / "config.toml", "# Mine\n[scopes.web]\nmax_length = 50\n")
    revision = sidecar.call("saveRules", scope="web", content="Use rem.")["revision"]
    sidecar.call("saveScope", name="web", globs="my site/*.{css,js}, *.html")
    sidecar.call("saveScope", name="app", includes=["web", "jvm"])
    assert tomllib.loads(config.read_text())["scopes"]["web"] == {
        "max_length": 50,
        "globs": ["my site/*.{css,js}", "*.html"],
    }
    assert "Use rem." in preview(sidecar, workspace / "my site/a.css").system
    saved = config.read_text()
    for bad in ({"globs": "*.{css"}, {"includes": ["nothing"]}, {"maxLength": -1}, {"name": "global"}):
        sidecar.error("saveScope", {"name": "web", **bad})
    assert config.read_text() == saved
    scopes = {scope["name"]: scope for scope in sidecar.call("removeScope", name="web")["scopes"]}
    assert ("web" in scopes, scopes["app"]["includes"], config.read_text()[:6]) == (False, ["jvm"], "# Mine")
    assert sidecar.call("diffRules", scope="web", revision=revision)["content"] == "Use rem."


def test_add_puts_a_rule_at_the_end_once(cli, home, write):
    path = write(home / "personal-rules.md", "First.")
    for words, stdin in ((["Second."], ""), (["Second."], ""), ([], "第三\r\n")):
        assert cli("rules", "add", *words, stdin=stdin).returncode == 0
    assert (cli("rules", "add", " ").returncode, path.read_text()) == (1, "First.\nSecond.\n第三\n")
