import contextlib
import itertools
import json
import random
import sqlite3
import subprocess
import threading
import time
from collections import namedtuple

import psutil
import pytest

from tests.support.model import Reply
from tests.support.programs import require_isolation
from tests.support.sidecar import eventually

MIB = 2**20
pytestmark = pytest.mark.timeout(1800)
Footprint = namedtuple("Footprint", "memory descriptors threads children files")


def footprint(sidecar, home):
    process = psutil.Process(sidecar.process.pid)
    files = sorted(path.name for path in home.rglob("*") if path.suffix != ".1")
    return Footprint(process.memory_info().rss, process.num_fds(), process.num_threads(), process.children(), files)


def one_of_many_turns(sidecar, model, chance, conversation):
    """Mostly plain turns, with tool calls, failures and cancels among them."""
    draw = chance.random()
    if draw < 0.05:
        model.script(Reply("Slow", ending="hang"))
        turn = sidecar.start("sendMessage", text="hi", conversationId=conversation)
        eventually(lambda: sidecar.events("text"))
        sidecar.notify("$/cancelRequest", id=turn.id)
        assert turn.result(20)["error"]["code"] == -32800
    elif draw < 0.1:
        model.script(Reply("Cut", ending="drop"))
        assert sidecar.error("sendMessage", text="hi", conversationId=conversation).kind == "streamInterrupted"
    else:
        model.script(*[Reply(calls=[("list_files", {})])] * (draw < 0.2))
        assert sidecar.call("sendMessage", text="hi", conversationId=conversation)["text"] == "Good answer."
    sidecar.notifications.clear()
    model.requests.clear()


def test_many_turns_leave_memory_files_and_processes_flat(cold, sidecar, model, home, long):
    chance, numbers = random.Random(1), itertools.count()

    def after(turns):
        for _ in range(turns):
            one_of_many_turns(sidecar, model, chance, f"c{next(numbers) // 20}")
        sidecar.call("sendMessage", text="a plain turn, so that one connection is open")
        return footprint(sidecar, home)

    half = 5000 if long else 250
    early, midway, late = after(300), after(half), after(half)
    assert (late.children, late.files) == (early.children, early.files)
    # The pools of threads and of connections gain one when the watcher happens to meet a turn. A leak in even the
    # rarest kind of turn would add 25.
    assert late.threads - early.threads < 8
    assert late.descriptors - early.descriptors < 8
    # Bounded caches, and garbage that waits for a full collection, fill up during the first few thousand turns, and
    # the allocator takes a MiB at a time. So only the long run can tell a slow leak.
    assert late.memory - early.memory < 4 * MIB
    assert not long or late.memory - midway.memory < 2 * MIB


class Acknowledged:
    def __init__(self):
        self.rules, self.attempted_rules = "", ""
        self.turns, self.records = [], []
        self.count = 0


def keep_writing(sidecar, chance, acknowledged, numbers):
    with contextlib.suppress(EOFError, OSError, ValueError):
        for number in numbers:
            action = chance.randrange(3)
            if action == 0:
                acknowledged.attempted_rules = f"rule {number}\n" * 200
                acknowledged.rules = sidecar.call("saveRules", content=acknowledged.attempted_rules)["content"]
            elif action == 1:
                result = sidecar.call("sendMessage", text=f"turn {number}", conversationId=f"c{chance.randrange(5)}")
                acknowledged.turns.append((result["conversationId"], result["messageId"]))
            else:
                result = sidecar.call("callTool", name="create_idea", arguments={"title": f"idea {number}"})
                acknowledged.records.append(result["data"]["row"]["id"])
            acknowledged.count += 1


def assert_valid_history(messages):
    roles = [message["role"] for message in messages]
    assert ("user", "user") not in itertools.pairwise(roles)
    for place, message in enumerate(messages):
        results = itertools.takewhile(lambda later: later["role"] == "tool", messages[place + 1 :])
        if message["role"] == "assistant":
            assert [call["id"] for call in message.get("tool_calls", [])] == [r["tool_call_id"] for r in results]


