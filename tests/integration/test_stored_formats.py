import contextlib
import json
import shutil
import sqlite3

import pytest

from tests.support.backend import Backend
from tests.support.environment import ROOT

FIXTURES = sorted(path.parent for path in (ROOT / "tests" / "fixtures").glob("*/expected.json"))
# These follow from where and when the fixture was copied, or from the ranking.
UNSTORED = {"path", "lastSavedAt", "score"}


def assert_holds(actual, expected, where):
    """A later version may add fields, and may lose none."""
    if isinstance(expected, dict):
        for key in expected.keys() - UNSTORED:
            assert_holds(actual[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        for place, (one, other) in enumerate(zip(actual, expected, strict=True)):
            assert_holds(one, other, f"{where}[{place}]")
    else:
        assert actual == expected, where


def test_there_is_a_fixture():
    assert FIXTURES


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_stored_home_opens_whole_and_can_be_worked_in(fixture, home, spawn, model, tmp_path):
    expected = json.loads((fixture / "expected.json").read_bytes())
    shutil.copytree(fixture / "pillion", home)
    sidecar = spawn()
    for method, params, reply in expected["replies"]:
        key = "data" if method == "callTool" else None
        actual = sidecar.call(method, params)
        assert_holds(actual[key] if key else actual, reply[key] if key else reply, method)
    sidecar.call("sendMessage", text="Still here?", conversationId="c")
    assert [message["role"] for message in model.last.messages][:4] == ["user", "assistant", "tool", "assistant"]

    shutil.copytree(fixture / "backend", tmp_path / "backend")
    with Backend(tmp_path / "backend", model.environment()) as backend:
        new_machine = spawn({**backend.environment(expected["token"]), "PILLION_HOME": str(tmp_path / "new")})
        assert new_machine.call("syncRules")["status"] == "pulled"
        assert new_machine.call("getRules")["content"] == expected["replies"][0][2]["content"]


@pytest.mark.parametrize("damage", ["newer", "corrupt"])
def test_a_state_file_that_cannot_be_opened_is_named_and_left_alone(spawn, home, damage):
    with spawn() as sidecar:
        sidecar.call("sendMessage", text="hi")
    if damage == "newer":
        with contextlib.closing(sqlite3.connect(home / "state.db")) as database, database:
            database.execute("UPDATE versions SET version = 99")
    else:
        (home / "state.db").write_bytes(b"no database" * 1000)
    before = (home / "state.db").read_bytes()
    with spawn() as sidecar:
        error = sidecar.error("sendMessage", text="hi")
    assert (error.kind, "state.db" in error.message, (home / "state.db").read_bytes()) == ("unreadable", True, before)
