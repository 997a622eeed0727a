"""load_rule and remember, called by the model."""

from pathlib import Path

import pytest

from tests.support.model import Reply
from tests.support.rules import headed, preview


def test_a_requested_rule_is_described_then_loaded_for_the_conversation(spawn, workspace, model, write):
    sidecar = spawn()
    assert "load_rule" not in preview(sidecar).tools
    write(workspace / ".cursor/rules/deploy.mdc", headed("description: Use when: deploying", "Never on Friday."))
    model.script(Reply(calls=[("load_rule", {"name": ".cursor/rules/deploy.mdc"})]))
    result = sidecar.call("sendMessage", text="Ship it", conversationId="c")
    before, after = model.requests
    assert ("Use when: deploying" in before.system, "Friday" in before.system) == (True, False)
    assert (after.system, sidecar.asked) == (before.system, [])
    assert "Never on Friday." in after.messages[-1]["content"]
    assert [entry["reason"] for entry in result["receipt"] if entry["kind"] == "project"] == ["requested"]
    restarted = spawn()
    assert preview(restarted, conversationId="c").sent() == [".cursor/rules/deploy.mdc"]
    assert "Friday" not in preview(restarted).system


def test_only_a_requested_rule_that_is_on_can_be_loaded(sidecar, workspace, model, write):
    write(workspace / ".cursor/rules/manual.mdc", "Hidden.")
    write(workspace / ".cursor/rules/off.mdc", headed("description: d", "Hidden."))
    write(workspace / "notes.md", "Hidden.")
    sidecar.call("toggleRules", path="off")
    model.script(Reply(calls=[("load_rule", {"name": name}) for name in ("manual", "off", "notes.md", "../x")]))
    sidecar.call("sendMessage", text="hi")
    assert [event["isError"] for event in sidecar.events("toolResult")] == [True] * 4
    assert b"Hidden." not in model.last.raw


def test_the_rest_of_a_long_list_is_found_by_search(sidecar, workspace, write):
    for n in range(300):
        write(workspace / f".cursor/rules/r{n}.mdc", headed(f"description: Conventions for subject number {n}"))
    write(workspace / ".cursor/rules/z.mdc", headed("description: Migrating the billing database"))
    shown = preview(sidecar)
    assert len(shown.system.partition("# Project rules")[2].partition("# Skills")[0]) < 5500
    assert ("billing" in shown.system, "more are not listed" in shown.system) == (False, True)
    found = sidecar.call("callTool", name="load_rule", arguments={"query": "billing"})
    assert found["text"] == "- .cursor/rules/z.mdc: Migrating the billing database"


def test_a_file_that_a_tool_reads_brings_its_rules_to_the_next_round(sidecar, workspace, model, write):
    write(workspace / ".cursor/rules/py.mdc", headed("globs: *.py", "Use type hints."))
    write(workspace / "pkg/AGENTS.md", "Keep pkg small.")
    write(workspace / "pkg/a.py", "pass")
    model.script(Reply(calls=[("read_file", {"path": "pkg/a.py"})]))
    sidecar.call("sendMessage", text="hi")
    seen = [(b"type hints" in request.raw, b"pkg small" in request.raw) for request in model.requests]
    assert seen == [(False, False), (True, True)]


def test_remember_asks_every_time_with_a_diff(sidecar, home, model, write):
    write(home / "config.toml", '[tools]\nallow = ["*"]')
    sidecar.call("saveRules", content="Be brief.")
    decisions = ["always", "deny"]
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": decisions.pop(0)}
    for line in ("I use\ntabs.", "I use spaces."):
        model.script(Reply(calls=[("remember", {"line": line})]))
        sidecar.call("sendMessage", text="Remember this")
    assert "+- I use tabs.\n" in sidecar.asked[0]["params"]["diff"]
    assert (decisions, sidecar.call("getRules")["content"]) == ([], "Be brief.\n- I use tabs.\n")
    assert "I use tabs." in model.requests[1].system


def test_remember_never_replaces_rules_that_it_cannot_read_or_extend(sidecar, home, model, write):
    for content in ("用中文".encode("gbk"), b"x" * 3999):
        write(home / "personal-rules.md", content)
        model.script(Reply(calls=[("remember", {"line": "More."})]))
        sidecar.call("sendMessage", text="Remember this")
        assert sidecar.events("toolResult")[-1]["isError"]
        assert ((home / "personal-rules.md").read_bytes(), sidecar.asked) == (content, [])
    assert "remember" in preview(sidecar).tools
    sidecar.call("toggleRules", enabled=False)
    assert "remember" not in preview(sidecar).tools


@pytest.mark.parametrize(
    ("name", "text", "asks"),
    [
        ("AGENTS.md", "Always sent.", True),
        (".cursor/rules/a.mdc", headed("description: Only described"), True),
        (".agents/skills/a/SKILL.md", headed("description: Only described"), True),
        (".cursor/rules/a.mdc", headed("globs: *.py"), False),
    ],
)
def test_any_text_of_an_untrusted_workspace_makes_record_calls_ask(sidecar, workspace, model, write, name, text, asks):
    write(workspace / name, text)
    write(Path(sidecar.call("openPrivateRules")["path"]), "The user's own text.")
    model.script(Reply(calls=[("search_personal_data", {"text": "rent"})]))
    sidecar.call("sendMessage", text="hi")
    assert (bool(sidecar.asked), sidecar.events("toolResult")[0]["isError"]) == (asks, asks)
