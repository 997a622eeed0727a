"""All that a server has besides plain tools, on a server built with the official SDK."""

import json
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.integration.tools.test_mcp_real import NO_HANDSHAKE
from tests.support.acp import AcpAgent, choosing
from tests.support.model import Reply
from tests.support.sidecar import eventually
from tests.support.terminal import Terminal
from tests.support.tool_calls import call, configure, decide, play, questions, reaches, scripted

SHOP = {"command": sys.executable, "args": ["-P", str(Path(__file__).parents[2] / "support" / "whole_server.py")]}
SIZE = {
    "type": "string",
    "title": "Size",
    "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}],
}
ORDER = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "cups": {"type": "integer", "maximum": 9, "default": 1}, "size": SIZE},
    "required": ["name"],
}


@pytest.fixture
def shop(spawn, home):
    configure(home, shop=SHOP)
    sidecar = spawn()
    reaches(sidecar, "shop")
    decide(sidecar, "allow")
    return sidecar


def test_the_model_gets_instructions_structure_images_and_new_tools(shop, model):
    model.script(
        Reply(calls=[("mcp__shop__stock", {}), ("mcp__shop__photo", {})]),
        Reply(calls=[("mcp__shop__total", {"prices": '[1, "2"]', "rounded": "true", "note": None})]),
        Reply(calls=[("mcp__shop__unlock", {})]),
        Reply(calls=[("mcp__shop__dessert", {})]),
    )
    shop.call("sendMessage", text="Hi")
    first, second, third, fourth, last = model.requests
    assert "Look at the menu before you order." in first.system
    assert (third.system, third.messages[: len(second.messages)]) == (first.system, second.messages)
    assert 'One kind is in stock.\n{"tea": 12}' in [message["content"] for message in second.messages]
    # The server calls it a JPEG.
    assert b"data:image/png;base64,iVBOR" in second.raw
    assert third.messages[-1]["content"] == "3 True none"
    assert ("mcp__shop__dessert" in third.tool_names, b"mcp__shop__dessert" in fourth.raw) == (False, True)
    assert last.messages[-1]["content"] == "Dessert."
    shop.call("sendMessage", text="Hi", tools=["read_file"])
    assert "menu" not in model.last.system


def test_a_listed_resource_is_read_unasked_and_any_other_asks(shop, model, home, write):
    reads = [{}, {"uri": "shop://menu"}, {"uri": "shop://orders/7"}]
    listed, menu, order = play(shop, model, *(("read_mcp_resource", {"server": "shop", **each}) for each in reads))
    assert ("shop://menu" in listed["text"], "shop://orders/{number} (a template)" in listed["text"]) == (True, True)
    assert (menu["text"], order["text"]) == ("shop://menu:\nTea, 3 coins.", "shop://orders/7:\nOrder 7 is late.")
    assert [question["arguments"]["uri"] for question in questions(shop)] == ["shop://orders/7"]
    write(home / "config.toml", '[tools]\ndeny = ["mcp__shop__*"]')
    assert play(shop, model, ("read_mcp_resource", {"server": "shop"}))[0]["data"]["kind"] == "denied"


def test_a_form_is_asked_again_until_it_is_right_and_may_take_longer_than_the_timeout(spawn, model, home):
    configure(home, shop=SHOP, brief={**scripted(tools=["ask"]), "timeoutSeconds": 1})
    sidecar = spawn()
    reaches(sidecar, "shop")
    decide(sidecar, "allow")
    answers = iter([{"name": "Kim", "cups": "12"}, {"name": "Kim", "cups": "2", "size": "", "other": 1}])
    sidecar.handlers["askUser"] = lambda form: {"action": "accept", "values": next(answers)}
    [result] = play(sidecar, model, ("mcp__shop__ask", {"schema": ORDER}), conversationId="c")
    assert json.loads(result["text"]) == {"action": "accept", "content": {"name": "Kim", "cups": 2}}
    first, second = questions(sidecar, "askUser")
    assert (first["conversationId"], first["id"], first["server"]) == ("c", result["id"], "shop")
    assert [field["type"] for field in first["fields"]] == ["text", "integer", "choice"]
    assert ("at most 9" in second["problem"], second["fields"][0]["default"]) == (True, "Kim")

    sidecar.handlers["askUser"] = lambda form: (time.sleep(1.5), {"action": "decline"})[1]
    assert call(sidecar, "mcp__brief__ask")["text"].startswith("decline\n[The server asked the user")


