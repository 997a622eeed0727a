"""Headers, sessions and OAuth."""

import json
import shlex
import sys
import urllib.request

import pytest

from tests.support.mcp_http import HttpServer
from tests.support.programs import free_port
from tests.support.sidecar import eventually
from tests.support.tool_calls import call, configure, questions, reaches, servers_of

SHOWS_PAGES = {"window": {"showDocument": {"support": True}}}


def browse(url):
    with urllib.request.urlopen(url, timeout=30) as page:
        return {"success": page.status == 200}


def test_headers_are_sent_and_refusals_explained(spawn, model, home):
    with HttpServer(tokens={"a-private-key"}) as server:
        configure(
            home,
            good={"url": server.url, "headers": {"Authorization": "Bearer ${env:KEY}", "X-Team": "blue"}},
            wrong={"url": server.url, "headers": {"Authorization": "Bearer another"}},
            astray={"url": f"{server.origin}/elsewhere?key=a-private-key"},
            down={"url": f"http://127.0.0.1:{free_port()}/mcp"},
        )
        unused_proxy = f"http://127.0.0.1:{free_port()}"
        sidecar = spawn({**model.environment(), "KEY": "a-private-key", "HTTP_PROXY": unused_proxy})
        assert not call(sidecar, "mcp__good__echo")["isError"]
        assert "blue" in [headers["X-Team"] for headers in server.headers_seen]
        for name, cause in {
            "wrong": "refused the Authorization",
            "astray": "HTTP 404",
            "down": "connection to",
        }.items():
            error = reaches(sidecar, name, "failed")["error"]
            assert cause in error
            assert "a-private-key" not in error
        server.sessions.clear()
        assert not call(sidecar, "mcp__good__echo")["isError"]
        assert "of 2000000" in call(sidecar, "mcp__good__big")["text"]


@pytest.mark.parametrize("client_id", ["registered", "given"])
def test_signing_in_opens_a_browser_only_on_request_and_lasts(spawn, home, client_id):
    with HttpServer(tokens=set()) as server:
        given = {"oauth": {"issuer": server.origin, "clientId": "given"}} if client_id == "given" else {}
        configure(home, s={"url": server.url, **given})
        sidecar = spawn(capabilities=SHOWS_PAGES)
        sidecar.handlers["window/showDocument"] = lambda params: browse(params["uri"])
        failed = reaches(sidecar, "s", "failed")
        assert (failed["needsSignIn"], "pillion mcp login s" in failed["error"], sidecar.asked) == (True, True, [])
        sidecar.call("restartMcpServer", name="s")
        reaches(sidecar, "s")
        [token] = server.tokens
        server.tokens.clear()
        assert not call(spawn(), "mcp__s__echo")["isError"]
        assert [(grant["grant_type"], grant["client_id"]) for grant in server.grants] == [
            ("authorization_code", client_id),
            ("refresh_token", client_id),
        ]
        assert len(questions(sidecar, "window/showDocument")) == 1
        assert token not in json.dumps(sidecar.notifications) + (home / "logs/pillion.log").read_text()
        assert [path.stat().st_mode & 0o077 for path in (home / "oauth", *(home / "oauth").iterdir())] == [0, 0]


def test_a_sign_in_on_the_command_line_reaches_running_editors(cli, sidecar, home):
    with HttpServer(tokens=set()) as server:
        cli("mcp", "add", "s", server.url)
        reaches(sidecar, "s", "failed")
        # A real browser is in the foreground of its launcher for as long as the page takes.
        code = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=20)"
        result = cli("mcp", "login", "s", env={"BROWSER": f"{shlex.join([sys.executable, '-c', code])} %s"})
        assert (result.returncode, "Error" in result.stderr) == (0, False), result.stderr
        eventually(lambda: servers_of(sidecar)["s"]["status"] == "ready")
        assert cli("mcp", "logout", "s").returncode == 0
        eventually(lambda: servers_of(sidecar)["s"]["needsSignIn"])


def test_a_body_past_the_limit_is_refused_and_the_server_is_used_again(spawn, home):
    with HttpServer() as server:
        server.script.tools.append({"name": "sized"})
        server.handle_error = lambda request, address: None
        configure(home, s={"url": server.url})
        sidecar = spawn()
        assert "a message of over 64 MiB" in call(sidecar, "mcp__s__sized", bytes=70_000_000)["text"]
        assert call(sidecar, "mcp__s__sized", bytes=12)["text"] == "字字"
