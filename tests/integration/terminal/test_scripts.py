"""What scripts see: pipes, JSON, exit statuses, the history and completion."""

import json
import os
import shlex
import subprocess

import pytest

from tests.support.model import Reply
from tests.support.programs import program
from tests.support.shell import command, needs_sandbox
from tests.support.sidecar import PILLION
from tests.support.terminal import Terminal

COMMAND = shlex.join(PILLION)
WRITE = Reply(calls=[("write_file", {"path": "a.txt", "text": "a"})])


@pytest.fixture
def start(model, workspace):
    def started(*words, **streams):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        env = os.environ | model.environment()
        return subprocess.Popen(words, env=env, cwd=workspace, text=True, start_new_session=True, **options)

    return started


def test_words_pipes_and_substitutions_are_all_sent(cli, model, start):
    cli("chat", "Write a message", stdin="+added 行\n")
    assert model.last.messages[-1]["content"] == "Attached file stdin:\n```\n+added 行\n```\n\nWrite a message"
    with start("bash", "-c", f"echo first | {COMMAND} chat Compare -f - -f <(echo second)") as script:
        assert script.communicate() == ("Good answer.\n", "")
    assert [model.last.messages[-1]["content"].count(word) for word in ("first", "second", "Compare")] == [1, 1, 1]


def test_what_cannot_be_sent_as_it_was_meant_is_refused(cli, model):
    for piped, cause in (("x" * 200_001, "over 200,000"), ("\0\1", "binary")):
        result = cli("chat", "Sum up", stdin=piped)
        assert (result.returncode, cause in result.stderr) == (1, True)
    assert "only in the interactive chat" in cli("chat", "-c", "/undo").stderr
    missing = cli("chat", "Sum up", "-f", "typo.txt")
    assert (missing.returncode, "typo.txt: there is no such file" in missing.stderr) == (1, True)
    assert model.requests == []


def test_a_pipe_may_quote_a_line_in_another_encoding(model, start, workspace):
    (workspace / "mixed").write_bytes("+新的一行\n".encode() * 20 + "-café\n".encode("latin-1"))
    (workspace / "foreign").write_bytes("新的一行\n".encode("gbk") * 20)
    with start("bash", "-c", f"cat mixed | {COMMAND} chat Why; cat foreign | {COMMAND} chat Why") as script:
        reply, warnings = script.communicate()
    assert (reply, script.returncode, len(model.requests)) == ("Good answer.\n", 1, 1)
    assert "stdin has bytes that are not UTF-8" in warnings
    assert "+新的一行\n-caf\ufffd\n" in model.last.messages[-1]["content"]


def test_a_slow_command_is_waited_for_and_a_pipe_left_open_is_not(model, start, workspace):
    slow = f"(until [ -e go ]; do sleep 0.05; done; echo late) | {COMMAND} chat Why"
    with start("bash", "-c", slow) as waiting, start(*PILLION, "chat", "hi") as left_open:
        try:
            assert (left_open.wait(60), left_open.stdout.read()) == (0, "Good answer.\n")
            assert "Waiting for standard input" in waiting.stderr.readline()
        finally:
            (workspace / "go").touch()
        assert waiting.wait(60) == 0
    assert "late" in model.last.messages[-1]["content"]


def test_an_approval_asks_on_the_terminal_when_every_stream_is_redirected(model, workspace):
    model.script(WRITE, Reply("Done."), WRITE)
    script = f"echo diff | {COMMAND} chat Go >../out 2>../log; {COMMAND} chat --no-ask Again"
    with Terminal("-c", script, program=["bash"], env=model.environment(), cwd=workspace) as terminal:
        terminal.shows("added a.txt")
        terminal.answer("Allow? >", "y\r")
        terminal.expect("needs approval")
        assert terminal.process.wait(60) == 3
    assert ((workspace / "a.txt").read_text(), (workspace.parent / "out").read_text()) == ("a", "Done.\n")


def test_json_gives_each_event_and_then_the_result_or_the_error(cli, model):
    model.script(Reply("Before\u2028\x9b", calls=WRITE.calls), Reply("After"), Reply("Half", ending="drop"))
    done = cli("chat", "--json", "--mode", "auto", "Go")
    *events, result = map(json.loads, done.stdout.splitlines())
    kinds = [event["type"] for event in events if event["type"] != "usage"]
    assert kinds == ["turnStarted", "text", "toolCall", "toolResult", "text", "turnEnded"]
    assert (done.returncode, result["type"], result["text"]) == (0, "result", "Before\u2028\x9b\n\nAfter")
    for words, kind in ((["Go"], "streamInterrupted"), (["Go", "--image", "none.png"], "unreadable")):
        failed = cli("chat", "--json", *words)
        error = json.loads(failed.stdout.splitlines()[-1])
        assert (failed.returncode, error["type"], error["kind"]) == (1, "error", kind)


