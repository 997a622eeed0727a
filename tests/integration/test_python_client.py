"""`pillion_client`, as an application uses it."""

import asyncio
import re
import subprocess
import sys

import pytest
from pydantic import ValidationError

from pillion_client import HostTool, Sidecar, SidecarError
from pillion_client.testing import Reply, started
from pillion_protocol.chat import ConversationParams, Host, SendMessageParams, SteerTurnParams
from pillion_protocol.forms import UserAnswer
from pillion_protocol.tools import Approval, ToolResult
from tests.support.environment import ROOT
from tests.support.tool_calls import configure, scripted

HI = SendMessageParams(text="Hi", conversation_id="c")


@pytest.fixture
async def client(model, workspace):
    async with started(model, workspace, host=Host(name="app")) as sidecar:
        yield sidecar


async def call(client, model, name="echo", **arguments):
    """The `toolResult` event of one call."""
    events = []
    client.on_chat_event(events.append)
    model.script(Reply(calls=[(name, arguments)]))
    await client.send_message(HI)
    return next(event for event in events if event.type == "toolResult")


def as_async(function):
    async def run(argument):
        await asyncio.sleep(0)
        return function(argument)

    return run


async def test_handlers_work_whether_or_not_they_are_async(client, model):
    def echo(call):
        return ToolResult(text=call.arguments["word"], data=[call.conversation_id])

    for wrap in (as_async, lambda function: function):
        await client.set_tools(HostTool("echo", "Echoes.", wrap(echo)))
        client.on_approval(wrap(lambda call: Approval(decision="allow", arguments={"word": "edited"})))
        result = await call(client, model, word="first")
        assert (result.is_error, result.text.splitlines()[-1], result.data) == (False, "edited", ["c"])
        client.on_request["approveToolCall"] = wrap(lambda params: {"decision": "allow"})
        client.on_request["runClientTool"] = wrap(lambda params: params["arguments"]["word"])
        assert (await call(client, model, word="plain")).text == "plain"


async def test_a_broken_approval_denies_and_says_why(client, model, caplog):
    ran = []
    await client.set_tools(HostTool("echo", "Echoes.", ran.append))
    for handler, words in [
        (lambda call: 1 / 0, "ZeroDivisionError"),
        (lambda call: client.steer_turn(SteerTurnParams(conversation_id="other", text="x")), "No turn"),
        (lambda call: None, "instance of Approval"),
        (lambda call: {"decision": "allow", "argument": {}}, "argument\n  Extra inputs"),
    ]:
        caplog.clear()
        client.on_approval(handler)
        assert (await call(client, model)).is_error
        assert "The handler of approveToolCall failed" in caplog.text
        assert words in caplog.text
    assert ran == []


async def test_a_tools_exception_goes_to_the_model_and_a_refused_list_leaves_the_old_one(client, model):
    await client.set_tools(HostTool("echo", "Echoes.", lambda call: call.arguments["absent"], approval="never"))
    with pytest.raises(SidecarError, match="twin"):
        await client.set_tools(*[HostTool("twin", "", str)] * 2)
    assert (await call(client, model)).is_error
    assert "KeyError: 'absent'" in model.last.text


async def test_an_async_listener_hears_all_in_order_before_the_result_and_may_call(client, model):
    heard, steered = [], asyncio.Event()

    async def listen(event):
        if event.type == "toolCall":
            await client.steer_turn(SteerTurnParams(conversation_id="c", text="STEERED"))
            steered.set()
        await client.get_rules()
        heard.append(event.type)

    async def wait(call):
        return str(await steered.wait())

    await client.set_tools(HostTool("wait", "Waits.", wait, approval="never"))
    client.on_chat_event(listen)
    client.on_notification["chatEvent"]({"type": "ofALaterVersion"})
    model.script(Reply(calls=[("wait", {})]), "Done.")
    await client.send_message(HI)
    order = ["turnStarted", "toolCall", "toolResult", "steered", "text", "turnEnded"]
    assert [kind for kind in heard if kind != "usage"] == order
    assert model.last.messages[-1]["content"] == "STEERED"


@pytest.mark.parametrize("listener", [lambda event: 1 / 0, as_async(lambda event: 1 / 0)])
async def test_a_listeners_exception_is_raised_by_the_call(client, listener):
    client.on_chat_event(listener)
    with pytest.raises(ZeroDivisionError):
        await client.send_message(HI)


async def test_cancelling_the_call_stops_the_turn_and_withdraws_its_question(client, model):
    asked, withdrawn = asyncio.Event(), asyncio.Event()

    async def ponder(call):
        asked.set()
        try:
            await asyncio.Future()
        finally:
            withdrawn.set()

    await client.set_tools(HostTool("echo", "Echoes.", str))
    client.on_approval(ponder)
    model.script(Reply(calls=[("echo", {})]))
    turn = asyncio.create_task(client.send_message(HI))
    await asked.wait()
    turn.cancel()
    await withdrawn.wait()
    assert len(model.requests) == 1


async def test_a_stopped_turn_and_an_ended_sidecar_have_kinds(client, model, workspace):
    stop = ConversationParams(conversation_id="c")
    client.on_chat_event(lambda event: event.type == "text" and client.cancel_turn(stop))
    model.script(Reply("Half", ending="hang"))
    with pytest.raises(SidecarError) as stopped:
        await client.send_message(HI)
    async with started(model, workspace) as ended:
        pass
    with pytest.raises(SidecarError) as lost:
        await ended.get_rules()
    assert (stopped.value.kind, lost.value.kind) == ("cancelled", "lost")


async def test_a_servers_form_is_filled_in(model, workspace, home):
    configure(home, shop=scripted(tools=["ask"]))
    async with started(model, workspace, home=home) as client:
        while (await client.list_mcp_servers()).servers[0].status != "ready":
            await asyncio.sleep(0.02)
        client.on_approval(lambda call: Approval(decision="allow"))
        client.on_form(lambda form: UserAnswer(action="accept" if form.message == "Go on?" else "cancel"))
        assert (await call(client, model, "mcp__shop__ask")).text.startswith("accept")


async def test_a_misspelt_param_is_refused_by_name(client, model):
    with pytest.raises(ValidationError, match="scope\n"):
        SendMessageParams(text="Hi", scope=["database"])
    with pytest.raises(ValidationError, match="argument\n"):
        Approval(decision="allow", argument={})
    with pytest.raises(SidecarError, match="scope"):
        await client.request("sendMessage", {"text": "Hi", "scope": ["database"]})
    with pytest.raises(ValidationError, match="promt"):
        async with Sidecar.start(host={"name": "app", "promt": ""}):
            pass
    assert model.requests == []


def test_the_first_client_of_the_manual(model, workspace, monkeypatch):
    program = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "plugins.md").read_text("utf-8"), re.S)[1]
    for name, value in model.environment().items():
        monkeypatch.setenv(name, value)
    assert subprocess.check_output([sys.executable, "-c", program], cwd=workspace, text=True).endswith("Good answer.")
