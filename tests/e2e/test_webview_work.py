"""A day's work from the page: commands, modes, approvals, undo, usage and MCP servers' questions."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.model import Reply, chunk, sse
from tests.support.programs import program

BROKEN = "def total(prices):\n    return sum(prices[1:])\n"
TEST = """import unittest
from cart import total

class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)
"""


def call(name, **arguments):
    return Reply(calls=[(name, arguments)])


def edit(old, new, path="a.py"):
    return call("edit_file", path=path, old_text=old, new_text=new)


def choose_mode(tab, mode):
    tab.page.get_by_role("button", name="Mode: ").click()
    tab.press(mode)


@pytest.fixture
def file(workspace, write):
    return write(workspace / "a.py", "x = 1\n")


def test_a_failing_test_is_found_fixed_run_green_and_undone(tab, model, workspace, write):
    def git(*words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=workspace, text=True)

    program("bwrap")
    cart = write(workspace / "cart.py", BROKEN)
    write(workspace / "test_cart.py", TEST)
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(*words)
    model.script(
        call("run_command", command="python3 -B -m unittest"),
        call("read_file", path="cart.py"),
        edit("prices[1:]", "prices", "cart.py"),
        call("run_command", command="python3 -B -m unittest 2>&1 | tee report.txt"),
        Reply("It skipped the first price."),
    )
    choose_mode(tab, "Auto")
    reply = tab.ask("Fix the failing test")

    red, green = tab.find("group", "Tool call: run_command").all()
    expect(red).to_contain_text("exit 1")
    assert "2 != 3" in model.requests[1].messages[-1]["content"]
    expect(tab.find("img", "Done", green)).to_be_visible()
    green.locator("summary").click()
    expect(green).to_contain_text(re.compile(r"Ran 1 test.*OK", re.S))
    assert git("status", "--short").split() == ["M", "cart.py", "??", "report.txt"]

    tab.page.reload()
    changed = tab.find("group", "Changed files", reply)
    expect(changed.get_by_role("listitem")).to_have_text(["cart.pyModified", "report.txtAdded"])
    changed.get_by_text("cart.py").click()
    expect(changed).to_contain_text("+    return sum(prices)")
    tab.press("Undo", changed)
    expect(tab.page.get_by_text("Put 2 files back as before.")).to_be_visible()
    expect(changed).to_have_count(0)
    assert (cart.read_text(), git("status", "--short")) == (BROKEN, "")
    tab.press("Redo")
    expect(changed).to_contain_text("2 files changed")
    assert "[1:]" not in cart.read_text()


def test_a_commands_output_shows_while_it_runs(tab, model, workspace):
    model.script(call("run_command", command="echo '<b>'$((6*7)); until [ -e go ]; do sleep 0.05; done"))
    tab.send("Build it")
    tab.press("Allow")
    expect(tab.find("group", "Output")).to_have_text("<b>42")
    (workspace / "go").touch()
    expect(tab.find("img", "Done")).to_be_visible()
    expect(tab.find("group", "Output")).to_have_count(0)


def test_plan_changes_nothing_and_a_consent_lasts_for_its_conversation(tab, model, file):
    choose_mode(tab, "Plan")
    model.script(edit("1", "2"))
    expect(tab.find("img", "Not done", tab.ask("Plan it"))).to_be_visible()
    choose_mode(tab, "Ask")
    model.script(edit("1", "2"), edit("1", "3"), edit("3", "4"))
    tab.send("Do it")
    tab.find("textbox", "Reason for denying").fill("用 3")
    tab.go("Rules").go("Chat").press("Deny")
    tab.press("Allow in this chat")
    tab.wait_until_idle()
    assert "用 3" in model.requests[3].messages[-1]["content"]
    assert file.read_text() == "x = 4\n"

    tab.press("New chat")
    model.script(call("run_command", command="true", unsandboxed=True), edit("4", "5"))
    tab.send("Again")
    expect(tab.find("group", "Approve run_command").locator("p")).to_contain_text("sandbox")
    expect(tab.find("button", "Always allow")).to_have_count(0)
    tab.press("Deny")
    expect(tab.find("group", "Approve edit_file")).to_be_visible()


def test_calls_with_one_id_keep_their_own_diffs(tab, model, file):
    def numbered_afresh(new):
        arguments = json.dumps({"path": "a.py", "old_text": "x", "new_text": new})
        written = {"index": 0, "id": "call_0", "function": {"name": "edit_file", "arguments": arguments}}
        return Reply(raw=sse(chunk({"tool_calls": [written]}, "tool_calls"), "[DONE]"))

    model.script(numbered_afresh("x = y"), numbered_afresh("denied"))
    tab.send("Change it")
    tab.press("Allow")
    expect(tab.find("group", "Approve edit_file")).to_contain_text("denied")
    cards = tab.find("group", "Tool call: edit_file")
    expect(cards).to_have_count(1)
    tab.press("Deny")
    tab.wait_until_idle()
    tab.page.reload()
    expect(cards).to_have_count(2)
    for card, state in zip(cards.all(), ["Done", "Not done"], strict=True):
        expect(tab.find("img", state, card)).to_be_visible()
        card.locator("summary").click()
    expect(tab.find("group", "Changes", cards.first)).to_contain_text("+x = y = 1")
    expect(tab.find("group", "Changes", cards.last)).to_have_count(0)


def test_retry_and_edit_offer_the_undo_which_leaves_the_persons_own_work(tab, model, file):
    choose_mode(tab, "Auto")
    model.script(edit("1", "2"), Reply("Two."), edit("1", "3"), Reply("Three."), edit("3", "4"), Reply("Four."))
    tab.ask("Change it")
    tab.press("Retry")
    tab.press("Undo and send")
    expect(tab.replies).to_contain_text("Three.")
    tab.wait_until_idle()
    assert file.read_text() == "x = 3\n"

    tab.press("Edit message")
    tab.find("textbox", "Edited message").fill("Change it more")
    tab.press("Send again")
    tab.press("Cancel", tab.dialog)
    tab.press("Send again")
    tab.press("Keep and send")
    expect(tab.replies).to_contain_text("Four.")
    tab.wait_until_idle()
    file.write_text("x = 4\nmine = True\n")
    tab.press("Undo a.py")
    expect(tab.page.get_by_text("left alone: a.py")).to_be_visible()
    assert file.read_text() == "x = 4\nmine = True\n"


def test_effort_usage_cost_and_a_summary(open_tab, model, home, write, file):
    provider = f'kind = "openai"\nbase_url = "{model.url}"\nmodel = "gpt-5"\ncontext_tokens = 100000'
    prices = "prices.gpt-5 = { input = 10, output = 100, cache_read = 0 }"
    write(home / "config.toml", f'model = "mine/gpt-5"\n[providers.mine]\n{provider}\n{prices}\n')
    tab = open_tab(env={})
    tab.page.get_by_role("button", name="Model: ").click()
    tab.press("High")
    reading = Reply(calls=[("read_file", {"path": "a.py"})], input_tokens=10_000, output_tokens=1000)
    model.script(reading, Reply("One.", input_tokens=30_000, output_tokens=1000, cached_tokens=10_000))
    receipt = tab.find("group", "Receipt", tab.ask("Read it"))
    assert model.last.body["reasoning_effort"] == "high"
    expect(receipt).to_contain_text("42K tokens · $0.50")
    receipt.locator("summary").click()
    expect(receipt.get_by_role("definition")).to_have_text(
        ["40,000", "25%", "2,000", "31,000 / 100,000 · 31%", "$0.50"]
    )

    model.script(Reply("Two.", input_tokens=40_000, output_tokens=0), Reply("They read a.py."))
    tab.ask("More")
    tab.press("Usage: 40% · $0.90")
    expect(tab.find("group", "Usage")).to_contain_text("80,000")
    tab.press("Summarise the conversation")
    expect(tab.page.get_by_text("Summarised.")).to_be_visible()
    expect(tab.page.get_by_role("button", name="Usage: 40%")).to_have_count(0)
    tab.ask("Go on")
    assert b"They read a.py." in model.last.raw
    assert b"One." not in model.last.raw


def test_an_mcp_server_asks_with_a_form(open_tab, model, home, write):
    server = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "support/whole_server.py")]}
    write(home / "mcp.json", json.dumps({"mcpServers": {"shop": server}}))
    write(home / "config.toml", '[tools]\nallow = ["mcp__shop__*"]\n')
    fields = {
        "name": {"type": "string", "title": "<i>Name</i>"},
        "cups": {"type": "integer", "title": "Cups", "maximum": 5},
        "tea": {"type": "string", "title": "Tea", "enum": ["green", "black"]},
        "milk": {"type": "boolean", "title": "Milk"},
    }
    model.script(call("mcp__shop__ask", schema={"type": "object", "properties": fields, "required": ["name"]}))
    tab = open_tab()
    tab.send("Order")
    form = tab.find("form", "shop asks")
    tab.fill({"<i>Name</i>": "小王", "Cups": "9", "Tea": "black"}, form)
    tab.find("checkbox", "Milk").check()
    tab.go("Rules").press("Review")
    tab.press("Answer")
    expect(tab.find("alert", within=form)).to_be_visible()
    tab.fill({"Cups": "2"}, form)
    tab.press("Answer")
    tab.wait_until_idle()
    assert '"content":{"name":"小王","cups":2,"tea":"black","milk":true}' in model.last.messages[-1]["content"]


def test_a_question_that_the_workspace_caused_offers_to_trust_it(tab, model, workspace, write, sidecar):
    write(workspace / "AGENTS.md", "Use tabs.")
    model.script(call("search_personal_data", text="rent"), call("search_personal_data", text="lease"))
    tab.send("What did I note?")
    tab.press("Trust this workspace and allow")
    tab.wait_until_idle()
    expect(tab.find("img", "Done")).to_have_count(2)
    assert sidecar.call("getWorkspace")["folders"][0]["trusted"]