def test_an_incomplete_turn_exits_with_3(cli, model, home, write, workspace):
    model.script(Reply("Cut", stop_reason="length"), Reply("Trying.", calls=WRITE.calls), Reply("I could not."), WRITE)
    assert cli("chat", "Go").returncode == 3
    denied = cli("chat", "Go")
    assert (denied.returncode, denied.stdout) == (3, "Trying.\n\nI could not.\n")
    assert ("no terminal to ask in" in denied.stderr, list(workspace.iterdir())) == (True, [])
    write(home / "config.toml", "[tools]\nmax_rounds = 1")
    assert cli("chat", "Go", "--mode", "auto").returncode == 3


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_an_answer_without_the_named_file_exits_with_3(cli, workspace, options):
    (workspace / "report.bin").write_bytes(b"\0\1")
    done = cli("chat", "Sum up", "-f", "report.bin", *options)
    assert (done.returncode, "It was left out" in done.stdout + done.stderr) == (3, True)


@needs_sandbox
def test_allow_covers_what_it_names_for_one_run(cli, model, workspace):
    model.script(Reply(calls=[command("touch b"), command("touch c; touch d"), *WRITE.calls]), Reply("Done."))
    assert cli("chat", "Go", "--allow", "run_command(touch *)", "--allow", "write_*").returncode == 3
    model.script(Reply(calls=[command("touch e")]))
    assert cli("chat", "-c", "Again").returncode == 3
    assert sorted(path.name for path in workspace.iterdir()) == ["a.txt", "b"]
    assert "brackets are for a command" in cli("chat", "Go", "--allow", "run_command(touch *").stderr


def test_the_history_is_listed_searched_shown_and_exported(cli, sidecar, model, workspace):
    model.script(Reply("Renew the lease on Friday.\x1b[2J"))
    key = sidecar.call("sendMessage", text="What about the flat?")["conversationId"]
    sidecar.call("sendMessage", text="Something else")
    listed = json.loads(cli("history", "--json", "--here").stdout)["conversations"]
    assert [each["title"] for each in listed] == ["Something else", "What about the flat?"]
    _, found = cli("history", "lease").stdout.splitlines()
    assert (found.split()[0], workspace.name in found, "Renew the lease" in found) == (key, True, True)
    assert cli("history", "--show", key).stdout == "› What about the flat?\n\nRenew the lease on Friday.\ufffd[2J\n"
    assert cli("history", "--export", key).stdout.startswith("# What about the flat?\n")
    assert cli("history", "--show", "none").returncode == 1


@pytest.mark.parametrize(
    ("shell", "options", "setup"),
    [
        ("bash", ["--norc"], "source ../scripts/_pillion"),
        ("zsh", ["-f"], "fpath=(../scripts $fpath); autoload compinit; compinit -u -D"),
        ("fish", ["--no-config", "--private"], "source ../scripts/_pillion"),
    ],
)
def test_completion_in_the_real_shell(cli, workspace, write, tmp_path, shell, options, setup):
    write(tmp_path / "scripts/_pillion", cli("completion", shell).stdout)
    write(workspace / "notes.txt", "")
    write(tmp_path / "bin/pillion", '#!/bin/sh\necho "ran: $*"').chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    with Terminal(*options, program=[program(shell)], env=env, cwd=workspace) as terminal:
        terminal.type(f"{setup}; pillion ready\r")
        terminal.shows("ran: ready")
        for keys, whole in (
            ("histo\t--exp\t", "history --export"),
            ("chat --mode pl\t-f no\t", "chat --mode plan -f notes.txt"),
            ("rules unl\t", "rules unlink"),
        ):
            terminal.type(f"pillion {keys}\r")
            terminal.shows(f"ran: {whole}")


def test_a_file_above_the_folder_is_attached(cli, model, workspace, write):
    model.script("Read.")
    write(workspace.parent / "above.txt", "From above.")
    done = cli("chat", "Sum up", "-f", "../above.txt")
    assert (done.returncode, "From above." in model.last.text) == (0, True)
