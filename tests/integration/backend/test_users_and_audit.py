"""`pillion backend add-user`, `list-users`, `revoke` and `audit`."""

import contextlib
import hashlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pillion.backend.schema import LAST_MIGRATION, metadata
from pillion.backend.store import BackendStore
from tests.support.model import Reply
from tests.support.sidecar import eventually


def stored_bytes(backend):
    return b"".join(path.read_bytes() for path in backend.home.rglob("*") if path.is_file())


def audit(backend, *words):
    return [json.loads(line) for line in backend.cli("audit", "--json", *words).stdout.splitlines()]


def test_a_first_start_makes_one_token_and_shows_it_once(start_backend):
    first = start_backend(token="")
    token = first.stdout.split()[-1]
    assert first.post(token).status_code == 200
    assert token not in first.log
    for header in ("", "Bearer", "Bearer wrong", f"Basic {token}", token):
        refused = first.request("GET", "/v1/models", token=None, headers={"authorization": header})
        assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    for method, path in (("POST", "/v1/dialog"), ("GET", "/v1/rules"), ("PUT", "/v1/rules"), ("DELETE", "/v1/rules")):
        assert first.request(method, path, token=None).status_code == 401

    second = start_backend(token="")
    assert second.stdout == ""
    assert second.post(token).status_code == 200


def test_a_token_is_stored_hashed_and_revoked_at_once(backend):
    token = backend.add_user("Alice@example.com")
    assert backend.post(token, user="bob", userId="bob").status_code == 200
    assert backend.audit_lines[0]["user"] == "alice@example.com"
    assert token.encode() not in stored_bytes(backend)
    assert (backend.home / "backend.db").stat().st_mode & 0o077 == 0

    again = backend.cli("add-user", "alice@example.com")
    assert (again.returncode, again.stdout, "--new-token" in again.stderr) == (1, "", True)
    assert backend.cli("revoke", "alice@example.com").returncode == 0
    assert backend.post(token).status_code == 401
    [listed] = json.loads(backend.cli("list-users", "--json").stdout)
    assert listed["revokedAt"] in backend.cli("list-users").stdout

    renewed = backend.cli("add-user", "alice@example.com", "--new-token").stdout.strip()
    assert (backend.post(renewed).status_code, backend.post(token).status_code) == (200, 401)
    assert "no user bob" in backend.cli("revoke", "bob").stderr
    assert backend.cli("add-user", "a b\x1b").returncode == 1


def test_the_trail_is_stored_without_text_and_can_be_queried(backend, model):
    alice, rules = backend.add_user("alice"), "Private rule."
    backend.dialog(alice, personalRules=rules, rulesMeta={"length": 1, "sha256": "forged"})
    model.script(Reply(raw=[b'{"error": "Bad: Private rule."}'], status=400))
    backend.dialog(personalRules=rules, messages=[{"role": "user", "content": "Private question"}])
    eventually(lambda: len(audit(backend)) == 2)

    newer, older = audit(backend)
    assert [older, newer] == backend.audit_lines
    assert older == older | {
        "user": "alice",
        "model": "env/mock",
        "outcome": "end",
        "rulesInjected": True,
        "rulesLength": len(rules),
        "rulesSha256": hashlib.sha256(rules.encode()).hexdigest(),
        "inputTokens": 10,
        "outputTokens": 2,
    }
    assert audit(backend, "--user", "Alice", "--since", "1h") == audit(backend, "--until", newer["time"]) == [older]
    assert audit(backend, "--outcome", "provider") == audit(backend, "--limit", "1") == [newer]
    assert "alice" in backend.cli("audit").stdout
    assert backend.cli("audit", "--since", "last week").returncode == 2
    assert b"Private" not in stored_bytes(backend) + backend.log.encode()


def test_entries_past_the_retention_are_deleted(start_backend):
    first = start_backend(config="[backend]\naudit_retention_days = 30")
    first.dialog()
    first.dialog()
    eventually(lambda: len(audit(first)) == 2)
    with contextlib.closing(sqlite3.connect(first.home / "backend.db")) as database, database:
        database.execute("UPDATE audit SET time = '2020-01-01T00:00:00.000Z' WHERE id = 1")
    second = start_backend()
    eventually(lambda: audit(second) == first.audit_lines[1:])


def test_several_processes_can_make_the_database_at_once(cli):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda name: cli("backend", "add-user", name), "abcd"))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 4
    assert len(json.loads(cli("backend", "list-users", "--json").stdout)) == 4


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("mysql://user:hunter2@127.0.0.1/db", "PILLION_DATABASE_URL"),
        ("hunter2", "PILLION_DATABASE_URL"),
        ("postgresql://user:hunter2@/db?host={empty}", "The database failed"),
    ],
)
def test_a_wrong_database_url_is_explained_without_its_password(cli, workspace, url, said):
    result = cli("backend", "list-users", env={"PILLION_DATABASE_URL": url.format(empty=workspace)})
    assert (result.returncode, said in result.stderr) == (1, True)
    assert "hunter2" not in result.stderr
    assert "Traceback" not in result.stderr


def test_the_migrations_build_the_schema_and_a_newer_database_is_refused(home, cli):
    with contextlib.closing(BackendStore(home)) as store, store.transaction() as connection:
        context = MigrationContext.configure(connection)
        assert (context.get_current_revision(), compare_metadata(context, metadata)) == (LAST_MIGRATION, [])
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "newer Pillion" in cli("backend", "list-users").stderr


def test_revoking_the_default_user_says_that_the_fixed_token_still_works(backend):
    stored = backend.add_user("default")
    assert "PILLION_BACKEND_TOKEN" in backend.cli("revoke", "default").stderr
    assert (backend.post(stored).status_code, backend.post().status_code) == (401, 200)
