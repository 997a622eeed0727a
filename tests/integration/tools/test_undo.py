"""A turn's changes, by tools and commands, are listed and taken back."""

import pytest

from tests.support.model import Reply
from tests.support.shell import git
from tests.support.sidecar import eventually
from tests.support.tool_calls import decide, play

TURN = {"conversationId": "c", "mode": "auto"}


def contents(folder):
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def names(paths, folder):
    return [path.removeprefix(f"{folder}/") for path in paths]


@pytest.fixture
def sidecar(spawn):
    decide(started := spawn(), "allow")
    return started


def edit(sidecar, model, old, new, path="a.txt"):
    [result] = play(sidecar, model, ("edit_file", {"path": path, "old_text": old, "new_text": new}), **TURN)
    assert not result["isError"], result
    return result["turnId"]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_whole_turn_is_undone_after_a_restart_and_can_be_redone(spawn, sidecar, model, workspace, write, in_git):
    write(workspace / ".gitignore", "build/\n")
    write(workspace / "a.txt", "one\r\ntwo\n".encode("utf-16"))
    write(workspace / "docs/old.md", "Old").chmod(0o640)
    write(workspace / "build/kept.js", "ignored")
    write(workspace / "logo.png", b"\x89PNG\0")
    if in_git:
        git(workspace, "init")
        git(workspace, "add", "a.txt")
        git(workspace, "commit", "-m", "First")
        git(workspace, "add", "docs")
    before = contents(workspace)
    results = play(
        sidecar,
        model,
        ("edit_file", {"path": "a.txt", "old_text": "two", "new_text": "三"}),
        ("write_file", {"path": "new/deep/file.py", "text": "pass\n"}),
        ("move_file", {"path": "docs/old.md", "new_path": "moved.md"}),
        ("delete_file", {"path": "build/kept.js"}),
        ("run_command", {"command": "rm logo.png && chmod +x a.txt && echo made > made.txt && rmdir docs"}),
        **TURN,
    )
    assert [result["text"] for result in results if result["isError"]] == []
    after = contents(workspace)
    sidecar.close()

    listed = (later := spawn()).call("listChanges", conversationId="c")
    changes = {names([change["path"]], workspace)[0]: change for change in listed["changes"]}
    assert {name: change["kind"] for name, change in changes.items()} == {
        "a.txt": "modified",
        **dict.fromkeys(["build/kept.js", "docs/old.md", "logo.png"], "deleted"),
        **dict.fromkeys(["made.txt", "moved.md", "new/deep/file.py"], "added"),
    }
    assert ("+三" in changes["a.txt"]["diff"], "diff" in changes["logo.png"]) == (True, False)
    assert {change["messageId"] for change in changes.values()} == {results[0]["turnId"]}
    assert "git ignores" in listed["notes"][0]

    undone = later.call("undoChanges", conversationId="c")
    assert (names(undone["restored"], workspace), undone["conflicts"]) == (sorted(changes), [])
    assert contents(workspace) == before
    assert later.call("listChanges", conversationId="c")["changes"] == []
    assert later.call("redoChanges", conversationId="c") == undone
    assert contents(workspace) == after


def test_turns_are_undone_one_by_one_or_from_a_message_or_by_path(sidecar, model, workspace, write):
    a, b = write(workspace / "a.txt", "0"), write(workspace / "b.txt", "0")
    first = edit(sidecar, model, "0", "1")
    edit(sidecar, model, "0", "1", "b.txt")
    edit(sidecar, model, "1", "2")
    edit(sidecar, model, "2", "3")
    sidecar.call("sendMessage", text="Thanks", conversationId="c")
    sidecar.call("undoChanges", conversationId="c")
    assert (a.read_text(), b.read_text()) == ("2", "1")
    sidecar.call("undoChanges", conversationId="c", paths=[str(b)])
    assert (a.read_text(), b.read_text()) == ("2", "0")
    sidecar.call("undoChanges", conversationId="c", messageId=first)
    assert a.read_text() == "0"
    assert sidecar.call("undoChanges", conversationId="c") == {"restored": [], "conflicts": []}

    for _ in range(2):
        sidecar.call("sendMessage", text="Next", conversationId="c")
    assert model.last.raw.count(b"undone your changes to: a.txt, b.txt") == 1


def test_a_retry_after_an_undo_may_make_the_change_again(sidecar, model, workspace, write):
    write(workspace / "a.txt", "0")
    turn = edit(sidecar, model, "0", "1")
    sidecar.call("undoChanges", conversationId="c")
    sidecar.call("sendMessage", text="", conversationId="c", replaceFrom=turn)
    assert [text in model.last.raw for text in (b"same twice", b"undone your changes to: a.txt")] == [False, True]


def test_a_file_that_the_person_changed_since_stays(sidecar, model, workspace, write):
    file = write(workspace / "a.txt", "0")
    edit(sidecar, model, "0", "1")
    file.write_text("1 and mine")
    assert sidecar.call("undoChanges", conversationId="c") == {"restored": [], "conflicts": [str(file)]}
    assert file.read_text() == "1 and mine"


def test_what_the_person_saves_while_a_command_runs_is_not_the_commands(sidecar, model, workspace, write):
    mine = write(workspace / "mine.txt", "0")
    model.script(Reply(calls=[("run_command", {"command": "touch made; until [ -e go ]; do sleep 0.02; done"})]))
    turn = sidecar.start("sendMessage", text="Go", **TURN)
    eventually((workspace / "made").exists)
    mine.write_text("my work")
    sidecar.notify("textDocument/didSave", textDocument={"uri": mine.as_uri()})
    sidecar.call("getRules")
    write(workspace / "go", "")
    sidecar.finish(turn)
    assert names(sidecar.call("undoChanges", conversationId="c")["restored"], workspace) == ["go", "made"]
    assert mine.read_text() == "my work"


def test_an_edit_of_unsaved_text_is_undone_in_the_editor_to_that_text(spawn, model, workspace, write):
    sidecar, file = spawn(capabilities={"workspace": {"applyEdit": True}}), write(workspace / "a.txt", "saved\n")
    texts = ["unsaved\n"]

    def apply(params):
        [change] = params["edit"]["changes"][file.as_uri()]
        texts.append(change["newText"])
        document = {"uri": file.as_uri(), "version": len(texts)}
        sidecar.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": texts[-1]}])
        return {"applied": True}

    sidecar.handlers["workspace/applyEdit"] = apply
    document = {"uri": file.as_uri(), "languageId": "text", "version": 1, "text": texts[0]}
    sidecar.notify("textDocument/didOpen", textDocument=document)
    edit(sidecar, model, "unsaved", "edited")
    assert sidecar.call("undoChanges", conversationId="c")["restored"] == [str(file)]
    assert (texts, file.read_text()) == (["unsaved\n", "edited\n", "unsaved\n"], "saved\n")


def test_snapshots_are_erased_with_their_conversation(sidecar, model, home, workspace, write):
    write(workspace / "a.txt", "0")
    play(sidecar, model, ("run_command", {"command": "rm a.txt"}), **TURN)
    assert list((home / "snapshots").iterdir())
    sidecar.call("deleteConversation", conversationId="c")
    assert list((home / "snapshots").iterdir()) == []
