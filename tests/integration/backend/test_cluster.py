"""PostgreSQL, two replicas, and nginx as deploy/nginx.conf has it."""

import contextlib
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest

from tests.support.backend import parse_events, text_of
from tests.support.cluster import nginx, postgres
from tests.support.model import Reply, chunk, sse
from tests.support.sidecar import eventually
from tests.support.stream_model import stream_model, words


@pytest.fixture
def cluster(start_backend, model, tmp_path):
    with postgres() as database, stream_model() as load:
        config = f'[providers.load]\nbase_url = "{load["PILLION_BASE_URL"]}"\n[backend]\nmodels = ["load/mock"]'
        environment = {**model.environment(), "PILLION_DATABASE_URL": database.url}
        # Together, so that both find the database empty.
        with ThreadPoolExecutor() as pool:
            replicas = list(
                pool.map(lambda name: start_backend(environment, tmp_path / name, config=config), ("one", "two"))
            )
        with nginx(*replicas) as front:
            yield SimpleNamespace(database=database, replicas=replicas, front=front)


def open_streams(replica):
    lines = replica.request("GET", "/metrics").text.splitlines()
    return next(int(float(line.split()[1])) for line in lines if line.startswith("pillion_open_streams"))


def read_to_end(front, token, command, received):
    """The events that arrived, even if the connection broke."""
    messages = [{"role": "user", "content": f"20 0.005 {command}"}]
    with contextlib.suppress(httpx.TransportError), front.stream(token, model="load/mock", messages=messages) as reply:
        for data in reply.iter_bytes():
            received += data
    return parse_events(bytes(received).rpartition(b"\n\n")[0])


def is_whole(events):
    return text_of(events) == "".join(words(20)) and events[-1]["type"] == "done"


class Writer:
    """Adds one line after another to a user's copy, and notes each that was acknowledged."""

    def __init__(self, front, token, name):
        self.front, self.token, self.name = front, token, name
        self.acknowledged = []

    def run(self, stop):
        for number in range(5000):
            if stop.wait(0.01):
                return
            with contextlib.suppress(httpx.TransportError):
                copy, line = self.front.request("GET", "/v1/rules", self.token).json(), f"{self.name}{number}"
                copy["scopes"].setdefault("global", {"content": ""})["content"] += f"{line}\n"
                status = self.front.request("PUT", "/v1/rules", self.token, json=copy).status_code
                assert status in (200, 409)
                if status == 200:
                    self.acknowledged.append(line)

    def wait_for(self, more):
        goal = len(self.acknowledged) + more
        eventually(lambda: len(self.acknowledged) >= goal, 60)


