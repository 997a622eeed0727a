"""Problems of rule files, in the editor and from `pillion rules check`."""

import json

from tests.support.rules import headed
from tests.support.sidecar import eventually

KEY = "sk-" + "a1B2c3" * 6


def published(sidecar, path):
    heard = sidecar.heard("textDocument/publishDiagnostics")
    return [params["diagnostics"] for params in heard if params["uri"] == path.as_uri()]


def event(sidecar, name, path, watched=None, changes=(), **document):
    """Sends the event and waits for the next diagnostics."""
    watched = watched or path
    before = len(published(sidecar, watched))
    sidecar.notify(
        f"textDocument/{name}", textDocument={"uri": path.as_uri(), **document}, contentChanges=list(changes)
    )
    return eventually(lambda: published(sidecar, watched)[before:])[0]


def places(diagnostics):
    return [(each["code"], each["range"]["start"]["line"]) for each in diagnostics]


def test_the_editor_and_the_check_command_show_the_same_problems(sidecar, cli, workspace, home, write):
    write(workspace / "src/a.py", "")
    expected = {
        write(home / "personal-rules.md", f"{KEY}\n" + "x" * 4000): [("tooLong", 1), ("secret", 0)],
        write(workspace / "AGENTS.md", "One.\nSee @docs/gone.md"): [("import", 1)],
        write(workspace / ".cursorrules", "x" * 70_000): [("tooLong", 0)],
        write(workspace / ".claude/rules/a.md", headed("name: a\npaths: [*.py")): [("header", 2)],
        write(workspace / ".cursor/rules/a.mdc", headed("globs: *.py, *.rs", KEY)): [
            ("globMatchesNothing", 1),
            ("secret", 3),
        ],
        write(workspace / "src/CLAUDE.md", "Fine."): [],
    }
    messages = []
    for path, problems in expected.items():
        diagnostics = event(sidecar, "didOpen", path, version=1, text=path.read_text())
        assert places(diagnostics) == problems
        messages += [each["message"] for each in diagnostics]
    checked = cli("rules", "check", "--json")
    assert (checked.returncode, [each["message"] for each in json.loads(checked.stdout)["problems"]]) == (1, messages)
    printed = cli("rules", "check").stdout
    assert ("AGENTS.md:2: error: " in printed, "*.rs matches no file" in printed, KEY in printed) == (True, True, False)


def test_diagnostics_follow_unsaved_text_and_other_files(sidecar, workspace, write):
    path, other = workspace / "AGENTS.md", workspace / "style.md"
    assert event(sidecar, "didOpen", path, version=1, text="Fine.") == []
    assert places(event(sidecar, "didChange", path, changes=[{"text": "\r\n@style.md"}], version=2)) == [("import", 1)]
    assert event(sidecar, "didOpen", write(other, "Style."), watched=path, version=1, text=KEY) == []
    assert places(event(sidecar, "didChange", path, changes=[{"text": KEY}], version=3)) == [("secret", 0)]
    assert event(sidecar, "didClose", path) == []
    assert published(sidecar, other) == []


def test_a_file_that_only_the_editor_can_decode_is_reported(sidecar, workspace, write):
    path = write(workspace / "AGENTS.md", "用中文".encode("gbk"))
    (diagnostic,) = event(sidecar, "didOpen", path, version=1, text="用中文")
    assert "UTF-8" in diagnostic["message"]
    assert event(sidecar, "didSave", write(path, "用中文")) == []


def test_an_imported_file_is_a_rule_file_too(sidecar, workspace, write):
    write(workspace / "CLAUDE.md", "@docs/style.md")
    assert places(event(sidecar, "didOpen", write(workspace / "docs/style.md", ""), text=KEY)) == [("secret", 0)]
