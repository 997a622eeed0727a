"""SmolLM2-360M, embedded and behind llama.cpp's server. It is good for plumbing, not for facts."""

import contextlib
import json
import re

import httpx
import psutil
import pytest

from pillion import commands
from pillion.app.application import App
from pillion.app.session import Session
from pillion.core.client import Client
from tests.support import llama
from tests.support.programs import TOOLS_PATH, program
from tests.support.sidecar import eventually

FRENCH = {"le", "la", "les", "un", "une", "est", "de", "des", "et", "je", "vous", "qui"}
ENGLISH = {"the", "a", "is", "of", "and", "to", "that", "in", "are", "you"}
pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("model")]


def language(text):
    words = re.findall(r"[^\W\d]+", text.lower())
    french, english = (sum(word in common for word in words) for common in (FRENCH, ENGLISH))
    return "French" if french > english else "English" if english else "unknown"


@pytest.fixture
def embedded(gguf):
    return {"PILLION_MODEL": str(gguf)}


@pytest.fixture
def llama_server(gguf):
    with llama.llama_server(gguf, "--ctx-size", "1024") as url:
        yield url


def test_the_rule_turns_the_answer_french_and_the_switch_turns_it_back(cli, embedded):
    cli("rules", "set", "Always answer in French")
    with_rule = cli("chat", "What is a database?", env=embedded)
    cli("rules", "off")
    without = cli("chat", "What is a database?", env=embedded)
    assert (language(with_rule.stdout), language(without.stdout)) == ("French", "English")
    assert "weak stand-in" in with_rule.stderr


def test_the_model_is_guarded_while_loaded_and_unloaded_when_idle(cold, spawn, home, write, gguf):
    write(home / "config.toml", f"[providers.local]\nmodel = '{gguf}'\nidle_seconds = 3\nmax_output_tokens = 4\n")
    sidecar = spawn({})
    process = psutil.Process(sidecar.process.pid)

    def listening():
        return [connection.laddr for connection in process.net_connections() if connection.status == "LISTEN"]

    assert sidecar.call("sendMessage", text="Tell me a story.")["stopReason"] == "length"
    [(host, port)] = listening()
    stranger = httpx.post(f"http://{host}:{port}/v1/chat/completions", json={}, headers={"Origin": "http://a.test"})
    assert (host, stranger.status_code) == ("127.0.0.1", 401)
    assert stranger.headers.get("access-control-allow-origin") != "http://a.test"
    eventually(lambda: not listening() and process.memory_info().rss < 200 * 2**20)
    assert sidecar.call("sendMessage", text="Hello")["text"]


def test_the_model_calls_real_mcp_tools_and_uses_a_result(spawn, embedded, home, write):
    servers = {
        "time": {"command": program("mcp-server-time")},
        "everything": {"command": program("mcp-server-everything"), "env": {"PATH": TOOLS_PATH}},
    }
    write(home / "mcp.json", json.dumps({"mcpServers": servers}))
    sidecar = spawn(embedded)
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "allow"}
    eventually(lambda: {server["status"] for server in sidecar.call("listMcpServers")["servers"]} == {"ready"}, 60)

    sidecar.finish(sidecar.start("sendMessage", text="What time is it in Tokyo?"), 300)
    assert sidecar.events("toolCall")[0]["name"] == "mcp__time__get_current_time"
    assert json.loads(sidecar.events("toolResult")[0]["text"])["timezone"] == "Asia/Tokyo"

    answer = sidecar.finish(sidecar.start("sendMessage", text="Get the sum of 73918 and 48657."), 300)["text"]
    assert sidecar.events("toolCall")[-1]["name"] == "mcp__everything__get-sum"
    assert "122575" in answer.replace(",", "")


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_llama_server_answers_and_its_overflow_is_summarised(spawn, llama_server, home, write, kind):
    provider = f"[providers.llama]\nkind = '{kind}'\nbase_url = '{llama_server}'\nmax_output_tokens = 200\n"
    # One sentence is enough, and this model would go on to the limit.
    provider += f"extra_body = {{ {'stop' if kind == 'openai' else 'stop_sequences'} = ['.'] }}\n"
    write(home / "config.toml", f"model = 'llama/any'\n{provider}")
    sidecar = spawn({}, folders=[])
    for number in range(4):
        notes = " ".join(f"Crate {number}{crate} holds pears." for crate in range(30))
        result = sidecar.finish(sidecar.start("sendMessage", text=f"{notes} Say OK.", conversationId="c"), 300)
        assert result["text"]
        assert result["usage"]["inputTokens"] > 200
    assert "compacted" in [event["kind"] for event in sidecar.events("warning")]


def test_a_later_process_finds_the_start_computed_and_an_edit_of_the_rules_erases_it(spawn, home, write, gguf):
    write(home / "config.toml", f"[providers.local]\nmodel = '{gguf}'\nmax_output_tokens = 2\n")
    write(home / "personal-rules.md", "Answer in one word, and never with a list.\n" * 5)
    with spawn({}) as typing:
        typing.finish(typing.start("warmUp"), 300)
    [saved] = (home / "models" / "starts").iterdir()
    made = saved.stat()
    assert made.st_mode & 0o077 == 0

    sidecar = spawn({})
    usage = sidecar.finish(sidecar.start("sendMessage", text="Hi"), 300)["usage"]
    assert (usage["cachedTokens"] > 150, saved.stat().st_mtime_ns) == (True, made.st_mtime_ns)
    sidecar.call("saveRules", content="Other rules")
    assert not saved.exists()


async def test_the_window_grows_with_the_conversation_and_keeps_what_was_computed(home, write, gguf, monkeypatch):
    # At the real sizes the model would read for a minute.
    monkeypatch.setattr("pillion.providers.local.embedded._FIRST_WINDOW", 256)
    monkeypatch.setattr("pillion.providers.local.embedded._REPLY_TOKENS", 16)
    write(home / "config.toml", f"[providers.local]\nmodel = '{gguf}'\nmax_output_tokens = 2\n")
    async with contextlib.AsyncExitStack() as running:
        running.push_async_callback((app := App(home)).close)
        session = Session(app, Client(), [], None)
        first, second = [
            (await commands.run(session, "sendMessage", {"text": text, "conversationId": "c"}))["usage"]
            for text in ("Hi", "7 " * 80)
        ]
    assert first["inputTokens"] <= second["cachedTokens"] < 256 < second["inputTokens"]
