"""Bad and oversized requests, too many streams, slow clients, and shutting down."""

import json
import signal
import socket
import sys
import threading
from contextlib import ExitStack

import psutil
import pytest

from tests.support.backend import HELLO, TOKEN, parse_events, text_of
from tests.support.model import Reply, chunk, sse
from tests.support.sidecar import eventually

SECRET = "my-private-words"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")


def begin_post(backend, length, body=b"", token=TOKEN):
    connection = socket.create_connection(("127.0.0.1", backend.port), timeout=30)
    head = f"POST /v1/dialog HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}"
    connection.sendall(f"{head}\r\n\r\n".encode() + body)
    return connection


def metric(backend, name):
    lines = backend.request("GET", "/metrics").text.splitlines()
    return next((float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"{name} ")), None)


def test_a_malformed_body_is_refused_without_being_quoted(backend, model):
    wrong = [
        SECRET,
        [SECRET],
        {"messages": []},
        {"messages": SECRET},
        {"messages": [{"role": SECRET}]},
        {"messages": [{"role": "user", "content": [{"type": SECRET}]}]},
        {"messages": [{"role": "user", "content": [{"type": "image", "mimeType": "image/png", "data": SECRET}]}]},
        {"messages": HELLO, "personalRules": {SECRET: SECRET}},
        {"messages": HELLO, "tools": [{}] * 5000},
    ]
    not_json = [b"", SECRET.encode(), b'{"messages": "%b' % SECRET.encode(), b"\xff\xfe", b"[" * 100_000, b'"\\ud800"']
    for status, bodies in ((422, [json.dumps(value).encode() for value in wrong]), (400, not_json)):
        for body in bodies:
            response = backend.request("POST", "/v1/dialog", content=body)
            assert (response.status_code, response.json()["error"]["kind"]) == (status, "invalid")
            assert SECRET not in response.text
    assert backend.request("GET", "/v1/dialog").status_code == 405
    assert backend.request("GET", "/v1/nothing").status_code == 404
    assert SECRET not in backend.log
    assert not model.requests
    assert text_of(backend.dialog()) == "Good answer."
    assert metric(backend, 'pillion_refusals_total{status="400"}') == len(not_json)


def test_too_much_gets_413_at_once(start_backend, model):
    backend = start_backend(config="[backend]\nmax_body_bytes = 4_000_000\nmax_messages = 5")
    with begin_post(backend, 4_000_001) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert backend.request("POST", "/v1/dialog", content=iter([b" " * 100_000] * 41)).status_code == 413
    assert backend.post(tools=[{}] * 600_000).status_code == 413
    assert backend.post(messages=HELLO * 6).status_code == 413
    assert not model.requests
    assert backend.post(messages=HELLO * 5).status_code == 200


def test_open_streams_are_limited_for_each_user_and_in_all(start_backend, model):
    backend = start_backend(config="[backend]\nmax_streams_per_user = 2\nmax_streams = 3")
    other = backend.add_user("other")
    model.default = Reply(ending="hang")
    with ExitStack() as streams:
        assert [streams.enter_context(backend.stream()).status_code for _ in range(2)] == [200, 200]
        refused = backend.post()
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
        assert streams.enter_context(backend.stream(other)).status_code == 200
        assert backend.post(other).status_code == 503
        assert metric(backend, "pillion_open_streams") == 3
    eventually(lambda: metric(backend, "pillion_open_streams") == 0)
    model.default = Reply("Again")
    assert text_of(backend.dialog()) == "Again"


def test_by_default_the_shared_token_holds_more_streams_than_a_person(backend):
    person = backend.add_user("王芳")
    with ExitStack() as uploads:
        for token in (TOKEN, person) * 100:
            uploads.enter_context(begin_post(backend, 100, b"{", token))
        eventually(lambda: metric(backend, "pillion_open_streams") == 200)
        assert (backend.post(person).status_code, backend.post().status_code) == (429, 200)


def test_a_body_that_stops_arriving_gives_up_its_place(start_backend):
    backend = start_backend(config="[backend]\nclient_timeout_seconds = 0.5\nmax_streams_per_user = 1")
    with begin_post(backend, 100, b"{") as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert backend.post().status_code == 200