def test_one_replica_is_killed_under_load(cluster, machine, model):
    front, (doomed, survivor) = cluster.front, cluster.replicas
    alice, bob, carol = (doomed.add_user(name) for name in ("alice", "bob", "carol"))
    laptop, desktop = (machine(name, front.environment(alice)) for name in ("laptop", "desktop"))
    laptop.call("saveRules", content="Alice's rule.\nSecond line.\n")
    assert [home.call("syncRules")["status"] for home in (laptop, desktop)] == ["pushed", "pulled"]
    assert desktop.call("sendMessage", text="Hello")["text"] == "Good answer."
    assert "Alice's rule." in model.last.system

    stop, received = threading.Event(), [bytearray() for _ in range(40)]
    writers = [Writer(front, carol, name) for name in "ab"]
    with ThreadPoolExecutor(64) as pool:
        try:
            writing = [pool.submit(writer.run, stop) for writer in writers]
            streams = [pool.submit(read_to_end, front, bob, "held", buffer) for buffer in received]
            eventually(lambda: all(b"w10 " in buffer for buffer in received), 60)
            on_survivor = open_streams(survivor)
            assert 0 < on_survivor < 40
            writers[0].wait_for(5)
            laptop.call("saveRules", content="Alice 的规则。\nSecond line.\n")
            syncing = laptop.start("syncRules")
            doomed.kill()
            assert all(map(is_whole, pool.map(lambda _: read_to_end(front, bob, "release", bytearray()), range(20))))

            ended = [stream.result() for stream in streams]
            assert sum(map(is_whole, ended)) == on_survivor
            # The others were cut where they stood: not finished, and not begun again on the other replica.
            assert {text_of(events) for events in ended if not is_whole(events)} == {"".join(words(11))}
            writers[1].wait_for(5)
        finally:
            stop.set()
    for future in writing:
        future.result()

    stored = front.request("GET", "/v1/rules", carol).json()["scopes"]["global"]["content"].split()
    assert {line for writer in writers for line in writer.acknowledged} <= set(stored)
    assert len(stored) == len(set(stored))
    assert laptop.finish(syncing)["status"] in ("pushed", "unchanged")
    desktop.call("saveRules", content="Alice's rule.\nSecond line, changed.\n")
    assert [home.call("syncRules")["status"] for home in (desktop, laptop)] == ["merged", "pulled"]
    assert laptop.call("sendMessage", text="Hello")["text"] == "Good answer."
    assert "Alice 的规则。\nSecond line, changed." in model.last.system

    hers = front.request("GET", "/v1/rules", alice).json()
    his = front.request("GET", "/v1/rules?user=alice&userId=alice", bob, headers={"x-user": "alice"}).json()
    assert his["scopes"] == {}
    assert front.request("PUT", "/v1/rules", bob, json={**hers, "scopes": {}, "user": "alice"}).status_code == 409
    assert front.request("DELETE", "/v1/rules?user=alice", bob).status_code == 204
    assert front.request("GET", "/v1/rules", alice).json() == hers

    def audited():
        lines = survivor.cli("audit", "--json", "--user", "bob", "--limit", "0").stdout.splitlines()
        return [json.loads(line)["outcome"] for line in lines]

    eventually(lambda: audited() == ["end"] * (on_survivor + 20))


def test_nginx_streams_at_once_and_rides_out_a_drain_and_a_database_restart(cluster, model):
    front, replicas = cluster.front, cluster.replicas
    token = replicas[0].add_user("alice")
    assert front.request("GET", "/metrics").status_code == 404
    assert front.request("GET", "/v1/models", headers={"origin": "https://page.example"}).status_code == 403
    assert text_of(front.dialog(messages=[{"role": "user", "content": "x" * 5_000_000}])) == "Good answer."

    model.script(Reply(raw=sse(chunk({"content": "First"})), ending="hang"))
    with front.stream() as response:
        chunks = response.iter_bytes()
        assert text_of(parse_events(next(chunks))) == "First"
        staying, draining = sorted(replicas, key=open_streams)
        draining.process.send_signal(signal.SIGTERM)
        eventually(lambda: draining.request("GET", "/readyz").status_code == 503)
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: text_of(front.dialog(token)), range(16))) == {"Good answer."}
        hanging = model.requests[1]
    assert hanging.hung_up.wait(20)
    assert draining.process.wait(30) == 0

    cluster.database.stop()
    assert staying.request("GET", "/readyz").status_code == staying.post(token).status_code == 503
    # The fixed token needs no database, and its audit entry waits.
    staying.dialog(personalRules="During the outage.")
    cluster.database.start()
    assert staying.request("GET", "/readyz").status_code == staying.post(token).status_code == 200
    eventually(lambda: '"rulesInjected": true' in staying.cli("audit", "--json").stdout)


def test_an_untrusted_certificate_names_its_setting(backend, spawn, model):
    with nginx(backend, backend) as front:
        environment = front.environment()
        del environment["SSL_CERT_FILE"]
        message = spawn(environment).error("sendMessage", text="hi").message
    assert ("self-signed" in message, "SSL_CERT_FILE" in message, model.requests) == (True, True, [])
