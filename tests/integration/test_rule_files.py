"""Rule files as they are found in the wild: edited, linked, importing, broken."""

import os
import sys
import time

import pytest

from tests.support.rules import headed, preview

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")


@pytest.mark.parametrize("pause", [0, 0.1])
def test_an_edit_of_the_same_size_and_mtime_counts_on_the_next_turn(sidecar, workspace, write, pause):
    """With the pause, the file is old enough for its stamp to be trusted."""
    preview(sidecar)
    for name, header in (("AGENTS.md", ""), (".cursor/rules/new/a.mdc", headed("alwaysApply: true", ""))):
        for word in ("Marker old", "Marker new", "Marker end"):
            os.utime(write(workspace / name, header + word), (1e9, 1e9))
            time.sleep(pause)
            assert word in preview(sidecar).system
        (workspace / name).unlink()
        assert "Marker" not in preview(sidecar).system


def test_encodings_and_line_ends_make_no_difference(spawn, model, workspace, write):
    sidecar = spawn(env={**model.environment(), "LANG": "C", "PYTHONIOENCODING": "gbk"})
    text, systems = headed("paths: 源码/*.py", "用中文。\nÉcris bien."), set()
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for line_end in ("\n", "\r\n", "\r"):
            write(workspace / ".claude/rules/规则.md", text.replace("\n", line_end).encode(encoding))
            systems.add(preview(sidecar, workspace / "源码/a.py").system)
    (system,) = systems
    assert "\n用中文。\nÉcris bien.\n" in system


def test_each_broken_file_costs_one_warning_and_never_the_chat(sidecar, workspace, model, write):
    rules = workspace / ".claude/rules"
    causes = {
        write(rules / "gbk.md", "用中文回答".encode("gbk")): "UTF-8",
        write(rules / "binary.md", b"\0\1\2"): "binary",
        write(rules / "huge.md", "x" * 3_000_000): "larger than",
        write(rules / "header.md", headed("paths: [*.py\nnonsense", "Too wide.")): "header",
        write(workspace / "AGENTS.md" / "inside", "").parent: "folder" if os.name == "posix" else "",
    }
    if os.name == "posix":
        os.mkfifo(rules / "pipe.md")
        causes[rules / "pipe.md"] = "regular file"
    write(rules / "good.md", "Good rule.")
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
    assert ("Good rule." in model.last.system, "Too wide." in model.last.system) == (True, False)
    warnings = [event["message"] for event in sidecar.events("warning")]
    assert len(warnings) == len(causes)
    for path, cause in causes.items():
        assert any(str(path) in warning and cause in warning for warning in warnings), path


@pytest.mark.parametrize("how", [pytest.param("link", marks=needs_links), "import", "copy"])
def test_agents_md_is_sent_once(sidecar, workspace, write, how):
    write(workspace / "AGENTS.md", "Said once.\n")
    if how == "link":
        (workspace / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        write(workspace / "CLAUDE.md", "@AGENTS.md" if how == "import" else "Said once.")
    shown = preview(sidecar)
    assert (shown.system.count("Said once."), shown.warnings) == (1, [])
    assert shown.reasons() == {"AGENTS.md": "always", "CLAUDE.md": "always" if how == "import" else "duplicate"}
    sidecar.call("toggleRules", path="AGENTS.md")
    assert ("Said once." in preview(sidecar).system) == (how == "copy")


def test_imports_go_four_hops_from_the_importing_file(sidecar, workspace, write):
    write(workspace / "CLAUDE.md", "Ask @alice about @types/node. See @docs/1.md.")
    for hop in range(1, 6):
        write(workspace / f"docs/{hop}.md", f"Hop {hop}. @{hop + 1}.md")
    shown = preview(sidecar)
    assert shown.sent() == ["CLAUDE.md", "docs/1.md", "docs/2.md", "docs/3.md", "docs/4.md"]
    (warning,) = shown.warnings
    assert "@5.md" in warning
    write(workspace / "docs/2.md", "Back to @1.md and @gone.md")
    (warning,) = preview(sidecar).warnings
    assert ("loops" in warning, "@gone.md" in warning) == (True, True)


@needs_links
def test_nothing_outside_the_workspace_and_no_secret_is_read(sidecar, workspace, tmp_path, write):
    outside = write(tmp_path / "user/outside/private.md", "LEAK")
    write(workspace / ".env", "LEAK")
    write(workspace / ".git/config", "LEAK")
    write(workspace / "AGENTS.md", f"@../user/outside/private.md @{outside} @~/outside/private.md @via/private.md")
    write(workspace / "CLAUDE.local.md", "@.env @.git/config")
    (workspace / ".claude/rules").mkdir(parents=True)
    links = {
        "via": outside.parent,
        "CLAUDE.md": outside,
        ".clinerules": outside.parent,
        ".cursorrules": ".env",
        ".windsurfrules": "missing",
        ".claude/rules/folder": outside.parent,
        ".claude/rules/file.md": outside,
        ".claude/rules/again": ".",
        ".claude/rules/shared": "missing",
        ".claude/rules/self.md": "self.md",
        ".continue": write(tmp_path / "user/other/rules/a.md", "LEAK").parents[1],
    }
    for name, target in links.items():
        (workspace / name).symlink_to(target)
    write(outside.parent / "AGENTS.md", "LEAK")
    shown = preview(sidecar, workspace / "via/a.py")
    assert "LEAK" not in shown.system
    named = sorted(os.path.relpath(warning.split(": ")[0], workspace) for warning in shown.warnings)
    assert named == sorted({*links, "AGENTS.md", "CLAUDE.local.md", ".continue/rules"} - {"via", ".continue"})


@needs_links
def test_home_is_not_read_for_a_workspace_that_holds_it(spawn, home, write):
    write(home / "notes.md", "LEAK")
    write(home.parent / "AGENTS.md", f"@{home.name}/notes.md")
    shown = preview(spawn(folders=[home.parent]))
    assert ("LEAK" in shown.system, len(shown.warnings)) == (False, 1)


@needs_links
def test_linked_folders_that_multiply_end_at_the_limit(sidecar, workspace, write):
    write(workspace / "AGENTS.md", "Still here.")
    for level in range(12):
        folder = workspace / (f"level{level}" if level else ".claude/rules")
        folder.mkdir(parents=True)
        for name in "abcd":
            (folder / name).symlink_to(workspace / f"level{level + 1}")
    (workspace / "level12").mkdir()
    shown = preview(sidecar)
    (warning,) = shown.warnings
    assert ("10,000 files" in warning, "Still here." in shown.system) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(sidecar, workspace, model, write):
    write(workspace / ".claude/rules" / os.fsdecode(b"\xd6\xd0.md"), "Odd name.")
    sidecar.call("sendMessage", text="hi")
    assert "Odd name." in model.last.system
    assert len(sidecar.call("listRules")["rules"]) == 2
