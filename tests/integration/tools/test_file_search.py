"""Searching, with ripgrep as the judge, and `findFiles`."""

import shutil
import subprocess

from tests.support.programs import program
from tests.support.tool_calls import call


def test_patterns_find_what_ripgrep_finds(sidecar, workspace, write):
    write(workspace / "a.txt", "def Run(x):\n\n\treturn  été \n用户 x2\nend")
    write(workspace / "b.txt", b"def run(y):\r\n  end\r\n")
    patterns = r"[[:space:]]return ^[[:space:]]*end$ \p{Han}+ \b用户\b \w+\s+x\d ÉTÉ|Run ^\s*return [^x]+end \S\s$ ^$"
    for pattern in patterns.split():
        command = [program("rg"), "--no-config", "--crlf", "-Sn", "--sort=path", "-e", pattern, "a.txt", "b.txt"]
        lines = subprocess.run(command, cwd=workspace, capture_output=True, encoding="utf-8").stdout.splitlines()
        found = call(sidecar, "search_files", pattern=pattern)["text"].split("\n")
        assert [line.split(":")[:2] for line in found] == [line.split(":")[:2] for line in lines], pattern
    assert call(sidecar, "search_files", pattern=r"run\((?!x)")["text"] == "b.txt:1: def run(y):"
    assert call(sidecar, "search_files", pattern=r"\):\n\s+end")["text"] == "b.txt:1: def run(y):"
    assert "cannot be used with a look-around" in call(sidecar, "search_files", pattern="(?=[[:space:]])")["text"]


def test_a_late_nul_hides_nothing(sidecar, workspace, write):
    write(workspace / "app.log", "needle 1\n" + "line\n" * 20_000 + "\0\nneedle 2\n")
    assert call(sidecar, "search_files", pattern="needle")["text"] == "app.log:1: needle 1\napp.log:20003: needle 2"
    assert call(sidecar, "read_file", path="app.log", start_line=20_003)["text"] == "needle 2\n"


def test_globs_as_models_write_them(sidecar, workspace, write):
    page, readme, other, top = names = ["app/[lang]/page.tsx", "app/readme.md", "lib/app/x.ts", "top.md"]
    for name in names:
        write(workspace / name, "x")
    for glob, expected in {
        "app/[lang]/**": [page],
        "app/": [page, readme, other],
        "/app/**": [page, readme],
        f"{workspace}/app/*.md": [readme],
        "!*.md": [page, other],
        "*.md, !app/**": [top],
        "**/[tx]*": [other, top],
    }.items():
        assert call(sidecar, "list_files", glob=glob)["data"]["files"] == expected, glob
    assert call(sidecar, "search_files", pattern="x", path="app", glob="![lang]/**")["text"] == f"{readme}:1: x"
    assert "glob cannot be used" in call(sidecar, "list_files", glob="*.{c")["text"]


def test_a_tree_that_several_workers_share_gives_the_shallowest_matches_in_order(sidecar, workspace, write):
    names = [f"{folder:02}/{file:03}" for folder in range(32) for file in range(100)]
    for name in ["top", *names]:
        write(workspace / name, "hay" if name[-1] in "123456789" else "needle")
    *lines, note = call(sidecar, "search_files", pattern="needle")["text"].split("\n")
    assert lines == [f"{name}:1: needle" for name in ["top", *names[::10]][:200]]
    assert "Only the first 200" in note


def found(sidecar, query):
    return [file["path"] for file in sidecar.call("findFiles", query=query)["files"]]


def test_the_picker_puts_the_best_match_first(sidecar, workspace, write):
    write(workspace / ".gitignore", "dist/\n")
    write(workspace / ".cursorignore", "*.csv\n")
    names = "src/chat/message_handler.py src/chat/store.py store/a/b.txt tests/test_store.py 文档/说明.md cafe\u0301.md"
    for name in [*names.split(), "dist/store.py", "store.csv", "store.env"]:
        write(workspace / name, "")
    assert found(sidecar, "store.")[:2] == ["src/chat/store.py", "tests/test_store.py"]
    assert not {"dist/store.py", "store.csv", "store.env"} & set(found(sidecar, "store"))
    for query, best in {
        "MsgHand": "src/chat/message_handler.py",
        "store test": "tests/test_store.py",
        "chat": "src/chat/",
        "说明": "文档/说明.md",
    }.items():
        assert found(sidecar, query)[0] == best
    assert sidecar.call("findFiles", query="café")["files"] == [
        {"uri": (workspace / "cafe\u0301.md").as_uri(), "path": "café.md"}
    ]
    assert (found(sidecar, "")[0], found(sidecar, "zzz")) == ("src/", [])


def test_the_picker_follows_changes_at_once(sidecar, workspace, write):
    ignores = write(workspace / ".gitignore", "")
    write(workspace / "a/b/one.py", "")
    assert found(sidecar, ".py") == ["a/b/one.py"]
    write(workspace / "a/b/c/two.py", "")
    assert found(sidecar, ".py") == ["a/b/one.py", "a/b/c/two.py"]
    ignores.write_text("c/\n")
    assert found(sidecar, ".py") == ["a/b/one.py"]
    shutil.move(workspace / "a", workspace / "z")
    assert found(sidecar, ".py") == ["z/b/one.py"]


def test_the_picker_with_several_folders_and_none(spawn, workspace, tmp_path, write):
    other = write(tmp_path / "other/b.txt", "").parent
    assert found(spawn(folders=[workspace, other]), "b.t") == ["other/b.txt"]
    assert found(spawn(folders=[]), "b") == []