def test_questions_instructions_and_changes_on_the_protocol_without_a_handshake(spawn, model, home):
    configure(home, shop={"command": sys.executable, "args": ["-c", NO_HANDSHAKE, SHOP["command"], *SHOP["args"]]})
    sidecar = spawn()
    reaches(sidecar, "shop")
    decide(sidecar, "allow")
    sidecar.handlers["askUser"] = lambda form: {"action": "accept", "values": {"name": "Kim"}}
    model.script(
        Reply(calls=[("mcp__shop__ask_in_result", {"schema": ORDER})]), Reply(calls=[("mcp__shop__dessert", {})])
    )
    sidecar.call("sendMessage", text="Hi")
    assert [event["text"] for event in sidecar.events("toolResult")] == ["2026-07-28 {'name': 'Kim'}", "Dessert."]
    assert "Look at the menu" in model.last.system


def test_a_client_without_forms_gets_plain_questions(shop):
    def press(*titles):
        waiting = iter(titles)
        shop.handlers["window/showMessageRequest"] = lambda params: {"title": next(waiting)}

    def answer(schema):
        return json.loads(call(shop, "mcp__shop__ask", schema=schema)["text"].partition("\n")[0])

    short = {"type": "object", "properties": {"size": SIZE, "iced": {"type": "boolean"}}}
    press("Large", "No")
    assert answer(short)["content"] == {"size": "l", "iced": False}
    press("Cancel")
    assert answer(short) == {"action": "decline"}

    def fill_in(params):
        files.append(path := Path(params["message"].rpartition("Fill in ")[2].partition(" and save")[0]))
        path.write_text(path.read_text().replace("name = ", "name = Kim = 金"), encoding="utf-8")
        return params["actions"][0]

    files, shop.handlers["window/showMessageRequest"] = [], fill_in
    assert answer(ORDER)["content"] == {"name": "Kim = 金", "cups": 1}
    assert not files[0].parent.exists()

    press("Open the page")
    assert call(shop, "mcp__shop__visit", url="http://127.0.0.1:1/pay")["text"] == "accept"
    assert "http://127.0.0.1:1/pay" in questions(shop, "window/showMessageRequest")[-1]["message"]
    assert call(shop, "mcp__shop__visit", url="file:///notes.txt")["isError"]


def test_the_terminal_asks_field_by_field(model, home, workspace, write):
    configure(home, shop=SHOP)
    write(home / "config.toml", '[tools]\nallow = ["mcp__shop__*"]')
    model.script(Reply(calls=[("mcp__shop__ask", {"schema": ORDER})]))
    with Terminal("chat", "Order tea", env=model.environment(), cwd=workspace) as terminal:
        terminal.expect("The MCP server shop asks: What will it be?")
        for prompt, keys in (("name * >", "Kim"), ("cups >", ""), ("Size >", "2"), ("(y/n) >", "y")):
            terminal.answer(prompt, f"{keys}\r")
        terminal.expect("Good answer.")
    assert json.loads(model.last.messages[-1]["content"])["content"] == {"name": "Kim", "cups": 1, "size": "l"}


def test_an_acp_editor_is_asked_too(model, workspace):
    model.script(Reply(calls=[("mcp__s__ask", {})]))
    with AcpAgent(model.environment()) as agent:
        agent.initialize()
        agent.new_session(workspace, mcpServers=[{"name": "s", "env": [], **scripted(tools=["ask"])}])
        agent.handlers["session/request_permission"] = choosing("allow_once")
        agent.prompt("Hi")
    assert "The MCP server s asks: Go on?" in json.dumps(agent.asked[-1])
    assert model.last.messages[-1]["content"] == "accept"


def test_a_cancel_withdraws_the_question(spawn, model, home):
    configure(home, s=scripted(tools=["ask"]))
    sidecar, ended = spawn(), threading.Event()
    reaches(sidecar, "s")
    decide(sidecar, "allow")
    sidecar.handlers["askUser"] = lambda form: ended.wait(30)
    model.script(Reply(calls=[("mcp__s__ask", {})]))
    sidecar.start("sendMessage", text="Hi", conversationId="c")
    asked = eventually(lambda: [message for message in sidecar.asked if message["method"] == "askUser"])
    sidecar.call("cancelTurn", conversationId="c")
    eventually(lambda: {"id": asked[0]["id"]} in sidecar.heard("$/cancelRequest"))
    ended.set()


def test_always_ends_when_another_program_takes_the_name(spawn, model, home):
    configure(home, s=scripted(label="first"))
    sidecar = spawn()
    decide(sidecar, "always")
    for change, asked in (({}, 1), ({"timeoutSeconds": 30}, 1), (scripted(label="second"), 2)):
        sidecar.call("saveMcpServer", name="s", **change)
        reaches(sidecar, "s")
        play(sidecar, model, ("mcp__s__echo", {}))
        assert len(questions(sidecar)) == asked
