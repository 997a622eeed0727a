import re
import socket

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.model import Reply
from tests.support.sidecar import eventually
from tests.support.web import SocketPeer, running_ui, socket_url


@pytest.fixture
def url(model, workspace):
    with running_ui(model.environment(), workspace) as address:
        yield address


def test_the_page_needs_the_token_and_carries_a_strict_policy(url):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{40,}", url)
    bare = url.partition("?")[0]
    for refused in (bare, f"{bare}?token=", f"{bare}?token=令牌", f"{bare}?launch="):
        assert httpx.get(refused).status_code == 403
    with httpx.Client() as browser:
        page = browser.get(url)
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert browser.get(bare).text == page.text
    assert httpx.get(f"{bare}app.js").headers["content-encoding"] == "gzip"
    assert httpx.get(f"{bare}%2e%2e/site.py").status_code == 404


def test_a_foreign_host_origin_or_token_is_refused(url):
    assert httpx.get(url, headers={"Host": "example.test"}).status_code == 403
    assert httpx.get(url, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    for address, origin in [(url + "x", None), (url, "http://example.test"), (url, "null")]:
        with pytest.raises(InvalidStatus), connect(socket_url(address), origin=origin):
            pass


def test_tabs_share_rules_but_not_turns(url, model, workspace):
    with SocketPeer(url) as first, SocketPeer(url) as second:
        first.initialize()
        second.initialize()
        first.call("saveRules", content="Be brief.")
        assert first.call("sendMessage", text="hi")["text"] == "Good answer."
        assert "Be brief." in model.last.system
        assert eventually(lambda: second.heard("rulesChanged"))[0]["content"] == "Be brief."
        assert eventually(lambda: second.heard("conversationsChanged"))
        assert second.events() == []
        assert second.call("listConversations")["conversations"][0]["folder"] == str(workspace)


def test_closing_a_tab_ends_its_turn_and_keeps_the_text(url, model):
    model.script(Reply("Half", ending="hang"))
    with SocketPeer(url) as tab:
        tab.initialize()
        tab.start("sendMessage", text="hi", conversationId="c")
        eventually(lambda: tab.events("text"))
    assert model.last.hung_up.wait(20)
    with SocketPeer(url) as tab:
        eventually(lambda: tab.call("getConversation", conversationId="c")["messages"][-1]["text"] == "Half")


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("ui", "--no-browser", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "--port" in result.stderr
