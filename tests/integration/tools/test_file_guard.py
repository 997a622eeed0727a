"""The guard, on each way by which a file tool could show a model a file."""

from pillion.core.guard import REDACTED
from tests.support.secret_samples import KEY_LINES, PRIVATE_KEY, TOKEN
from tests.support.tool_calls import call, decide, play, questions


def heard(model, *texts):
    return [text for text in texts if any(text.encode() in request.raw for request in model.requests)]


def test_a_key_in_an_ordinary_file_is_sent_only_with_consent(sidecar, model, workspace, write):
    write(workspace / "notes/deploy.txt", f"Steps\n{PRIVATE_KEY}Run with {TOKEN} now\n")
    path = {"path": "notes/deploy.txt"}
    decide(sidecar, "deny")
    results = play(
        sidecar,
        model,
        ("read_file", {**path, "end_line": 1}),
        ("search_files", {"pattern": "."}),
        ("search_files", {"pattern": TOKEN[:8]}),
        ("edit_file", {**path, "old_text": "Run with it now", "new_text": ""}),
        ("write_file", {**path, "text": f"Run with {REDACTED} now"}),
        ("read_file", path),
        ("read_file", {**path, "start_line": 4, "end_line": 4}),
        ("edit_file", {**path, "old_text": "-----BEGIN", "new_text": ""}),
        mode="auto",
    )
    assert [result["isError"] for result in results] == [False] * 3 + [True] * 5
    assert (results[0]["text"], results[2]["text"]) == ("Steps\n", "No matches.")
    assert f"deploy.txt:8: Run with {REDACTED} now" in results[1]["text"]
    assert (heard(model, TOKEN, *KEY_LINES), len(questions(sidecar))) == ([], 3)
    assert "Line 3 of notes/deploy.txt" in questions(sidecar)[0]["reason"]
    assert not play(sidecar, model, ("edit_file", {**path, "old_text": "Steps", "new_text": ""}), mode="auto")[0][
        "isError"
    ]
    decide(sidecar, "allow")
    assert TOKEN in play(sidecar, model, ("read_file", path))[0]["text"]


def test_an_excluded_file_is_out_of_every_tools_reach(spawn, model, home, workspace, write):
    write(home / "config.toml", '[tools]\nallow = ["*"]\ndeny_paths = ["data/**"]\n')
    write(workspace / ".aiignore", "*.csv\n")
    for name in ("data/a.txt", "src/b.csv"):
        write(workspace / name, "hidden-words")
    (workspace / "alias.txt").symlink_to("src/b.csv")
    sidecar = spawn()
    calls = [
        (tool, {"path": path, **more})
        for path in ("data/a.txt", "src/b.csv", "alias.txt")
        for tool, more in [
            ("read_file", {}),
            ("search_files", {"pattern": "."}),
            ("edit_file", {"old_text": "hidden word", "new_text": ""}),
            ("move_file", {"new_path": "free.txt"}),
            ("delete_file", {}),
        ]
    ]
    calls += [("move_file", {"path": "data", "new_path": "free"}), ("write_file", {"path": "new.csv", "text": ""})]
    assert all("out of reach" in result["text"] for result in play(sidecar, model, *calls))
    assert call(sidecar, "search_files", pattern="hidden")["text"] == "No matches."
    assert call(sidecar, "list_files", glob="*")["data"]["files"] == [".aiignore", "alias.txt"]
    assert (heard(model, "hidden-words"), sidecar.asked) == ([], [])


def test_the_model_cannot_lift_the_guard_unasked(sidecar, model, workspace, write):
    write(workspace / "app/.env", "A=1")
    write(workspace / "app/.aiignore", "*.csv\n")
    (workspace / ".cursorignore").symlink_to(write(workspace / ".gitignore", "*.dump\n"))
    decide(sidecar, "deny")
    calls = [
        ("move_file", {"path": "app/.env", "new_path": "plain.txt"}),
        ("write_file", {"path": "app/.aiignore", "text": ""}),
        ("delete_file", {"path": ".cursorignore"}),
        ("write_file", {"path": ".gitignore", "text": ""}),
        ("delete_file", {"path": "app"}),
    ]
    assert all(result["isError"] for result in play(sidecar, model, *calls, mode="auto"))
    assert [question["canRemember"] for question in questions(sidecar)] == [False] * 5
