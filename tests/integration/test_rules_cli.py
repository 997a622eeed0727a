import json
import sys
from pathlib import Path

from tests.support.rules import headed, preview


def test_set_show_switch_and_history(cli, home, workspace, write):
    assert cli("rules", "set", "Always answer in French").returncode == 0
    assert cli("rules", "set", stdin="用中文\n").returncode == 0
    assert (cli("rules").stdout, cli("rules", "path").stdout) == ("用中文\n", f"{home / 'personal-rules.md'}\n")
    assert "+用中文\n" in cli("rules", "diff").stdout
    oldest = cli("rules", "history").stdout.splitlines()[-1].split()[0]
    cli("rules", "restore", oldest)
    cli("rules", "off")
    shown = json.loads(cli("rules", "show", "--json").stdout)
    assert (shown["content"], shown["enabled"]) == ("Always answer in French", False)
    cli("rules", "set", "--scope", "database", "--file", write(workspace / "in.txt", "Use CTEs.".encode("utf-16")))
    assert (home / "prompts/database.md").read_text() == "Use CTEs."


def test_a_refused_text_changes_nothing(cli, home, write):
    path = write(home / "personal-rules.md", "Kept.")
    for words in (["x" * 4001], [], ["--file", "gone.txt"], ["x", "--scope", "../up"]):
        result = cli("rules", "set", *words)
        assert (result.returncode, result.stderr[:9], path.read_text()) == (1, "pillion: ", "Kept.")


def test_edit_runs_the_editor_and_keeps_both_versions(cli, home, write, tmp_path):
    write(home / "personal-rules.md", "Before.")
    script = write(tmp_path / "an editor.py", "import pathlib, sys; pathlib.Path(sys.argv[1]).write_text('After.')")
    editor = {"EDITOR": f'"{sys.executable}" "{script}"'}
    assert cli("rules", "edit", env=editor).returncode == 0
    assert "-Before." in cli("rules", "diff").stdout
    assert (cli("rules", "private").returncode, (home / "projects").exists()) == (0, False)
    cli("rules", "private", "edit", env=editor)
    assert cli("rules", "private").stdout == "After."
    assert Path(cli("rules", "private", "path").stdout.strip()).is_relative_to(home)
    assert "EDITOR" in cli("rules", "edit", env={"EDITOR": str(tmp_path / "none")}).stderr


def test_explain_prints_what_a_turn_would_send(cli, sidecar, model, workspace, write):
    write(workspace / ".cursor/rules/py.mdc", headed("globs: *.py", "Use type hints."))
    write(workspace / ".cursor/rules/go.mdc", headed("globs: *.go", "Use gofmt."))
    source = write(workspace / "a.py", "pass")
    cli("rules", "templates", "testing-en", "--add")
    printed = cli("rules", "explain", "a.py").stdout
    assert printed.startswith(preview(sidecar, source).system)
    assert ("Use type hints." in printed, "Test preferences" in printed, model.requests) == (True, True, [])
    assert ["no", "project", ".cursor/rules/go.mdc", "globMismatch", "11"] in map(str.split, printed.splitlines())
    cli("rules", "off", ".cursor/rules/go.mdc")
    assert [".cursor/rules/go.mdc", "project", "off", "glob", "*.go"] in map(
        str.split, cli("rules", "list").stdout.splitlines()
    )
    write(workspace / "a.go", "")
    assert cli("rules", "check").returncode == 0
