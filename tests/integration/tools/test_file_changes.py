"""Writing, moving and deleting files, and what the model is told when a call misses."""

import os

import pytest

from tests.support.tool_calls import call, decide, play, questions


def changes_asked(sidecar):
    return {(change["path"], change["kind"]) for change in questions(sidecar)[-1]["changes"]}


def tree(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir() or path.is_symlink()}


def test_a_rewritten_file_keeps_its_form_and_its_hard_links(sidecar, workspace, write):
    path = write(workspace / "a.txt", "one\r\ntwo and more\r\n".encode("utf-16"))
    path.chmod(0o750)
    os.link(path, other := workspace / "b.txt")
    assert call(sidecar, "write_file", path="a.txt", text="1\ntwo\n")["text"] == "Edited a.txt."
    call(sidecar, "edit_file", path="a.txt", old_text="two", new_text="2")
    assert (other.read_bytes(), other.stat().st_mode & 0o777) == ("1\r\n2\r\n".encode("utf-16"), 0o750)
    assert call(sidecar, "write_file", path="new/run.bat", text="a\r\n")["text"] == "Created new/run.bat."
    assert (workspace / "new/run.bat").read_bytes() == b"a\r\n"
    write(workspace / "image.png", b"\x89PNG\0")
    assert all(call(sidecar, "write_file", path=path, text="x")["isError"] for path in ("image.png", "new", "a.txt/x"))


def test_mixed_line_ends_are_not_handed_to_an_editor_that_would_level_them(spawn, workspace, write):
    path = write(workspace / "a.csv", b'1,"a\nb"\r\n2,c\r\n')
    sidecar = spawn(capabilities={"workspace": {"applyEdit": True}})
    sidecar.notify("textDocument/didOpen", textDocument={"uri": path.as_uri(), "text": '1,"a\r\nb"\r\n2,c\r\n'})
    call(sidecar, "edit_file", path="a.csv", old_text='1,"a\nb"\n2,c', new_text='1,"a\nb"\n2,d')
    assert (path.read_bytes(), sidecar.asked) == (b'1,"a\nb"\r\n2,d\r\n', [])


def test_moving_and_deleting_a_folder_name_every_file_and_can_be_undone(sidecar, model, workspace, tmp_path, write):
    write(workspace / ".gitignore", "*.log\n")
    names = ["a.py", "deep/b.log", "link"]
    for name in names[:2]:
        write(workspace / "old" / name, "text\n")
    (workspace / "old/link").symlink_to(write(tmp_path / "outside/file", "stays").parent)
    before = tree(workspace)
    decide(sidecar, "allow")
    play(sidecar, model, ("move_file", {"path": "old", "new_path": "lib/new"}), conversationId="c")
    gone = {(str(workspace / "old" / name), "deleted") for name in names}
    assert changes_asked(sidecar) == gone | {(str(workspace / "lib/new" / name), "added") for name in names}
    assert tree(workspace) == {".gitignore", *(f"lib/new/{name}" for name in names)}
    play(sidecar, model, ("delete_file", {"path": "lib"}), conversationId="c")
    assert changes_asked(sidecar) == {(str(workspace / "lib/new" / name), "deleted") for name in names}
    assert (tree(workspace), tree(tmp_path / "outside")) == ({".gitignore"}, {"file"})
    for _ in range(2):
        assert sidecar.call("undoChanges", conversationId="c")["conflicts"] == []
    assert tree(workspace) == before


def test_a_link_is_moved_and_deleted_itself(sidecar, workspace, write):
    (workspace / "link").symlink_to(write(workspace / "a.txt", "stays"))
    call(sidecar, "move_file", path="link", new_path="docs/")
    assert (workspace / "docs/link").is_symlink()
    call(sidecar, "delete_file", path="docs/link")
    assert tree(workspace) == {"a.txt"}


