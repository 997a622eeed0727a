import subprocess

import pytest

from tests.support.programs import program
from tests.support.tool_calls import call, decide, play, questions

APPLIES_EDITS = {"workspace": {"applyEdit": True}}


def edit(path, old, new, **more):
    return "edit_file", {"path": path, "new_text": new, **({} if old is None else {"old_text": old}), **more}


def open_document(sidecar, path, text):
    document = {"uri": path.as_uri(), "languageId": "text", "version": 1, "text": text}
    sidecar.notify("textDocument/didOpen", textDocument=document)


def test_reading_runs_freely_and_brings_in_the_files_rules(sidecar, model, workspace, write):
    write(workspace / "src/项目.py", "one\r\ntwo\r\nthree\r\n".encode("utf-16"))
    write(workspace / ".cursor/rules/python.mdc", "---\nglobs: *.py\n---\nUse four spaces.")
    [result] = play(sidecar, model, ("read_file", {"path": "src/项目.py", "start_line": 2}))
    assert result["text"] == "two\nthree\n"
    assert [b"Use four spaces." in request.raw for request in model.requests] == [False, True]
    assert not sidecar.asked
    open_document(sidecar, workspace / "src/项目.py", "unsaved")
    assert call(sidecar, "read_file", path=(workspace / "src/项目.py").as_uri())["text"] == "unsaved"
    write(workspace / "image.png", b"\x89PNG\x00")
    for arguments, cause in [
        ({"path": "none"}, "no file"),
        ({"path": "src"}, "folder"),
        ({"path": "image.png"}, "UTF-8"),
        ({"path": "a\0b"}, "not a valid path"),
        ({"path": "src/项目.py", "start_line": 9}, "has 1 lines"),
    ]:
        assert cause in call(sidecar, "read_file", **arguments)["text"]


def test_no_tool_leaves_the_workspace_or_touches_home(spawn, home, tmp_path, write):
    root, outside = home.parent, write(tmp_path / "outside/file.txt", "hidden words")
    write(home / "personal-rules.md", "hidden words")
    write(tmp_path / "user-other/file.txt", "hidden words")
    for name, target in {"link": outside, "folder": outside.parent, "mine": home, "loop": root / "loop"}.items():
        (root / name).symlink_to(target)
    (root / "dangling").symlink_to(outside.with_name("new.txt"))
    sidecar = spawn(folders=[root])
    paths = ["../outside/file.txt", str(outside), "link", "folder/file.txt", "dangling", "../user-other/file.txt"]
    for path in [*paths, "loop/../link", "pillion/personal-rules.md", "mine/personal-rules.md", "~/x"]:
        for result in (
            call(sidecar, "read_file", path=path),
            call(sidecar, "list_files", path=path),
            call(sidecar, "search_files", path=path, pattern="hidden"),
            call(sidecar, "edit_file", path=path, old_text="hidden", new_text="x"),
            call(sidecar, "edit_file", path=path, new_text="x"),
        ):
            assert result["data"] == {"kind": "invalid"}, path
    assert call(sidecar, "search_files", pattern="hidden")["text"] == "No matches."
    assert call(sidecar, "list_files")["data"]["files"] == ["dangling", "folder", "link", "loop", "mine"]
    assert [file.read_text() for file in outside.parent.iterdir()] == ["hidden words"]


def test_nothing_is_written_in_git(sidecar, workspace, write):
    write(workspace / ".git/config", "[core]")
    (workspace / "alias").symlink_to(".git")
    for path in (".git/hooks/pre-commit", "alias/new", "sub/.git/x", ".GIT/x", "sub/.git", ".git./x"):
        assert "never write" in call(sidecar, "edit_file", path=path, new_text="x")["text"]
    assert not call(sidecar, "edit_file", path=".github/.gitignore", new_text="x")["isError"]


def test_a_likely_secret_asks_every_time_and_is_never_searched(sidecar, model, workspace, write):
    secrets = [".env", "app/.env.local", "deploy/server.pem", ".ssh/config", ".git/config"]
    for name in [*secrets, ".env.example"]:
        write(workspace / name, "KEY=value")
    (workspace / "notes.txt").symlink_to(".env")
    decide(sidecar, "deny")
    results = play(sidecar, model, *(("read_file", {"path": path}) for path in [*secrets, "notes.txt"]))
    assert [result["isError"] for result in results] == [True] * 6
    right, wrong = play(sidecar, model, edit(".env", "KEY=v", "x"), edit(".env", "KEY=w", "x"))
    assert right["text"] == wrong["text"]
    assert call(sidecar, "search_files", pattern="KEY")["text"] == (
        ".env.example:1: KEY=value\n[Files not searched, since they may hold secrets: 4]"
    )
    assert call(sidecar, "search_files", pattern="KEY", path=".env")["isError"]
    decide(sidecar, "always")
    for _ in range(2):
        assert play(sidecar, model, ("read_file", {"path": ".env"}))[0]["text"] == "KEY=value"
    assert len(questions(sidecar)) == 10


