"""Sync between the sidecars of several homes, through the real backend."""

import contextlib
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sidecar import eventually

BASE = "Be brief.\nUse French.\nNo emoji.\n"


def sync(sidecar):
    return sidecar.call("syncRules")["status"]


def text(sidecar, scope=None):
    return sidecar.call("getRules", scope=scope)["content"]


def save(sidecar, content, scope=None):
    sidecar.call("saveRules", content=content, scope=scope)


def history(sidecar):
    versions = sidecar.call("listRuleHistory")["versions"]
    return [sidecar.call("diffRules", revision=version["revision"])["content"] for version in versions]


def copy(backend):
    return backend.request("GET", "/v1/rules").json()


def synced_text(backend):
    return copy(backend)["scopes"].get("global", {}).get("content")


@pytest.fixture
def laptop(machine, backend):
    sidecar = machine("laptop", backend.environment())
    save(sidecar, BASE)
    assert sync(sidecar) == "pushed"
    return sidecar


@pytest.fixture
def desktop(machine, backend, laptop):
    sidecar = machine("desktop", backend.environment())
    assert sync(sidecar) == "pulled"
    return sidecar


def test_nothing_is_sent_until_the_user_asks(machine, backend):
    sidecar = machine("laptop", backend.environment())
    save(sidecar, BASE)
    sidecar.call("sendMessage", text="Hello")
    # Longer than automatic sync would wait.
    time.sleep(2)
    assert sidecar.call("getSyncState") == {"available": True, "automatic": False, "pending": True, "conflicts": []}
    assert "pillion_syncs_total{" not in backend.request("GET", "/metrics").text


def test_without_a_backend_sync_says_so(sidecar):
    assert sidecar.call("getSyncState")["available"] is False
    assert sidecar.error("syncRules").kind == sidecar.error("setSync", automatic=True).kind == "notConfigured"
    # A remembered error would go on asking for a backend once there is one.
    assert "error" not in sidecar.call("getSyncState")


def test_rules_scopes_and_switches_follow_the_person(laptop, desktop, backend):
    assert (desktop.home / "personal-rules.md").read_text() == BASE
    assert eventually(lambda: desktop.heard("rulesChanged"))[-1]["content"] == BASE
    save(desktop, "用索引。", "数据")
    desktop.call("toggleRules", scope="jvm", enabled=False)
    desktop.call("toggleRules", enabled=False)
    assert [sync(desktop), sync(laptop), sync(laptop), sync(desktop)] == ["pushed", "pulled", "unchanged", "unchanged"]
    assert text(laptop, "数据") == "用索引。"
    assert [laptop.call("getRules", scope=scope)["enabled"] for scope in ("global", "jvm", "数据")] == [
        False,
        False,
        True,
    ]
    assert laptop.call("getSyncState")["pending"] is False

    save(laptop, "")
    assert [sync(laptop), sync(desktop), text(desktop)] == ["pushed", "pulled", ""]
    assert BASE in history(desktop)
    assert "French" not in backend.log + (laptop.home / "logs" / "pillion.log").read_text()


def test_edits_to_different_lines_merge(laptop, desktop, backend, write):
    theirs, ours = BASE.replace("brief", "terse"), BASE.replace("French", "German")
    save(laptop, theirs)
    write(desktop.home / "personal-rules.md", ours.replace("\n", "\r\n").encode("utf-16"))
    assert [sync(laptop), sync(desktop), sync(laptop)] == ["pushed", "merged", "pulled"]
    merged = "Be terse.\nUse German.\nNo emoji.\n"
    assert text(laptop) == text(desktop) == synced_text(backend) == merged
    assert history(desktop)[0] == merged
    assert {BASE, theirs, ours} <= set(history(desktop))


@pytest.mark.parametrize("keep", ["local", "remote"])
def test_a_conflict_changes_neither_side_until_the_user_chooses(laptop, desktop, backend, keep):
    sides = {"remote": BASE.replace("French", "German"), "local": BASE.replace("French", "Dutch")}
    save(laptop, sides["remote"])
    sync(laptop)
    save(desktop, sides["local"])
    save(desktop, "Use indexes.", "database")
    for _ in range(2):
        state = desktop.call("syncRules")
        assert (state["status"], state["conflicts"]) == ("conflict", [{"scope": "global", **sides}])
        assert (text(desktop), synced_text(backend)) == (sides["local"], sides["remote"])
    assert copy(backend)["scopes"]["database"]["content"] == "Use indexes."

    # A change that the user has not been shown survives the choice.
    save(laptop, sides["remote"] + "Cite sources.\n")
    sync(laptop)
    assert desktop.call("resolveSyncConflict", keep=keep)["conflicts"] == []
    sync(laptop)
    assert text(laptop) == text(desktop) == sides[keep] + "Cite sources.\n"
    assert set(sides.values()) <= set(history(desktop))
    assert desktop.error("resolveSyncConflict", keep=keep).kind == "notFound"


def test_a_new_machine_never_overwrites_the_synced_rules(laptop, machine, backend, write):
    new = machine("new", backend.environment())
    save(new, "My own.")
    assert sync(new) == "conflict"
    save(new, " \n")
    assert (sync(new), text(new)) == ("pulled", BASE)

    write(new.home / "config.toml", '[rules]\npath = "elsewhere.md"')
    assert (sync(new), text(new), synced_text(backend)) == ("pulled", BASE, BASE)


