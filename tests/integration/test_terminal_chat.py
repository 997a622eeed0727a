import pytest

from pillion_client import Sidecar, SidecarError
from pillion_protocol.chat import SendMessageParams
from pillion_protocol.rules import SaveRulesParams
from tests.support import file_keyring
from tests.support.model import Reply
from tests.support.terminal import Terminal


def test_one_turn_puts_the_reply_alone_on_stdout(cli, model, home, write):
    write(home / "personal-rules.md", b"\xff")
    result = cli("chat", "你好", "there", env={**model.environment(), "PYTHONIOENCODING": "gbk", "LANG": "C"})
    assert (result.returncode, result.stdout, "personal-rules.md" in result.stderr) == (0, "Good answer.\n", True)
    cli("chat", "--continue", stdin="piped")
    assert [message["content"] for message in model.last.messages] == ["你好 there", "Good answer.", "piped"]


def test_a_manual_rule_is_named_by_its_path_or_its_file_name(cli, model, workspace, write):
    write(workspace / ".cursor/rules/one.mdc", "FIRST")
    write(workspace / ".cursor/rules/two.mdc", "SECOND")
    assert cli("chat", "hi", "--rule", "one", "--rule", "./.cursor/rules/two.mdc").stderr == ""
    assert ("FIRST" in model.last.system, "SECOND" in model.last.system) == (True, True)


def test_a_failed_turn_exits_with_its_cause(cli, model):
    model.script(Reply("Half", ending="drop"))
    result = cli("chat", "hi")
    assert (result.returncode, result.stdout, "before the reply was complete" in result.stderr) == (1, "Half\n", True)


def test_a_workspace_cannot_supply_the_sidecars_code(cli, workspace, write):
    write(workspace / "pillion" / "__init__.py", "raise SystemExit('the workspace ran')")
    assert cli("chat", "hi").stdout == "Good answer.\n"


def test_a_terminal_gets_rendered_markdown_and_a_pipe_the_text(cli, model, workspace):
    deltas = [
        "Use **a Li",
        "st<String>**:\n\n- 第一",
        "项\n- [docs](http://a.example)\n\n```\nx = **y**\n",
        "```\nEnd.",
    ]
    model.default = Reply(deltas, gap=0.02)
    with Terminal("chat", "hi", env=model.environment(), cwd=workspace) as terminal:
        for shown in ("\x1b[1ma List<String>\x1b[0m", "•", "第一项", "http://a.example", "x = **y**", "End."):
            terminal.expect(shown)
        assert terminal.process.wait(20) == 0
    assert cli("chat", "hi").stdout == "".join(deltas) + "\n"


def test_the_interactive_setup(model, workspace, home):
    with Terminal("setup", env=file_keyring.ENVIRONMENT, cwd=workspace) as terminal:
        terminal.answer("Provider: ", "other\r")
        terminal.answer("API: ", "1\r")
        terminal.answer("Base URL", f"{model.url}\r")
        terminal.answer("Key", "sk-typed\r")
        terminal.answer("Model (", "2\r")
        assert terminal.process.wait(20) == 0
    assert 'model = "other/mock-large"' in (home / "config.toml").read_text()
    assert file_keyring.keys() == ["sk-typed"]


async def test_the_typed_client(model):
    events = []
    async with Sidecar.start(environment=model.environment()) as sidecar:
        sidecar.on_chat_event(events.append)
        with pytest.raises(SidecarError) as refusal:
            await sidecar.save_rules(SaveRulesParams(content="x" * 4001))
        result = await sidecar.send_message(SendMessageParams(text="hi"))
    assert refusal.value.kind == "rulesTooLong"
    assert result.text == "".join(event.text for event in events if event.type == "text") == "Good answer."