def test_a_client_that_does_not_read_costs_no_memory_and_is_dropped(cold, start_backend, model):
    backend = start_backend(config="[backend]\nclient_timeout_seconds = 2")
    backend.dialog()
    memory = psutil.Process(backend.process.pid).memory_info
    before, peak = memory().rss, []
    model.script(Reply(raw=sse(chunk({"content": "x" * 10_000})) * 8000))
    body = json.dumps({"messages": HELLO}).encode()
    with begin_post(backend, len(body), body):
        eventually(lambda: peak.append(memory().rss) or len(backend.audit_lines) == 2, 60)
    assert max(peak) - before < 15 * 2**20
    assert backend.audit_lines[1]["outcome"] == "cancelled"


def test_a_long_reply_is_whole_after_its_reader_paused(backend, model):
    deltas = [f"{number}:{'字' * 1000}" for number in range(5000)]
    model.script(Reply(deltas))
    with backend.stream() as response:
        eventually(lambda: model.requests)
        assert backend.request("GET", "/healthz").status_code == 200
        assert text_of(parse_events(response.read())) == "".join(deltas)


def test_other_hosts_and_origins_are_refused(backend):
    for headers in ({"host": "rebound.example"}, {"origin": "https://page.example"}, {"origin": "null"}):
        refused = backend.request("GET", "/v1/models", headers=headers)
        assert (refused.status_code, refused.json()["error"]["kind"]) == (403, "forbidden")
    assert backend.request("GET", "/v1/models", headers={"host": "localhost"}).status_code == 200
    assert metric(backend, 'pillion_refusals_total{status="403"}') == 3
    refused = backend.request("GET", "/v1/models", headers={"host": "rebound.example", "accept-language": "zh"})
    assert "不是本服务器" in refused.json()["error"]["message"]


@posix_only
def test_sigterm_lets_streams_finish_and_takes_no_new_ones(backend, model):
    may_answer = threading.Event()
    model.script(lambda request: may_answer.wait(60) and Reply(["Whole", " reply"]))
    with backend.stream() as response:
        backend.process.send_signal(signal.SIGTERM)
        eventually(lambda: backend.request("GET", "/readyz").status_code == 503)
        refused = backend.post()
        assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
        assert backend.request("GET", "/healthz").status_code == 200
        may_answer.set()
        events = parse_events(response.read())
    assert (text_of(events), events[-1]["type"]) == ("Whole reply", "done")
    assert backend.process.wait(30) == 0
    assert json.loads(backend.cli("audit", "--json").stdout)["outcome"] == "end"


@posix_only
@pytest.mark.parametrize(("drain_seconds", "second_signal"), [(0.3, False), (600, True)])
def test_a_stream_that_outlasts_the_drain_is_told_so(start_backend, model, drain_seconds, second_signal):
    backend = start_backend(config=f"[backend]\ndrain_seconds = {drain_seconds}")
    model.script(Reply(["Half"], ending="hang"))
    with backend.stream() as response:
        chunks = response.iter_bytes()
        assert text_of(parse_events(next(chunks))) == "Half"
        backend.process.send_signal(signal.SIGTERM)
        if second_signal:
            eventually(lambda: "Draining" in backend.log)
            backend.process.send_signal(signal.SIGINT)
        assert [event["kind"] for event in parse_events(b"".join(chunks))] == ["streamInterrupted"]
    assert backend.process.wait(30) == 0
    assert backend.audit_lines[0]["outcome"] == "streamInterrupted"


def test_metrics_count_dialogs_and_need_a_token(backend):
    backend.dialog(personalRules="Rhyme.")
    assert metric(backend, 'pillion_dialogs_total{model="env/mock",outcome="end"}') == 1
    assert metric(backend, 'pillion_tokens_total{direction="input",model="env/mock"}') == 10
    assert metric(backend, 'pillion_rule_injections_total{result="injected"}') == 1
    assert backend.request("GET", "/metrics", token=None).status_code == 401