def test_a_file_that_cannot_be_used_is_neither_sent_nor_replaced(laptop, desktop, backend, write):
    file = write(desktop.home / "personal-rules.md", "规则".encode("gbk"))
    save(laptop, BASE + "Cite sources.\n")
    sync(laptop)
    assert "UTF-8" in desktop.call("syncRules")["error"]
    assert (file.read_bytes(), synced_text(backend)) == ("规则".encode("gbk"), BASE + "Cite sources.\n")

    write(file, BASE)
    write(desktop.home / "config.toml", f"[rules]\nmax_length = {len(BASE)}")
    for _ in range(2):
        assert "over the limit" in desktop.call("syncRules")["error"]
    assert (text(desktop), synced_text(backend)) == (BASE, BASE + "Cite sources.\n")


def test_offline_edits_go_up_by_themselves(laptop, backend, start_backend):
    laptop.call("setSync", automatic=True)
    backend.kill()
    save(laptop, "Written on a train.")
    assert laptop.error("syncRules").kind == "provider"
    state = laptop.call("getSyncState")
    assert (state["pending"], "Cannot connect" in state["error"]) == (True, True)

    restarted = start_backend(port=backend.port)
    eventually(lambda: synced_text(restarted) == "Written on a train.", 60)
    eventually(lambda: "error" not in laptop.call("getSyncState"))


def test_a_backend_restored_from_a_backup_does_not_undo_newer_rules(laptop, backend):
    before = json.dumps(copy(backend)["scopes"])
    save(laptop, "Newer.")
    sync(laptop)
    with contextlib.closing(sqlite3.connect(backend.home / "backend.db")) as database, database:
        database.execute("UPDATE synced_rules SET revision = 1, scopes = ?", (before,))
    assert (sync(laptop), text(laptop)) == ("conflict", "Newer.")


def test_an_erased_copy_is_gone_and_no_machine_puts_it_back_unasked(laptop, desktop, backend):
    desktop.call("setSync", automatic=True)
    laptop.call("setSync", automatic=True)
    assert laptop.call("eraseSyncedRules")["automatic"] is False
    assert b"French" not in b"".join(path.read_bytes() for path in backend.home.glob("backend.db*"))

    save(desktop, BASE + "More.\n")
    assert "erased" in eventually(lambda: desktop.call("getSyncState").get("error"))
    assert desktop.call("getSyncState")["automatic"] is False
    assert (copy(backend)["scopes"], text(laptop)) == ({}, BASE)
    assert sync(desktop) == "pushed"


def test_only_one_writer_wins_a_revision(backend):
    empty = copy(backend)

    def put(content, scope="global", **fields):
        body = {**empty, "scopes": {scope: {"content": content}}, **fields}
        return backend.request("PUT", "/v1/rules", json=body).status_code

    for scope in ("../up", "", "a.b"):
        assert put("x", scope) == 422
    assert put("\0") == put("x" * 250_001) == put("x", revision=2**70) == put("x", copyId="\0") == 422
    assert put("x", padding="x" * 5_000_000) == 413
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(put, "abcdefgh"))
    assert sorted(statuses) == [200] + [409] * 7
    assert synced_text(backend) == "abcdefgh"[statuses.index(200)]


def test_two_windows_of_one_home_sync_at_once(laptop, desktop, machine, backend):
    windows = [desktop, machine("desktop", backend.environment())]
    save(laptop, BASE + "Theirs.\n")
    sync(laptop)
    save(desktop, BASE + "Ours.\n")
    replies = [(window, window.start("syncRules")) for window in windows * 2]
    assert sorted(window.finish(reply)["status"] for window, reply in replies).count("conflict") == 0
    assert text(desktop) == synced_text(backend) == BASE + "Theirs.\nOurs.\n"


def test_the_terminal_shows_and_settles_a_conflict(laptop, backend, cli, home, write):
    def run(*words):
        return cli("rules", "sync", *words, env=backend.environment())

    assert "never" in run("status").stdout
    write(home / "personal-rules.md", "Mine.\x1b[2J")
    shown = run()
    assert (shown.returncode, "Mine." in shown.stdout, BASE in shown.stdout) == (1, True, True)
    assert "\x1b" not in shown.stdout
    assert run("keep-remote").returncode == 0
    assert (home / "personal-rules.md").read_text() == BASE
    assert json.loads(run("on", "--json").stdout)["automatic"] is True
    assert "erased" in run("erase").stdout
    assert synced_text(backend) is None


def test_automatic_sync_tells_the_editor_of_a_conflict(laptop, desktop):
    desktop.call("setSync", automatic=True)
    desktop.call("saveRules", content=BASE, scope="database")
    eventually(lambda: not desktop.call("getSyncState")["pending"])
    save(laptop, BASE.replace("French", "German"))
    sync(laptop)
    save(desktop, BASE.replace("French", "Dutch"))
    assert "another machine" in eventually(lambda: desktop.heard("window/showMessage"))[0]["message"]


def test_a_sync_updates_the_links_before_it_returns(laptop, machine, backend, tmp_path):
    desktop = machine("desktop", backend.environment() | {"CODEX_HOME": str(tmp_path / "codex")})
    desktop.call("linkRules", names=["codex"])
    sync(desktop)
    assert BASE in (tmp_path / "codex/AGENTS.md").read_text()
    laptop.call("toggleRules", enabled=False)
    assert [sync(laptop), sync(desktop)] == ["pushed", "pulled"]
    assert not (tmp_path / "codex/AGENTS.md").exists()