def test_what_would_lose_something_is_refused(sidecar, model, workspace, write):
    for name in ("a.txt", "b.txt", "src/c.txt", "vendor/x/.git/HEAD", ".git/HEAD"):
        write(workspace / name, name)
    sidecar.notify("textDocument/didOpen", textDocument={"uri": (workspace / "b.txt").as_uri(), "text": "typed"})
    before = tree(workspace)
    for path, cause in [
        (".", "must stay"),
        (".git", ".git"),
        ("vendor", ".git"),
        ("b.txt", "unsaved"),
        ("..", "outside"),
    ]:
        assert cause in call(sidecar, "delete_file", path=path)["text"]
        assert cause in call(sidecar, "move_file", path=path, new_path="free")["text"]
    for target, cause in [("a.txt", "exists"), ("src/inner", "itself"), (".git/hooks", ".git"), ("../x", "outside")]:
        assert cause in call(sidecar, "move_file", path="src", new_path=target)["text"]
    sidecar.handlers["approveToolCall"] = lambda params: (write(workspace / "src/late", ""), {"decision": "allow"})[1]
    assert "changed while" in play(sidecar, model, ("delete_file", {"path": "src"}))[0]["text"]
    assert tree(workspace) == before | {"src/late"}


def test_a_miss_names_the_nearest_path_or_text(sidecar, workspace, write):
    write(workspace / "docs/第3季度API说明.md", "")
    write(workspace / "docs/第4季度API说明.md", "")
    body = "".join(f"def step_{n}(value):\n\treturn value + {n}\n\n" for n in range(300))
    write(workspace / "src/app/main.py", body)
    for tool in ("read_file", "delete_file", "list_files"):
        assert "is docs/第3季度API说明.md." in call(sidecar, tool, path="docs/第 3 季度 API 说明.md")["text"]
    assert "is src/app/main.py." in call(sidecar, "edit_file", path="main.py", old_text="a", new_text="b")["text"]
    assert call(sidecar, "read_file", path="zzz")["text"] == "There is no file zzz."

    def miss(wanted):
        return call(sidecar, "edit_file", path="src/app/main.py", old_text=wanted, new_text="")["text"]

    assert miss("def step_70(value):\n    return value + 70").endswith(
        "lines 210-213:\n\ndef step_70(value):\n\treturn value + 70\n"
    )
    assert "step_155(value)" in miss("step_155( val")
    assert "nearest" not in miss("something else entirely")


@pytest.mark.parametrize("offered", [True, False])
def test_the_model_hears_the_diagnostics_that_its_edit_brought_up(spawn, model, workspace, write, offered):
    path, sidecar = (
        write(workspace / "a.py", "x"),
        spawn(capabilities={"experimental": {"pillion": {"diagnostics": offered}}}),
    )

    def report(params):
        moved = {"uri": path.as_uri(), "line": int(params["afterChange"]), "severity": "warning", "message": "old"}
        fresh = [
            {"uri": (workspace / name).as_uri(), "line": 4, "severity": "error", "message": "y is not defined"}
            for name in ("b.py", ".env", "../outside.py")
        ]
        return {"diagnostics": [moved, *fresh * params["afterChange"]]}

    sidecar.handlers["getDiagnostics"] = report
    [result] = play(sidecar, model, ("write_file", {"path": "a.py", "text": "y"}), mode="auto")
    assert result["text"] == "Edited a.py." + "\nThe editor now reports:\nb.py:5: error: y is not defined" * offered
    assert len(sidecar.asked) == 2 * offered


def test_deleting_what_the_undo_cannot_keep_always_asks(sidecar, model, workspace, write):
    os.truncate(write(workspace / "data/video.mp4", ""), 40 * 1024 * 1024)
    decide(sidecar, "deny")
    play(sidecar, model, ("delete_file", {"path": "data"}), mode="auto")
    assert ("undoable" in questions(sidecar)[0]["reason"], tree(workspace)) == (True, {"data/video.mp4"})
