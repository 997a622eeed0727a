"""The page's side of its contract with an editor. A small stand-in carries `postMessage` to the real process."""

import pytest
from playwright.sync_api import expect

from tests.support.model import Reply
from tests.support.sidecar import eventually

EDITOR = """
const connect = () => new Promise((resolve) => {
  const socket = new WebSocket(`ws://${location.host}/rpc${location.search}`);
  socket.onmessage = (event) => postMessage(JSON.parse(event.data));
  socket.onopen = () => resolve(socket);
});
let connection = connect();
window.answers = {};
window.tell = (message) => postMessage({jsonrpc: "2.0", ...message});
window.restart = async () => {
  (await connection).close();
  await (connection = connect());
  tell({method: "host/reconnected"});
};
window.acquireVsCodeApi = () => ({
  getState: () => window.state,
  setState: (state) => (window.state = state),
  async postMessage(message) {
    if (String(message.id).startsWith("host-")) answers[message.id] = message;
    else {
      if (message.method === "initialize") await window.handshakeMayGo;
      (await connection).send(JSON.stringify(message));
    }
  },
});
"""


@pytest.fixture
def tab(open_tab):
    tab = open_tab(prepare=lambda page: page.add_init_script(EDITOR), viewport={"width": 360, "height": 700})
    expect(tab.composer).to_be_visible()
    return tab


def tell(tab, method, params, **rest):
    tab.page.evaluate("(message) => tell(message)", {"method": method, "params": params, **rest})


def test_the_editor_attaches_navigates_colours_and_restarts(tab, model, workspace):
    tell(tab, "host/navigate", {"page": "rules"})
    expect(tab.find("textbox", "Rules text")).to_be_visible()
    tab.page.evaluate("document.documentElement.style.setProperty('--vscode-sideBar-background', 'rgb(1, 2, 3)')")
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(1, 2, 3)")

    lines = {"start": {"line": 1, "character": 0}, "end": {"line": 3, "character": 0}}
    file = {"uri": (workspace / "项目.py").as_uri(), "range": lines, "text": "one\ntwo\nthree\nfour\n"}
    tell(tab, "host/attach", {"files": [file], "text": "Explain"})
    expect(tab.find("list", "Attachments")).to_have_text("项目.py:2-3")
    expect(tab.composer).to_be_focused()
    model.script(Reply("Half a", ending="hang"))
    tab.page.keyboard.press("Enter")
    expect(tab.replies).to_contain_text("Half a")

    tab.page.evaluate("window.handshakeMayGo = new Promise((resolve) => (window.letHandshakeGo = resolve)); restart()")
    eventually(model.last.hung_up.is_set)
    expect(tab.find("button", "Scopes and rules: Rules on")).to_be_visible()
    # A retry is offered only once it can be sent.
    assert tab.find("button", "Try again").count() == 0
    tab.page.evaluate("letHandshakeGo()")
    expect(tab.find("alert")).to_contain_text("connection to Pillion was lost")
    tab.press("Try again")
    expect(tab.replies).to_contain_text("Good answer.")
    [message] = model.last.messages
    assert "two\nthree" in message["content"]
    assert "four" not in message["content"]


def test_questions_progress_and_messages(tab):
    def answer(request):
        return eventually(lambda: tab.page.evaluate("(id) => answers[id]", request))

    question = {"type": 3, "message": "Download it?", "actions": [{"title": "Download"}, {"title": "Cancel"}]}
    tell(tab, "window/showMessageRequest", question, id="host-1")
    expect(tab.dialog).to_contain_text("Download it?")
    tell(tab, "$/cancelRequest", {"id": "host-1"})
    expect(tab.dialog).to_have_count(0)
    assert answer("host-1")["error"]["code"] == -32800
    tell(tab, "window/showMessageRequest", question, id="host-2")
    tab.press("Download")
    assert answer("host-2")["result"] == {"title": "Download"}
    tell(tab, "unknown/method", {}, id="host-3")
    assert answer("host-3")["error"]["code"] == -32601

    tell(tab, "window/workDoneProgress/create", {"token": "t"}, id="host-4")
    assert answer("host-4")["result"] is None
    tell(tab, "$/progress", {"token": "t", "value": {"kind": "begin", "title": "Fetching"}})
    tell(tab, "$/progress", {"token": "t", "value": {"kind": "report", "percentage": 40}})
    expect(tab.find("progressbar", "Fetching")).to_have_js_property("value", 40)
    tell(tab, "$/progress", {"token": "t", "value": {"kind": "end"}})
    expect(tab.find("progressbar")).to_have_count(0)
    tell(tab, "window/showMessage", {"type": 2, "message": "A rule is broken."})
    expect(tab.find("alert")).to_have_text("A rule is broken.")


def test_a_refused_value_is_explained_without_the_protocols_words(tab, workspace):
    place = {"line": -1, "character": 0}
    tell(tab, "host/attach", {"files": [{"uri": workspace.as_uri(), "range": {"start": place, "end": place}}]})
    tab.press("Send")
    expect(tab.find("alert").locator(".notice-text")).to_have_text("A value must be at least 0.")
