import json
import subprocess
import sys

import pytest

from tests.support.model import Reply
from tests.support.sidecar import Sidecar, eventually
from tests.support.web import SocketPeer, running_ui


def framed(body, header=b"Content-Length"):
    return b"%b: %d\r\n\r\n%b" % (header, len(body), body)


@pytest.fixture(params=["stdio", "websocket"])
def peer(request, spawn, model, workspace):
    if request.param == "stdio":
        sidecar = spawn()
        sidecar.send_body = lambda body: sidecar.write_raw(framed(body))
        yield sidecar
        return
    with running_ui(model.environment(), workspace) as url, SocketPeer(url) as tab:
        tab.initialize()
        tab.send_body = tab.socket.send
        yield tab


def test_a_bad_message_gets_an_error_and_the_next_is_served(peer):
    cases = [
        (b'{"jsonrpc": "2.0", "id": 90, "method"', None, -32700),
        (b'{"jsonrpc": "2.0", "id": 90, "method": "\xff"}', None, -32700),
        (b"[" * 100_000, None, -32700),
        (b"", None, -32700),
        (b'[{"jsonrpc": "2.0", "id": 90, "method": "getRules"}]', None, -32600),
        (b'{"id": 90, "method": "getRules"}', 90, -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "getRules"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": "x", "method": "nothing"}', "x", -32601),
        (b'{"jsonrpc": "2.0", "id": 90, "method": "saveRules", "params": [1]}', 90, -32602),
        (b'{"jsonrpc": "2.0", "id": 90, "method": "sendMessage"}', 90, -32602),
    ]
    for body, request_id, code in cases:
        peer.send_body(body)
        eventually(lambda: peer.unmatched)
        reply = peer.unmatched.pop()
        assert (reply["id"], reply["error"]["code"]) == (request_id, code), body[:80]
        assert peer.call("getRules")["enabled"]


def test_wrong_params_name_the_field_and_do_not_quote_it(peer):
    error = peer.error("sendMessage", text=["PRIVATE"], scopes="PRIVATE")
    assert (error.code, "text:" in error.message, "scopes:" in error.message) == (-32602, True, True)
    assert "PRIVATE" not in error.message
    assert peer.error("sendMessage", text=" ").code == -32602


def test_stray_notifications_and_replies_are_ignored(peer):
    peer.notify("$/cancelRequest", {"id": [1]})
    peer.notify("$/unknown")
    peer.notify("textDocument/didChange", {"textDocument": 5})
    peer.write({"jsonrpc": "2.0", "id": "nobody asked", "result": None})
    assert peer.call("callTool", name="none", arguments={"nested": {"jsonrpc": "2.0"}, "from": 1})["isError"]
    assert peer.unmatched == []


def test_every_method_is_also_a_command(peer):
    saved = peer.call("workspace/executeCommand", command="pillion.saveRules", arguments=[{"content": "a"}])
    assert saved == peer.call("workspace/executeCommand", command="pillion.getRules") == peer.call("getRules")
    assert peer.error("workspace/executeCommand", command="pillion.nothing").code == -32602


def test_odd_headers(sidecar):
    body = b'{"jsonrpc": "2.0", "id": "x", "method": "getRules"}'
    sidecar.write_raw(b"content-type: application/json\r\n" + framed(body, b"content-length"))
    assert "result" in eventually(lambda: sidecar.unmatched).pop()
    for header in (b"Content-Length: many", b"Content-Length: -5", b"Content-Length: 99999999999999", b"Other: 1"):
        sidecar.write_raw(header + b"\r\n\r\n" + body)
        assert "error" in eventually(lambda: sidecar.unmatched).pop()
        assert sidecar.call("getRules")["enabled"]


def test_a_frame_past_the_limit_is_refused(sidecar):
    error = sidecar.error("saveRules", content="x" * (32 * 2**20))
    assert (error.kind, "32 MiB" in error.message) == ("tooLarge", True)
    assert sidecar.error("saveRules", content="x" * (31 * 2**20)).kind == "rulesTooLong"


def test_the_lifecycle(tmp_path):
    with Sidecar({"PILLION_HOME": ""}) as sidecar:
        assert sidecar.error("getRules").code == -32002
        assert sidecar.error("initialize", workspaceFolders=5).code == -32602
        capabilities = sidecar.initialize(initializationOptions={"home": str(tmp_path / "storage")})["capabilities"]
        assert capabilities["experimental"]["pillion"]["version"]
        assert sidecar.call("getRules")["path"] == str(tmp_path / "storage" / "personal-rules.md")
        assert sidecar.error("initialize").code == -32600
        assert sidecar.call("shutdown") is None
        assert sidecar.error("getRules").code == -32600
        sidecar.notify("exit")
        assert sidecar.process.wait(20) == 0


def test_the_environments_home_wins_and_exit_without_shutdown_is_a_failure(spawn, home, tmp_path):
    sidecar = spawn(initializationOptions={"home": str(tmp_path / "storage")})
    assert sidecar.call("getRules")["path"] == str(home / "personal-rules.md")
    sidecar.notify("exit")
    assert sidecar.process.wait(20) == 1


@pytest.mark.parametrize("end", [Sidecar.close, lambda sidecar: sidecar.process.terminate()], ids=["eof", "sigterm"])
def test_it_ends_in_the_middle_of_a_turn_and_keeps_the_text(spawn, model, end):
    sidecar = spawn()
    model.script(Reply("So far", ending="hang"))
    sidecar.start("sendMessage", text="hi", conversationId="c")
    eventually(lambda: sidecar.events("text"))
    end(sidecar)
    assert sidecar.process.wait(20) == 0
    assert spawn().call("getConversation", conversationId="c")["messages"][-1]["text"] == "So far"


def test_it_ends_when_the_editor_dies_though_its_input_stays_open(spawn):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        sidecar = spawn(processId=editor.pid)
        editor.kill()
    assert sidecar.process.wait(20) == 0


def test_requests_piped_in_get_their_replies(cli):
    messages = [{"jsonrpc": "2.0", "id": 1, "method": "initialize"}, {"jsonrpc": "2.0", "id": 2, "method": "getRules"}]
    result = cli("serve", "--stdio", stdin="".join(framed(json.dumps(m).encode()).decode() for m in messages))
    assert (result.returncode, result.stderr, '"maxLength":4000' in result.stdout) == (0, "", True)


def test_the_locale_of_the_process_makes_no_difference(spawn, model, tmp_path, write):
    project = write(tmp_path / "项目" / "AGENTS.md", "项目规则").parent
    sidecar = spawn({**model.environment(), "LANG": "C", "LC_ALL": "C", "PYTHONIOENCODING": "gbk"}, [project])
    sidecar.call("saveRules", content="个人规则🙂")
    model.script(Reply("你好🙂"))
    assert sidecar.call("sendMessage", text="嗨")["text"] == "你好🙂"
    assert ("个人规则🙂" in model.last.system, "项目规则" in model.last.system) == (True, True)
