"""The prompt: what it recalls and completes, and that nothing typed is dropped."""

import json
import shlex
import threading
from pathlib import Path

import pytest

from pillion.cli.chat.mentions import mentioned_files, unmatched_mentions
from tests.support.folders import holders_of
from tests.support.model import Reply
from tests.support.shell import PYTHON
from tests.support.sidecar import eventually
from tests.support.terminal import READY, ChatTerminal, Terminal

UP = "\x1b[A"


def held_until(event, reply):
    """The reply, which starts only once the event is set."""

    def chunks():
        event.wait(60)
        yield from reply.chunks("", 0)

    return Reply(raw=chunks())


def said(model):
    return [message["content"] for message in model.last.messages if message["role"] == "user"]


def stored_anywhere(home, text):
    return bool(holders_of(text, home))


def test_up_recalls_an_earlier_run_until_its_conversation_is_erased(chat, cli, home):
    cli("chat", "an older question")
    cli("chat", "the quokka question")
    terminal = chat("-c")
    terminal.shows("› the quokka question\n\nGood answer.")
    terminal.until(lambda screen: terminal.type(UP) or screen.endswith("› an older question"))
    terminal.type("\x05\x15")
    terminal.rests_at("›")
    assert "erased" in terminal.enter("/delete")
    terminal.type(UP)
    terminal.rests_at("› an older question")
    terminal.type("\x15\x04")
    assert terminal.process.wait(30) == 0
    assert not stored_anywhere(home, "quokka")


def test_commands_and_a_mistyped_one(chat, model, workspace):
    terminal = chat()
    assert "did you mean /history?" in terminal.enter("/histroy")
    assert "no message yet" in terminal.enter("/undo")
    assert "no provider gone" in terminal.enter("/model gone/large")
    assert model.requests == []
    terminal.enter("/etc/hosts is what?")
    terminal.enter(" /tmp is full")
    assert said(model) == ["/etc/hosts is what?", "/tmp is full"]
    terminal.enter("/rename Disk trouble")
    assert "Disk trouble" in terminal.enter("/history full")
    terminal.enter("/export out.md")
    assert "/tmp is full" in (workspace / "out.md").read_text()
    assert "does not exist yet" in terminal.enter("/export out.md")
    terminal.enter("/new")
    assert "› /tmp is full" in terminal.enter("/resume 1")
    model.script(Reply("They asked about disks."))
    assert "summary" in terminal.enter("/compact")
    terminal.enter("And now?")
    assert "They asked about disks." in json.dumps(model.last.messages)
    assert "/receipt" in terminal.enter("/help")


def test_the_editor_and_a_file_by_its_fuzzy_name(chat, model, workspace, write, tmp_path):
    write(workspace / "docs/第3季度 report.md", "Sales rose.")
    write(tmp_path / "outside.txt", "Not for the model.")
    editor = write(tmp_path / "editor.py", "import sys; open(sys.argv[1], 'a').write('and\\nmore')")
    terminal = chat(env={"VISUAL": f"{PYTHON} {shlex.quote(str(editor))}"})
    terminal.type("@../outside.txt 看看@rprt")
    terminal.shows("docs/第3季度 report.md")
    terminal.type("\t")
    terminal.shows('看看@"docs/第3季度 report.md"')
    terminal.type("\x18\x05")
    terminal.shows("more")
    terminal.type("\r")
    terminal.shows("Good answer.")
    assert said(model)[0].endswith('report.md" and\nmore')
    assert ("Sales rose." in said(model)[0], "Not for the model." in said(model)[0]) == (True, False)


def test_a_mention_that_attaches_nothing_is_named(chat, model, workspace, write):
    write(workspace / "src/calc.py", "def add(): ...")
    terminal = chat()
    shown = terminal.enter("Explain @calc and @zzz to bob@example.com")
    assert "@calc is no path in this folder, so it was not attached. Tab after it offers src/calc.py." in shown
    assert ("@zzz is no path" in shown, "@example.com is no path" in shown) == (True, False)
    assert said(model) == ["Explain @calc and @zzz to bob@example.com"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@calc", ["calc"]),
        ("@calc explain it\nand @calc, briefly", ["calc"]),
        ('看看@calk.py里的函数，和 @"my notes.md"', ["calk.py", "my notes.md"]),
        ("See @main.py, and (@../outside.txt).", ["../outside.txt"]),
        ("Write to bob@example.com or 张三@example.cn", []),
        ("@dataclass\nclass A:\n    @property\n    def a(self): return b @c", []),
        ("Why?\n@pytest.fixture\n+@cache\n * @param a\n@Override public void a()", []),
        ('What is `@cache`, @app.route("/"), f(a)@b, "$@" or ${a[@]}?', []),
        ("```\nnpm i @types/node\n```\nin @calc", ["calc"]),
    ],
)
def test_a_mention_in_code_or_an_address_is_not_missed(text, names, tmp_path, write):
    write(tmp_path / "main.py", "")
    assert unmatched_mentions(text, tmp_path) == names


