"""Which model gets a conversation, and what it cost."""

import json
import subprocess

import pytest

from tests.support.model import MockModel, Reply
from tests.support.sidecar import PILLION
from tests.support.terminal import ChatTerminal

PRICES = "prices = { mock = { input = 10, output = 100, cache_read = 1 } }"


def provider(name, server):
    return f'[providers.{name}]\nkind = "openai"\nbase_url = "{server.url}"\ncontext_tokens = 50000\n{PRICES}\n'


@pytest.fixture
def far(model, home, write):
    """The default provider, beside `near`, which is the usual mock model."""
    with MockModel() as server:
        write(home / "config.toml", f'model = "far/mock"\n{provider("far", server)}{provider("near", model)}')
        yield server


def test_continue_keeps_to_this_folder_and_to_its_model(cli, model, far, tmp_path, home, write):
    assert "no conversation yet" in cli("chat", "-c", "hi", env={}).stderr
    cli("chat", "-m", "near/mock", "private", env={})
    subprocess.run([*PILLION, "chat", "elsewhere"], cwd=tmp_path / "user", input=b"", check=True, capture_output=True)
    cli("chat", "-c", "more", env={})
    assert [message["content"] for message in model.last.messages] == ["private", "Good answer.", "more"]
    write(home / "config.toml", f'model = "far/mock"\n{provider("far", far)}')
    refused = cli("chat", "-c", "again", env={})
    assert (refused.returncode, "no provider near" in refused.stderr, len(far.requests)) == (1, True, 1)
    cli("chat", "-c", "-m", "far/mock", "again", env={})
    assert far.last.messages[0]["content"] == "private"


def test_a_conversation_that_was_never_answered_does_not_go_to_the_default(cli, model, far):
    model.script(Reply.json(400, {"error": {"message": "No."}}))
    assert cli("chat", "-m", "near/mock", "private", env={}).returncode == 1
    cli("chat", "-c", "more", env={})
    assert far.requests == []


def test_resume_keeps_the_model_and_shows_what_it_costs(cli, model, far, workspace):
    model.default = Reply("Fine.", input_tokens=10_000, cached_tokens=8000, output_tokens=500)
    cli("chat", "-m", "near/mock", "--effort", "low", "private", env={})
    assert model.last.body["reasoning_effort"] == "low"
    with ChatTerminal(env={}, cwd=workspace) as terminal:
        terminal.enter("/history")
        assert "Going on with near/mock." in terminal.enter("/resume 1")
        terminal.enter("/effort high")
        shown = terminal.enter("more").replace("\n", "")
        assert (model.last.body["reasoning_effort"], far.requests) == ("high", [])
        assert "Turn: 10,000 in, 500 out, 80% cached, $0.0780" in shown
        assert "Conversation: 20,000 in, 1,000 out, 80% cached, $0.1560" in shown
        assert "21% of 50,000" in shown
        terminal.enter("/new")
        terminal.enter("public")
        assert len(far.requests) == 1
    rows = [line.split() for line in cli("usage", "--by", "model", env={}).stdout.splitlines()]
    assert ["near/mock", "2", "20,000", "80%", "1,000", "$0.1560"] in rows
    assert json.loads(cli("usage", "--json", "--days", "2", env={}).stdout)["total"]["requests"] == 3
