"""A conversation with a tool call on the real Ollama, and on each API of llama.cpp's server."""

import contextlib
import os
import subprocess

import httpx
import pytest

from tests.support.chatting import warnings
from tests.support.environment import TOOLS
from tests.support.llama import llama_server
from tests.support.programs import free_port, unavailable
from tests.support.sidecar import eventually

pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("model")]

TURN = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
# The model is too small to call a tool without an example.
TOOLS_START = "<|im_start|>system\nYou can call these functions:\n<tools>\n"
EXAMPLE = """</tools>
When one of them fits the request, answer with nothing but a <tool_call> block.<|im_end|>
<|im_start|>user
How warm is it in Lima?<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "get_temperature", "arguments": {"city": "Lima"}}
</tool_call><|im_end|>
<|im_start|>user
<tool_response>
{"city": "Lima", "celsius": 19}
</tool_response><|im_end|>
<|im_start|>assistant
It is 19 degrees in Lima.<|im_end|>
"""
GO_TEMPLATE = """{{ if .Tools }}TOOLS_START{{ range .Tools }}{{ .Function }}
{{ end }}EXAMPLE{{ end }}{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
JINJA_TEMPLATE = """{% if tools %}TOOLS_START{% for tool in tools %}{% set f = tool.function -%}
{{ {"name": f.name, "description": f.description, "parameters": f.parameters} | tojson }}
{% endfor %}EXAMPLE{% endif %}{% for m in messages %}{% if m.role == "tool" %}<|im_start|>user
<tool_response>
{{ m.content }}
</tool_response><|im_end|>
{% elif m.role != "system" %}<|im_start|>{{ m.role }}
{{ m.content or "" }}{% for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endif %}{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
QUESTION = "How many people live in Oslo? Answer with a <tool_call>."
POPULATION = {
    "name": "get_population",
    "description": "Get the number of people who live in a city.",
    "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    "approval": "never",
}


def with_example(template):
    return template.replace("TOOLS_START", TOOLS_START).replace("EXAMPLE", EXAMPLE)


@pytest.fixture
def ollama(gguf, tmp_path):
    """Yields a function that makes a model with a template, whose own window is 256 tokens, and gives the URL."""
    host = f"127.0.0.1:{free_port()}"
    env = {**os.environ, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1", "OLLAMA_MODELS": str(tmp_path / "models")}
    command = TOOLS / "ollama/bin/ollama"
    command.exists() or unavailable("ollama is missing: run scripts/install-test-tools")

    def create(template):
        parameters = "PARAMETER num_ctx 256\nPARAMETER num_thread 1\nPARAMETER temperature 0\n"
        (tmp_path / "Modelfile").write_text(f'FROM {gguf}\nTEMPLATE """{template}"""\n{parameters}')
        subprocess.run(
            [command, "create", "small", "-f", tmp_path / "Modelfile"], env=env, check=True, capture_output=True
        )
        return f"http://{host}/v1"

    def version():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://{host}/api/version").text

    with (
        open(tmp_path / "log", "wb") as log,
        subprocess.Popen([command, "serve"], env=env, stderr=log, stdout=log) as server,
    ):
        try:
            eventually(version, 120)
            yield create
        finally:
            # It then ends the process that runs its model.
            server.terminate()
    for blob in (tmp_path / "models/blobs").iterdir():
        blob.unlink()


@pytest.fixture
def configure(home, write):
    def write_settings(name, kind, url, more=""):
        table = f"[providers.{name}]\nkind = '{kind}'\nbase_url = '{url}'\nmodel = 'small'\nmax_output_tokens = 40\n"
        write(home / "config.toml", f"model = '{name}'\n{table}{more}")

    return write_settings


@pytest.fixture
def start(spawn):
    def with_the_tool():
        sidecar = spawn({}, folders=[])
        sidecar.call("registerTools", tools=[POPULATION])
        sidecar.handlers["runClientTool"] = lambda params: {"text": '{"city": "Oslo", "population": 731}'}
        return sidecar

    return with_the_tool


def ask(sidecar, text, conversation="c"):
    turn = sidecar.start("sendMessage", text=text, conversationId=conversation, tools=["*get_population"])
    return sidecar.finish(turn, 300)


def assert_used_the_tool(sidecar, result):
    assert [call["arguments"] for call in sidecar.events("toolCall")][:1] == [{"city": "Oslo"}], result["text"]
    assert "731" in result["text"]
    assert set(warnings(sidecar)) <= {"waiting"}


def test_ollama_calls_a_tool_for_a_provider_of_the_openai_kind(ollama, configure, start):
    configure("ollama", "openai", ollama(with_example(GO_TEMPLATE)))
    result = ask(sidecar := start(), QUESTION)
    assert_used_the_tool(sidecar, result)
    assert result["usage"]["contextTokens"] == 8192


def test_ollama_chats_without_tools_and_cuts_no_prompt(ollama, configure, start, tmp_path):
    configure("mine", "openai", ollama(TURN))
    sidecar = start()
    # Each of these characters is a token, so it is longer than it looks.
    result = ask(sidecar, f"{'q;z!' * 120}\nSay OK.")
    assert (bool(result["text"]), result["usage"]["inputTokens"] > 512) == (True, True), result["usage"]
    assert set(warnings(sidecar)) - {"waiting"} == {"noTools"}
    assert "truncating" not in (tmp_path / "log").read_text()


def test_llama_server_calls_a_tool_through_each_api(gguf, configure, start, write, tmp_path):
    template = write(tmp_path / "template.jinja", with_example(JINJA_TEMPLATE))
    with llama_server(gguf, "--ctx-size", "2048", "--chat-template-file", template) as url:
        for kind in ("openai", "responses", "anthropic"):
            configure("llama", kind, url)
            result = ask(sidecar := start(), QUESTION, kind)
            assert_used_the_tool(sidecar, result)
            assert (result["usage"]["contextTokens"], result["usage"]["cachedTokens"] > 100) == (2048, True), kind