def test_a_mention_needs_no_space_before_chinese(tmp_path, write):
    write(tmp_path / "src/main.py", "")
    files = mentioned_files("@src/main.py里有什么，@src/没有.md", tmp_path)
    assert [file.uri for file in files] == [(tmp_path / "src/main.py").as_uri()]


def test_typing_during_a_turn_steers_it_queues_or_stays_in_the_prompt(chat, model):
    typed = threading.Event()
    model.script(held_until(typed, Reply(calls=[("write_file", {"path": "a.txt", "text": "a"})])))
    terminal = chat()
    terminal.type("Begin\r")
    eventually(lambda: model.requests)
    terminal.type("Use tabs\r/new\rAnother matter\rhalf a thou")
    terminal.shows("↳ Use tabs\n↳ /new\n↳ Another matter\n(working)\n› half a thou")
    typed.set()
    terminal.rests_at("Allow? >")
    terminal.enter("y", "› half a thou")
    terminal.until(lambda screen: screen.count("Good answer.") == 2)
    assert (model.requests[1].messages[-1]["content"], said(model)) == ("Use tabs", ["Another matter"])


def test_a_stopped_turn_gives_back_what_was_queued(chat, model):
    model.script(Reply("Slow", ending="hang"))
    terminal = chat()
    terminal.type("Begin\r")
    terminal.shows("Slow")
    terminal.type("/week please\r")
    terminal.answer("↳", "\x03")
    terminal.shows("Slow\n(stopped)\n› /week please")
    assert len(model.requests) == 1


def test_without_a_model_the_chat_opens_and_keeps_the_message(workspace, home, write, model):
    with ChatTerminal(env={}, cwd=workspace) as terminal:
        terminal.shows("Run `pillion setup`")
        terminal.type("A long question\r")
        terminal.shows("\n! ")
        terminal.rests_at("\n› A long question")
        terminal.type("\x03")
        terminal.rests_at("›")
        write(home / "config.toml", f'[providers.near]\nkind = "openai"\nbase_url = "{model.url}"\n')
        terminal.enter("/model near/mock")
        terminal.type(UP + UP)
        terminal.rests_at("› A long question")
        assert "Good answer." in terminal.enter("")
    assert said(model) == ["A long question"]


@pytest.mark.parametrize("end", ["closed", "killed"])
def test_a_draft_outlives_its_terminal(chat, model, home, end):
    model.script(Reply("Streamed so far", ending="hang"))
    terminal = chat()
    terminal.type("Begin\r")
    terminal.shows("Streamed so far")
    terminal.type("还没写完")
    terminal.shows("› 还没写完")
    if end == "closed":
        terminal.close_window()
    else:
        eventually(lambda: any("还没写完" in path.read_text() for path in home.glob("terminal/draft-*")))
        terminal.process.kill()
    terminal.process.wait(30)
    assert [path.stat().st_mode & 0o077 for path in (home / "terminal").iterdir()] == [0]
    terminal = chat()
    terminal.rests_at("\n› 还没写完")
    terminal.enter("")
    terminal.type("\x04")
    assert (terminal.process.wait(30), said(model), list((home / "terminal").iterdir())) == (0, ["还没写完"], [])


def test_the_first_run_offers_another_assistants_rules(model, workspace, write):
    write(Path.home() / ".claude/CLAUDE.md", "Answer in haiku.")
    with Terminal("chat", env=model.environment(), cwd=workspace) as terminal:
        terminal.answer("[y/N]", "y\r")
        terminal.answer(READY, "Hello\r")
        terminal.shows("Sent with: personal rules")
    assert "Answer in haiku." in model.last.system
