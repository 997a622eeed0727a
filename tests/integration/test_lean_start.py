"""Start-up time and memory rest on what a plain turn leaves unimported."""

import pytest

from tests.support.acp import AcpAgent

HEAVY = {
    "sqlalchemy",
    "mcp",
    "jsonschema",
    "yaml",
    "wcmatch",
    "rjieba",
    "psutil",
    "starlette",
    "keyring",
    "numpy",
    "genai_prices",
    "re2",
    "tree_sitter",
    "rapidfuzz",
}


@pytest.mark.parametrize("host", ["serve", "acp"])
def test_a_plain_turn_imports_no_heavy_library(host, spawn, model, workspace, capfd):
    environment = {**model.environment(), "PYTHONPROFILEIMPORTTIME": "1"}
    if host == "serve":
        with spawn(environment) as sidecar:
            sidecar.call("sendMessage", text="hi")
    else:
        with AcpAgent(environment) as agent:
            agent.initialize()
            agent.new_session(workspace)
            agent.prompt("hi")
    imported = {line.rpartition("|")[2].strip() for line in capfd.readouterr().err.splitlines()}
    assert "httpx" in imported
    assert imported & HEAVY == set()
