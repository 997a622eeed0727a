"""Files and ranges attached by the editor."""

import sys

import pytest

from tests.support.secret_samples import KEY_LINES, PRIVATE_KEY


def span(*numbers):
    start, end = ({"line": line, "character": column} for line, column in (numbers[:2], numbers[2:]))
    return {"start": start, "end": end}


def sent(sidecar, model, *files):
    sidecar.call("sendMessage", text="Look", files=list(files))
    return model.last.messages[-1]["content"]


def test_a_range_counts_utf16_units(sidecar, model, workspace, write):
    uri = write(workspace / "src/a.py", "zero\r\n😀 one\r\ntwo\r\nthree".encode("utf-16")).as_uri()
    content = sent(sidecar, model, {"uri": uri, "range": span(1, 3, 3, 0)})
    assert "src/a.py, lines 2-3:\n```\none\ntwo\n```" in content
    assert "zero" in sent(sidecar, model, {"uri": uri, "range": span(1, 0, 1, 0)})


def test_the_editors_text_wins_while_the_document_is_open(sidecar, model, workspace, write):
    uri = write(workspace / "a.py", "on disk").as_uri()
    sidecar.notify("textDocument/didOpen", textDocument={"uri": uri, "version": 1, "text": "in editor"})
    change = {"range": span(0, 0, 0, 2), "text": "unsaved in"}
    sidecar.notify("textDocument/didChange", textDocument={"uri": uri, "version": 2}, contentChanges=[change])
    assert "unsaved in editor" in sent(sidecar, model, {"uri": uri})
    assert "given" in sent(sidecar, model, {"uri": uri, "text": "given"})
    sidecar.notify("textDocument/didClose", textDocument={"uri": uri})
    assert "on disk" in sent(sidecar, model, {"uri": uri})


def test_what_cannot_be_sent_is_left_out_with_a_warning(sidecar, model, workspace, write):
    big = write(workspace / "big.log", "first\n" + "x" * 300_000)
    bad = [write(workspace / "a.png", b"\x89PNG\0\0"), big, workspace / "gone.py", write(workspace / ".env", "A=1")]
    content = sent(sidecar, model, *({"uri": path.as_uri()} for path in (*bad, write(workspace / "ok.py", "fine"))))
    assert (content.count("Attached file"), "fine" in content) == (1, True)
    warnings = [event["message"] for event in sidecar.events("warning")]
    assert [str(path) in warning for path, warning in zip(bad, warnings, strict=True)] == [True] * 4
    assert "first" in sent(sidecar, model, {"uri": big.as_uri(), "range": span(0, 0, 1, 0)})


def test_a_folder_of_unusable_files_is_no_flood_of_warnings(sidecar, model):
    sent(sidecar, model, *({"uri": f"untitled:{number}"} for number in range(500)))
    assert [event["message"] for event in sidecar.events("warning")][20:] == ["480 more files have problems."]


def test_a_range_past_the_end_is_not_sent_as_an_empty_file(sidecar, model, workspace, write):
    uri = write(workspace / "a.py", "one\ntwo").as_uri()
    assert "Attached" not in sent(sidecar, model, {"uri": uri, "range": span(7, 0, 9, 0)})
    assert "range" in sidecar.events("warning")[0]["message"]
    assert "lines 2-2:" in sent(sidecar, model, {"uri": uri, "range": span(1, 0, 99, 0)})


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
def test_a_link_out_of_the_workspace_is_not_followed(sidecar, model, workspace, tmp_path, write):
    outside = write(tmp_path / "outside.txt", "elsewhere")
    (workspace / "notes.txt").symlink_to(outside)
    assert "elsewhere" not in sent(sidecar, model, {"uri": (workspace / "notes.txt").as_uri()})
    assert "elsewhere" in sent(sidecar, model, {"uri": outside.as_uri()})


def test_no_secret_goes_with_an_attachment(sidecar, model, home, workspace, write):
    write(workspace / ".env", "PLAIN=hidden-words")
    (workspace / "setup.md").symlink_to(".env")
    write(workspace / ".cursorignore", "customers.csv")
    files = [
        {"uri": (workspace / "setup.md").as_uri()},
        {"uri": (workspace / "customers.csv").as_uri(), "text": "hidden-words"},
        {"uri": "dropped:.env.local", "text": "hidden-words"},
        {"uri": f"git:{workspace}/customers.csv?old", "text": "hidden-words"},
        {"uri": write(home / "notes.txt", "hidden-words").as_uri()},
        {"uri": write(workspace / "deploy.txt", f"Use this:\n{PRIVATE_KEY}").as_uri()},
        {"uri": (workspace / "deploy.txt").as_uri(), "range": span(3, 0, 4, 0)},
    ]
    content = sent(sidecar, model, *files)
    assert ("Use this" in content, any(each in content for each in ["hidden-words", *KEY_LINES])) == (True, False)
    assert [event["kind"] for event in sidecar.events("warning")] == ["fileLeftOut"] * 5 + ["secretHidden"]


def test_a_dropped_file_goes_by_its_name(sidecar, model):
    content = sent(sidecar, model, {"uri": "dropped:%E7%AC%94%E8%AE%B0.txt", "text": "\ufeffone\r\ntwo"})
    assert "Attached file 笔记.txt:\n```\none\ntwo\n```" in content


def test_a_small_folder_goes_whole_and_a_large_one_as_a_list(sidecar, model, workspace, write):
    write(workspace / ".gitignore", "*.log")
    files = {"a.py": "first", "deep/b.py": "second", "c.log": "unsent", ".env": "unsent", "d.png": b"unsent\0"}
    for name, text in files.items():
        write(workspace / "src" / name, text)
    folder = {"uri": (workspace / "src").as_uri()}
    content = sent(sidecar, model, folder)
    assert "Attached folder src:\n```\n.env\na.py\nd.png\ndeep/\ndeep/b.py\n```" in content
    assert [word in content for word in ("first", "second", "unsent")] == [True, True, False]
    write(workspace / "src/large.txt", "x" * 40_000)
    content = sent(sidecar, model, folder)
    assert ["large.txt" in content, "without its files' text" in content, "first" in content] == [True, True, False]


def test_the_open_file_is_named_but_not_sent(sidecar, model, workspace, write):
    write(workspace / ".aiignore", "private.py")
    active = {"uri": write(workspace / "src/a.py", "unsent").as_uri(), "position": {"line": 11, "character": 2}}
    receipt = sidecar.call("sendMessage", text="Explain", activeFile=active)["receipt"]
    words = "src/a.py, cursor at line 12, column 3"
    assert (words in model.last.messages[-1]["content"], b"unsent" in model.last.raw) == (True, False)
    assert [(entry["name"], entry["detail"]) for entry in receipt if entry["kind"] == "context"] == [
        ("Open file", words)
    ]
    sidecar.call("sendMessage", text="Explain", activeFile={"uri": (workspace / "private.py").as_uri()})
    assert b"private.py" not in model.last.raw
