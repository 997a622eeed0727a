import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.acp import choosing
from tests.support.sidecar import RpcError, eventually

MEGABYTE, MEGABYTES = bytes(2**20), 500


class EndlessFile(BaseHTTPRequestHandler):
    """As much of a model hub as one slow download needs."""

    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"ETag": '"1"', "X-Repo-Commit": "c" * 40, "Content-Length": MEGABYTES * 2**20}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        if not self.path.endswith(".gguf"):
            return self.send_error(404)
        self.server.downloads += 1
        self.do_HEAD()
        try:
            for _ in range(MEGABYTES):
                self.wfile.write(MEGABYTE)
                time.sleep(0.04)
        except ConnectionError:
            return None


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), EndlessFile) as server:
        server.downloads = 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_asks_first_shows_its_progress_and_can_be_cancelled(start_agent, hub, workspace):
    pytest.importorskip("xllamacpp")
    endpoint = f"http://127.0.0.1:{hub.server_port}"
    agent = start_agent({"PILLION_MODEL": "owner/models/tiny.gguf", "HF_ENDPOINT": endpoint, "HF_HUB_OFFLINE": "0"})
    agent.new_session(workspace)
    agent.handlers["session/request_permission"] = choosing("reject_once")
    with pytest.raises(RpcError) as refusal:
        agent.prompt("hi")
    assert (refusal.value.kind, hub.downloads) == ("notConfigured", 0)
    assert "tiny.gguf (0.5 GB)" in agent.asked[0]["params"]["toolCall"]["title"]

    agent.handlers["session/request_permission"] = choosing("allow_once")
    turn = agent.start_prompt("hi")
    eventually(lambda: any("% " in card["title"] and card["status"] == "in_progress" for card in agent.cards()), 60)
    agent.cancel()
    assert agent.finish(turn) == {"stopReason": "cancelled"}
    assert ([card["status"] for card in agent.cards()], agent.text()) == (["failed", "completed", "failed"], "")