def test_kills_at_random_moments_lose_nothing_acknowledged(spawn, model, home, long):
    chance, acknowledged, numbers = random.Random(2), Acknowledged(), itertools.count()
    calls = [("list_files", {}), ("unknown", {})]
    model.default = lambda request: Reply("Looking", calls * (request.messages[-1]["content"].startswith("turn")))
    for _ in range(200 if long else 10):
        sidecar = spawn()
        acknowledged.rules, expected = sidecar.call("getRules")["content"], acknowledged.rules
        assert acknowledged.rules in (expected, acknowledged.attempted_rules)
        sidecar.call("sendMessage", text="turn that loads all that a turn needs")
        sidecar.call("callTool", name="create_idea", arguments={"title": "the same for records"})
        writer = threading.Thread(
            target=keep_writing, args=(sidecar, random.Random(chance.random()), acknowledged, numbers)
        )
        writer.start()
        enough = acknowledged.count + chance.randrange(1, 8)
        eventually(lambda enough=enough: acknowledged.count >= enough)
        time.sleep(chance.uniform(0, 0.01))
        sidecar.kill()
        writer.join()
        model.requests.clear()

    sidecar = spawn()
    assert all([acknowledged.rules, acknowledged.turns, acknowledged.records])
    for conversation in {conversation for conversation, _ in acknowledged.turns}:
        stored = {message["id"] for message in sidecar.call("getConversation", conversationId=conversation)["messages"]}
        assert stored >= {message for owner, message in acknowledged.turns if owner == conversation}
        sidecar.call("sendMessage", text="still usable?", conversationId=conversation)
        assert_valid_history(model.last.messages)
    for record in acknowledged.records:
        assert not sidecar.call("callTool", name="get_personal_record", arguments={"type": "idea", "id": record})[
            "isError"
        ]
    for name in ("state.db", "personal.db"):
        with contextlib.closing(sqlite3.connect(home / name)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.fixture
def small_disk(home):
    """Home is a file system of its own. Yields a function that mounts it again with other options."""
    require_isolation()
    home.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", home], check=True)
    yield lambda options: subprocess.run(["mount", "-o", f"remount,{options}", home], check=True)
    subprocess.run(["umount", "--lazy", home], check=True)


def write_everything(sidecar, text):
    sidecar.call("saveRules", content=text)
    sidecar.call("sendMessage", text=text, conversationId="c")
    assert not sidecar.call("callTool", name="create_idea", arguments={"title": text})["isError"]


def assert_refuses_writes_and_still_reads(sidecar):
    assert sidecar.error("saveRules", content="new").kind == "writeFailed"
    assert sidecar.error("toggleRules").kind == "writeFailed"
    assert sidecar.error("sendMessage", text="new", conversationId="c").kind == "writeFailed"
    assert sidecar.call("callTool", name="create_idea", arguments={"title": "new"})["data"]["kind"] == "writeFailed"
    rules = sidecar.call("getRules")
    assert (rules["content"], rules["enabled"]) == ("old", True)
    assert len(sidecar.call("getConversation", conversationId="c")["messages"]) == 2


@pytest.mark.parametrize("restart", [False, True])
def test_a_full_disk_refuses_writes_and_recovers(small_disk, spawn, home, restart):
    write_everything(sidecar := spawn(), "old")
    if restart:
        sidecar.close()
    with open(home / "ballast", "wb", buffering=0) as ballast:
        ballast.write(bytes(4 * MIB))
    sidecar = spawn() if restart else sidecar
    assert_refuses_writes_and_still_reads(sidecar)
    (home / "ballast").unlink()
    write_everything(sidecar, "newer")


def test_a_read_only_home_refuses_writes_and_recovers(small_disk, spawn):
    write_everything(sidecar := spawn(), "old")
    sidecar.close()
    small_disk("ro")
    assert_refuses_writes_and_still_reads(sidecar := spawn())
    small_disk("rw")
    write_everything(sidecar, "newer")


def test_a_client_that_stops_reading_pauses_its_stream_and_nothing_else(spawn, model, home):
    sidecar = spawn()
    words = ["x" * 1000] * 20_000
    model.script(Reply(words))
    sidecar.reading.clear()
    turn = sidecar.start("sendMessage", text="hi")
    eventually(lambda: model.requests)
    time.sleep(1)
    sidecar.start("saveRules", content="still served")
    eventually(lambda: (path := home / "personal-rules.md").exists() and path.read_text() == "still served")
    assert not turn.done()
    [stored] = (other := spawn()).call("listConversations")["conversations"]
    so_far = other.call("getConversation", conversationId=stored["conversationId"])["messages"][-1]["text"]
    assert len(so_far) < len("".join(words)) / 2
    sidecar.reading.set()
    assert sidecar.finish(turn)["text"] == "".join(words)


def test_no_log_holds_private_text_even_at_debug_level(spawn, model, home, capfd):
    marker = "MARKER7f3a"
    sidecar = spawn({**model.environment(), "PILLION_LOG_LEVEL": "debug", "PILLION_API_KEY": f"key-{marker}"})
    sidecar.call("saveRules", content=marker)
    sidecar.call("saveRules", content=marker, scope="database")
    calls = [("create_idea", {"title": marker}), ("search_personal_data", {"text": marker}), (marker, {marker: marker})]
    model.script(Reply(marker, calls), Reply(status=500, raw=[marker.encode()]), Reply(marker, ending="drop"))
    sidecar.error("sendMessage", text=marker, scopes=["database"], files=[{"uri": "untitled:1", "text": marker}])
    sidecar.error("saveRules", content=marker * 1000)
    sidecar.error("sendMessage", text={marker: marker})
    sidecar.error(marker)
    sidecar.call("listConversations", query=marker)
    sidecar.call("callTool", name="record_experience", arguments={"title": marker, "rating": marker})
    body = json.dumps({"text": marker}).encode()[:-1]
    sidecar.write_raw(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    sidecar.close()
    logs = "".join(path.read_text() for path in (home / "logs").iterdir())
    assert "DEBUG" in logs
    assert marker.lower() not in (logs + "".join(capfd.readouterr())).lower()
