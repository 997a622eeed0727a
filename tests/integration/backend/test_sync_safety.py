"""Sync loses and mixes nothing when a token, a drive or the backend's database is not what it was."""

import contextlib
import shutil
import sqlite3
import tomllib

import pytest

from tests.integration.backend.test_sync import BASE, copy, desktop, laptop, save, sync, synced_text, text
from tests.support import file_keyring
from tests.support.sidecar import eventually

__all__ = ["desktop", "laptop"]


def copy_database(source, target):
    with contextlib.closing(sqlite3.connect(source)) as one, contextlib.closing(sqlite3.connect(target)) as other:
        one.backup(other)


def test_another_users_token_syncs_nothing_until_the_account_is_switched(machine, backend):
    alice, bob = backend.add_user("alice"), backend.add_user("bob")
    bobs = machine("bob", backend.environment(bob))
    save(bobs, "Bob's.", "jvm")
    sync(bobs)
    editor, terminal = (machine("alice", file_keyring.ENVIRONMENT) for _ in range(2))
    terminal.call("saveProvider", name="team", kind="backend", baseUrl=backend.url, apiKey=alice)
    save(editor, "Alice's.")
    sync(editor)

    terminal.call("saveProvider", name="team", apiKey=bob)
    save(editor, "Alice's, later.")
    for _ in range(2):
        assert "switch-account" in editor.error("syncRules").message
    assert (editor.call("getSyncState")["otherAccount"], text(editor, "jvm"), sync(bobs)) == (True, "", "unchanged")
    assert "later" not in backend.request("GET", "/v1/rules", alice).text

    renewed = backend.cli("add-user", "alice", "--new-token").stdout.strip()
    terminal.call("saveProvider", name="team", apiKey=renewed)
    assert sync(editor) == "pushed"

    terminal.call("saveProvider", name="team", apiKey=bob)
    conflicts = editor.call("syncRules", switchAccount=True)["conflicts"]
    assert ([each["scope"] for each in conflicts], sync(bobs)) == (["global", "jvm"], "unchanged")


@pytest.mark.parametrize("newer", [BASE + "Never force-push.\n", ""])
def test_a_restored_backend_that_has_moved_on_is_a_conflict(laptop, desktop, backend, tmp_path, newer):
    copy_database(backend.home / "backend.db", tmp_path / "backup.db")
    save(laptop, newer)
    sync(laptop)
    copy_database(tmp_path / "backup.db", backend.home / "backend.db")
    for word in ("terse", "short")[: 2 if newer else 1]:
        save(desktop, BASE.replace("brief", word))
        assert sync(desktop) == "pushed"
    assert [sync(laptop), sync(laptop), text(laptop)] == ["conflict", "conflict", newer]
    assert laptop.call("resolveSyncConflict", keep="local")["status"] == "pushed"
    assert (sync(desktop), text(desktop)) == ("pulled", newer)


def test_an_absent_drive_empties_nothing(machine, backend, tmp_path, write):
    drive = write(tmp_path / "drive" / "rules.md", BASE).parent
    write(tmp_path / "laptop" / "config.toml", f"[rules]\npath = '{drive / 'rules.md'}'")
    assert sync(machine("laptop", backend.environment())) == "pushed"
    shutil.move(drive, tmp_path / "away")
    for leave_mount_point in (lambda: None, drive.mkdir):
        leave_mount_point()
        restarted = machine("laptop", backend.environment())
        assert ("connect its drive" in restarted.call("syncRules")["error"], synced_text(backend)) == (True, BASE)
    assert list(drive.iterdir()) == []


def test_a_scopes_globs_sync_with_it(laptop, desktop, backend, write):
    def scopes(sidecar):
        return tomllib.loads((sidecar.home / "config.toml").read_text()).get("scopes")

    write(desktop.home / "config.toml", "# Mine\n")
    laptop.call("saveSetting", key="scopes.web.globs", value=["*.css", "*.html"])
    assert laptop.call("getSyncState")["pending"]
    assert [sync(laptop), sync(desktop), scopes(desktop)] == ["pushed", "pulled", scopes(laptop)]

    # As a sidecar that knows no globs writes it.
    body = {**copy(backend), "scopes": {"global": {"content": BASE}, "web": {"content": "Use rem."}}}
    backend.request("PUT", "/v1/rules", json=body).raise_for_status()
    laptop.call("saveSetting", key="scopes.web.globs", value=["*.css"])
    desktop.call("saveSetting", key="scopes.web.globs", value=["*.css", "*.html", "*.vue"])
    assert [sync(laptop), sync(desktop), sync(laptop)] == ["merged", "merged", "pulled"]
    assert scopes(laptop) == scopes(desktop) == {"web": {"globs": ["*.css", "*.vue"]}}

    laptop.call("removeScope", name="web")
    assert [sync(laptop), sync(desktop), (desktop.home / "config.toml").read_text()] == ["pushed", "pulled", "# Mine\n"]
    assert not (desktop.home / "prompts" / "web.md").exists()


def test_each_window_hears_of_sync_in_its_language(laptop, backend, spawn):
    chinese = spawn({**backend.environment(), "PILLION_HOME": str(laptop.home)}, locale="zh-CN")
    laptop.process.kill()
    chinese.call("setSync", automatic=True)
    assert backend.cli("revoke", "default", "--erase").returncode == 0
    assert b"French" not in b"".join(path.read_bytes() for path in backend.home.glob("backend.db*"))
    save(chinese, "More.")
    assert "已被清除" in eventually(lambda: chinese.heard("window/showMessage"))[0]["message"]
    assert "已被清除" in chinese.call("getSyncState")["error"]
    assert "erased" in spawn({**backend.environment(), "PILLION_HOME": str(laptop.home)}).call("getSyncState")["error"]


def test_a_dangling_policy_stops_dialogs(backend, model, tmp_path):
    (backend.home / "policy.md").symlink_to(tmp_path / "absent" / "policy.md")
    assert (backend.post().status_code, backend.request("GET", "/readyz").status_code) == (503, 503)
    assert model.requests == []
