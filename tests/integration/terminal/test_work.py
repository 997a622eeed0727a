"""Commands, approvals, changes and their undo, on a real terminal."""

import json

from tests.support.model import Reply
from tests.support.shell import PYTHON, command, commit_all, git, needs_sandbox

ASKS = "Allow? >"


def writes(name, text="new\n"):
    return Reply(calls=[("write_file", {"path": name, "text": text})])


@needs_sandbox
def test_a_failing_test_is_found_fixed_run_green_and_undone(chat, model, workspace, write):
    source = write(workspace / "sums.py", "def add(a, b):\n    return a - b\n")
    write(workspace / "test_sums.py", "from sums import add\n\ndef test_add():\n    assert add(2, 3) == 5\n")
    commit_all(workspace)
    run_tests = Reply(
        calls=[command(f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -B -m pytest -q --color=yes -p no:cacheprovider")]
    )
    model.script(
        run_tests,
        Reply(calls=[("search_files", {"pattern": "def add"})]),
        Reply(calls=[("edit_file", {"path": "sums.py", "old_text": "a - b", "new_text": "a + b"})]),
        run_tests,
        Reply("It subtracted."),
    )
    terminal = chat()
    assert "-m pytest" in terminal.enter("Fix the failing test", ASKS)
    shown = terminal.enter("c", ASKS)
    for text in ("│ 1 failed", "✗ Exit code 1", "→ search_files def add", "-    return a - b", "+    return a + b"):
        assert text in shown
    shown = terminal.enter("是")
    for text in ("│ 1 passed", "← Exit code 0", "It subtracted.", "Changed files: 1.", "  modified sums.py"):
        assert text in shown
    assert "› Fix the failing test\n  modified sums.py" in terminal.enter("/changes")
    assert "+    return a + b" in terminal.enter("/diff")
    assert "Restored sums.py" in terminal.enter("/undo")
    assert git(workspace, "status", "--porcelain") == ""
    terminal.enter("/redo")
    assert "a + b" in source.read_text()
    source.write_text("mine")
    assert "sums.py stays as it is" in terminal.enter("/undo")
    assert source.read_text() == "mine"


@needs_sandbox
def test_output_shows_while_a_command_runs_and_sends_no_control_sequence(chat, model, workspace, write):
    controls = "\x1b]0;title\x07\x1b[2J\x1b]52;c;aGk=\x07\x9b2J\x1bc"
    write(workspace / "noise", f"{controls}one\n10%\r90%")
    model.script(
        Reply(calls=[command("cat noise; until [ -e go ]; do sleep 0.05; done")]),
        Reply([controls[:1], controls[1:], " <http://a.example/%1Bc> &#27;c\n\n```\n", controls, "\n```\nEnd."]),
    )
    terminal = chat("--mode", "auto")
    terminal.type("Go\r")
    terminal.shows("one\n│ 90%")
    write(workspace / "go", "")
    terminal.shows("End.")
    terminal.rests_at("auto ›")
    for sequence in ("\x1b]", "\x1b[2J", "\x9b", "\x1bc", "\x07"):
        assert sequence.encode() not in terminal.output


def test_a_denial_carries_its_reason_and_only_a_plain_yes_allows(chat, model, workspace):
    model.script(writes("a.txt", "shown\u202ehidden\n"), writes("b.txt"))
    terminal = chat()
    assert r"+shown\u202ehidden" in terminal.enter("Go", ASKS)
    terminal.type("yes, but as b.txt\r")
    terminal.shows("none of the answers")
    terminal.rests_at(f"{ASKS} yes, but as b.txt")
    terminal.enter("\x15不，叫它 b.txt", ASKS)
    assert "叫它 b.txt" in model.last.messages[-1]["content"]
    terminal.enter("ｙ")
    assert [path.name for path in workspace.iterdir()] == ["b.txt"]


def test_ctrl_c_at_a_question_stops_the_turn(chat, model, workspace):
    model.script(writes("a.txt"))
    terminal = chat()
    terminal.enter("Go", ASKS)
    terminal.type("\x03")
    terminal.rests_at("(stopped)\n›")
    assert (len(model.requests), list(workspace.iterdir())) == (1, [])
    assert "Good answer." in terminal.enter("Next")


def test_an_approval_says_why_and_offers_trust(chat, model, workspace, write, spawn):
    write(workspace / "AGENTS.md", "Be terse.")
    model.script(Reply(calls=[("search_personal_data", {"query": "swim"})]))
    terminal = chat()
    shown = terminal.enter("How often did I swim?", ASKS)
    assert ("t: yes, and trust" in shown, "trusted" in shown) == (True, True)
    assert "Sent with: AGENTS.md" in terminal.enter("t")
    assert spawn().call("getWorkspace")["folders"][0]["trusted"]
    assert "AGENTS.md" in terminal.enter("/receipt")


def test_modes_and_the_undo_that_a_retry_offers(chat, model, workspace):
    model.script(writes("a.txt"), Reply("Refused."), writes("b.txt"), Reply("Done."), writes("c.txt"))
    terminal = chat("--mode", "plan")
    assert "Plan mode is on" in terminal.enter("Plan it", "plan ›")
    assert "Say one of: ask, plan, auto." in terminal.enter("/mode fast")
    terminal.enter("/mode auto", "auto ›")
    assert "added b.txt" in terminal.enter("Do it")
    assert "added b.txt" in terminal.enter("/retry", "(y/n) >")
    assert "Removed b.txt" in terminal.enter("y")
    assert [path.name for path in workspace.iterdir()] == ["c.txt"]
    assert "Done." not in json.dumps(model.last.messages)


def test_a_changed_file_is_named_by_the_end_of_its_path(chat, model, workspace, write):
    write(workspace / "notes.md", "mine")
    names = ("a/calc.py", "a/x.txt", "b/x.txt", "a/notes.md")
    model.script(Reply(calls=[call for name in names for call in writes(name, f"in {name}").calls]), Reply("Done."))
    terminal = chat("--mode", "auto")
    terminal.enter("Go", "auto ›")
    assert "+in a/calc.py" in terminal.enter("/diff calc.py", "auto ›")
    assert "Say one of: a/x.txt, b/x.txt." in terminal.enter("/undo x.txt", "auto ›")
    assert "notes.md is none of the changed files" in terminal.enter("\x15/undo notes.md", "auto ›")
    assert "Removed a/calc.py" in terminal.enter("\x15/undo calc.py", "auto ›")
    assert [(workspace / name).exists() for name in names] == [False, True, True, True]
    assert "renamed" in terminal.enter("/rename Sums", "auto ›")
    assert "saved as out.md" in terminal.enter("/export out.md", "auto ›")