def test_listing_agrees_with_git(sidecar, workspace, write):
    write(workspace / ".gitignore", "\ufeff*.log\r\n!keep.log\r\n/build\r\ncache/\r\n[broken\r\n!\r\ndocs/**/*.tmp\r\n")
    write(workspace / "src/.gitignore", "!debug.log\n/local.py\n")
    names = "a.log keep.log build/x src/build/x src/cache/x cache src/debug.log src/local.py src/deep/local.py"
    for name in [*names.split(), "docs/a/b.tmp", "b.tmp", "excluded", "src/deep/a.log", "名 字.md"]:
        write(workspace / name, "needle")
    subprocess.run([program("git"), "init", "-q"], cwd=workspace, check=True)
    write(workspace / ".git/info/exclude", "excluded\n")
    listed = subprocess.check_output([program("git"), "ls-files", "-zo", "--exclude-standard"], cwd=workspace)
    expected = sorted(listed.decode().split("\0")[:-1])
    assert call(sidecar, "list_files", glob="*")["data"]["files"] == expected
    assert call(sidecar, "list_files", path="src", glob="*.{py,log}")["text"] == "src/debug.log\nsrc/deep/local.py"
    assert call(sidecar, "list_files", path="build")["text"] == "build/x"
    found = call(sidecar, "search_files", pattern="needle")["text"].split("\n")
    assert sorted(found) == sorted(f"{name}:1: needle" for name in expected if not name.endswith(".gitignore"))


def test_searching(sidecar, workspace, write):
    write(workspace / "a.py", "def Run(x):\n\n    return run(run(x))\n" + "x" * 5000 + "far" + "y" * 5000)
    write(workspace / "many.txt", "line\n" * 500)

    def search(pattern, **more):
        return call(sidecar, "search_files", pattern=pattern, **more)["text"]

    assert search(r"run\(") == "a.py:1: def Run(x):\na.py:3:     return run(run(x))"
    assert search("^def R") == search("Run(x)", literal=True) == "a.py:1: def Run(x):"
    assert "taken literally" in search("run(r")
    assert "xfary" in search("far")[:300]
    assert search("line").endswith(
        "many.txt:200: line\n[Only the first 200 matches are shown. Narrow it with path or glob.]"
    )


def test_a_runaway_pattern_holds_up_nothing(sidecar, workspace, write):
    write(workspace / "a.txt", "a" * 60 + "!a")
    search = sidecar.start("callTool", name="search_files", arguments={"pattern": "(a+)+$"})
    assert sidecar.call("sendMessage", text="Hi")["text"] == "Good answer."
    sidecar.notify("$/cancelRequest", id=search.id)
    assert search.result(10)["error"]["code"] == -32800


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_shows_its_diff_and_keeps_the_files_form(sidecar, model, workspace, write, encoding):
    path = write(workspace / "run.sh", "一\r\ntwo\r\nthree\nlast".encode(encoding))
    path.chmod(0o750)
    decide(sidecar, "allow")
    steps = [edit("run.sh", "一\ntwo", "1\n\\2"), edit("run.sh", "\\2", "2"), ("read_file", {"path": "run.sh"})]
    assert play(sidecar, model, *steps)[2]["text"] == "1\n2\nthree\nlast"
    assert path.read_bytes() == "1\r\n2\r\nthree\nlast".encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o750
    assert questions(sidecar)[0]["diff"].startswith(
        "--- a/run.sh\n+++ b/run.sh\n@@ -1,4 +1,4 @@\n-一\n-two\n+1\n+\\2\n"
    )


