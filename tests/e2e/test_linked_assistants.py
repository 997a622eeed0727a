"""The real Codex, Qwen Code and opencode send the linked rules to a mock model."""

import os
import subprocess

import pytest

from tests.support.assistants import codex, opencode, qwen
from tests.support.programs import TOOLS_PATH, require_isolation

# What each one read before the link. opencode takes Claude Code's file for as long as it has none of its own.
OWN_FILES = {codex: ".codex/AGENTS.md", qwen: ".qwen/QWEN.md", opencode: ".claude/CLAUDE.md"}


@pytest.mark.parametrize("assistant", OWN_FILES)
def test_the_assistant_follows_the_rules_as_they_change(assistant, cli, home, model, workspace, write):
    require_isolation()
    command, variables = assistant(home.parent, model, write)
    write(home.parent / OWN_FILES[assistant], "Call me Skipper.\n")
    texts = ("Call me Skipper.", "Always answer in French.", "Always answer in Welsh.")

    def counts():
        model.requests.clear()
        environment = {**os.environ, "PATH": TOOLS_PATH, **variables}
        ran = subprocess.run(
            command, cwd=workspace, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=180
        )
        assert ran.returncode == 0, ran.stderr.decode()
        return [max(request.raw.decode().count(text) for request in model.requests) for text in texts]

    cli("rules", "set", texts[1])
    cli("rules", "link", assistant.__name__)
    assert counts() == [1, 1, 0]
    cli("rules", "set", texts[2])
    assert counts() == [1, 0, 1]
    cli("rules", "off")
    assert counts() == [1, 0, 0]