def test_an_edit_that_is_unclear_denied_or_overtaken_changes_nothing(sidecar, model, workspace, write):
    path = write(workspace / "a.txt", "x x y")
    results = play(sidecar, model, edit("a.txt", "x", "z"), edit("a.txt", "q", "z"), edit("a.txt", None, "z"))
    assert ["2 times" in results[0]["text"], "not in" in results[1]["text"], "exists" in results[2]["text"]] == [
        True
    ] * 3
    assert not sidecar.asked
    assert play(sidecar, model, edit("a.txt", "y", "z"), edit("new/b.txt", None, "b"))[0]["isError"]
    assert (path.read_text(), (workspace / "new").exists()) == ("x x y", False)
    sidecar.handlers["approveToolCall"] = lambda params: (path.write_text("x x y!"), {"decision": "allow"})[1]
    assert "changed while" in play(sidecar, model, edit("a.txt", "y", "z"))[0]["text"]
    play(sidecar, model, edit("a.txt", "x", "z", replace_all=True), edit("new/b.txt", None, "b"))
    assert (workspace / "new/b.txt").read_text() == "b"
    assert (workspace / "new/b.txt").stat().st_mode == path.stat().st_mode
    open_document(sidecar, path, "unsaved")
    assert "save it first" in call(sidecar, "edit_file", path="a.txt", old_text="unsaved", new_text="z")["text"]


def test_an_editor_applies_the_edit_to_its_own_text(spawn, model, workspace, write):
    path, sidecar = write(workspace / "a.txt", "on disk"), spawn(capabilities=APPLIES_EDITS)
    open_document(sidecar, path, "first\n😀 second\nthird\n")
    decide(sidecar, "allow")
    sidecar.handlers["workspace/applyEdit"] = lambda params: {"applied": True}
    assert not play(sidecar, model, edit("a.txt", "second", "2nd"))[0]["isError"]
    span = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}}
    changes = {path.as_uri(): [{"range": span, "newText": "😀 2nd\n"}]}
    assert questions(sidecar, "workspace/applyEdit")[0]["edit"] == {"changes": changes}
    sidecar.handlers["workspace/applyEdit"] = lambda params: {"applied": False}
    assert play(sidecar, model, edit("a.txt", "second", "2nd"))[0]["isError"]
    assert path.read_text() == "on disk"


@pytest.mark.parametrize("linked", [True, False])
def test_personal_rules_kept_in_the_workspace_always_ask(sidecar, model, home, workspace, write, linked):
    rules = write(workspace / "rules.md", "Be brief.")
    write(home / "config.toml", '[tools]\nallow = ["*"]\n' + ("" if linked else f"[rules]\npath = '{rules}'\n"))
    if linked:
        (home / "personal-rules.md").symlink_to(rules)
    results = play(sidecar, model, edit("rules.md", "brief", "long"), edit("other.md", None, "x"))
    assert [result["isError"] for result in results] == [True, False]
    assert questions(sidecar)[0]["canRemember"] is False


def test_several_folders_and_none(spawn, workspace, tmp_path, write):
    write(workspace / "a.txt", "first")
    other = write(tmp_path / "other/b.txt", "second")
    sidecar = spawn(folders=[workspace, other.parent])
    assert call(sidecar, "list_files")["data"]["files"] == [str(other), "a.txt"]
    assert {call(sidecar, "read_file", path=path)["text"] for path in ("b.txt", "other/b.txt", str(other))} == {
        "second"
    }
    bare = spawn(folders=[])
    assert "No folder" in call(bare, "read_file", path=str(other))["text"]
    assert "read_file" not in [tool["name"] for tool in bare.call("previewRequest")["tools"]]


def test_files_in_another_encoding_are_not_passed_over_in_silence(sidecar, workspace, write):
    write(workspace / ".gitignore", "# 依赖\r\nvendor/\r\n".encode("gbk"))
    write(workspace / "vendor/a.c", "int needle;")
    write(workspace / "old.c", "// 中文\nint needle;".encode("gbk"))
    write(workspace / "built.c", b"needle\0")
    assert call(sidecar, "list_files")["data"]["files"] == [".gitignore", "built.c", "old.c"]
    assert call(sidecar, "search_files", pattern="needle", glob="*.c")["text"] == (
        "No matches.\n[Not searched, being too large, unreadable or not UTF-8 (1): old.c]"
    )


def test_several_globs_and_a_path_that_names_a_folder(sidecar, workspace, write):
    for name in ("a,b.txt", "a.c", "a.h", "a.md", "a.py"):
        write(workspace / name, "")
    assert call(sidecar, "list_files", glob="*.{c,h}, *.py")["data"]["files"] == ["a.c", "a.h", "a.py"]
    assert call(sidecar, "list_files", glob="a,b.*")["data"]["files"] == ["a,b.txt"]
    assert "names a folder" in call(sidecar, "edit_file", path="docs/", new_text="")["text"]
    assert not (workspace / "docs").exists()
