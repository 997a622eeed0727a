"""A key goes only to the provider that it was given for."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import file_keyring
from tests.support.environment import ROOT
from tests.support.model import MockModel, Reply
from tests.support.programs import program
from tests.support.sidecar import PILLION

KEYRING = file_keyring.ENVIRONMENT


@pytest.fixture
def other():
    with MockModel() as server:
        yield server


def key_sent(sidecar, server, name=None):
    sidecar.call("sendMessage", text="hi", model=name)
    return server.last.headers.get("authorization", "").removeprefix("Bearer ")


def test_providers_and_homes_at_one_address_keep_their_own_keys(spawn, model, tmp_path):
    here, there = spawn(KEYRING), spawn({**KEYRING, "PILLION_HOME": str(tmp_path / "there")})
    for sidecar, name, key in [(here, "a", "sk-a"), (here, "b", "sk-b"), (there, "a", "sk-there"), (here, "c", None)]:
        sidecar.call("saveProvider", name=name, baseUrl=model.url, model="mock", apiKey=key)
    assert [key_sent(here, model, name) for name in "abc"] == ["sk-a", "sk-b", ""]
    here.call("removeProvider", name="a")
    assert [key_sent(here, model, "b"), key_sent(there, model)] == ["sk-b", "sk-there"]
    assert "sk-a" not in json.dumps(file_keyring.stored())


def test_keys_stored_by_address_are_found_and_go_with_their_last_provider(spawn, model, home, tmp_path, write):
    write(Path.home() / "keyring.json", json.dumps({model.url: "sk-old"}))
    config = "".join(f'[providers.{name}]\nbase_url = "{model.url}"\n' for name in "ab")
    for folder in (home, tmp_path / "there"):
        write(folder / "config.toml", f'model = "a/mock"\n{config}')
    here, there = spawn(KEYRING), spawn({**KEYRING, "PILLION_HOME": str(tmp_path / "there")})
    assert here.call("getSettings")["providers"][0]["hasKey"]
    assert file_keyring.stored() == {model.url: "sk-old"}
    assert key_sent(there, model) == "sk-old"

    here.call("saveProvider", name="new", baseUrl=model.url, makeDefault=False)
    here.call("removeProvider", name="a")
    assert [key_sent(here, model, name) for name in ("b/mock", "new/mock")] == ["sk-old", ""]
    for name in ("b", "new"):
        here.call("removeProvider", name=name)
    assert key_sent(there, model) == "sk-old"
    there.call("removeProvider", name="a")
    assert file_keyring.stored() == {}


def test_a_key_replaced_by_another_process_counts_at_once(spawn, model):
    editor, terminal = spawn(KEYRING), spawn(KEYRING)
    for key in ("sk-1", "sk-2", ""):
        terminal.call("saveProvider", name="a", baseUrl=model.url, model="mock", apiKey=key)
        assert key_sent(editor, model) == key


@pytest.mark.parametrize("own_key", ["sk-other", None])
def test_the_general_variable_stays_with_its_provider(spawn, model, other, home, write, own_key):
    write(home / "config.toml", f'[providers.first]\nbase_url = "{model.url}"\nmodel = "mock"')
    sidecar = spawn({**KEYRING, "PILLION_API_KEY": "sk-first"})
    for method in ("saveProvider",) if own_key else ("checkProvider", "saveProvider"):
        sidecar.call(method, name="other", baseUrl=other.url, model="mock", apiKey=own_key)
    assert [key_sent(sidecar, other), key_sent(sidecar, model, "first")] == [own_key or "", "sk-first"]
    sidecar.call("removeProvider", name="first")
    assert key_sent(sidecar, other) == (own_key or "")
    assert not [sent for sent in other.requests if "sk-first" in str(sent.headers)]


def test_the_general_variable_moves_with_its_provider_when_asked(spawn, model, other):
    sidecar = spawn({"PILLION_API_KEY": "sk-1"})
    sidecar.call("saveProvider", name="a", baseUrl=model.url, model="mock")
    sidecar.call("saveProvider", name="a", baseUrl=other.url, keepKey=True)
    assert key_sent(sidecar, other) == "sk-1"


def test_a_new_url_has_the_key_and_headers_that_the_result_says(spawn, model, other, home, write):
    sidecar = spawn({**KEYRING, "TEAM": "team-secret"})
    headers = {"X-Team": "${env:TEAM}", "X-Plain": "plain-secret"}
    sidecar.call("saveProvider", name="a", baseUrl=model.url, model="mock", apiKey="sk-1", headers=headers)
    kept = sidecar.call("saveProvider", name="a", baseUrl=other.url, keepKey=True)
    assert (kept["providers"][0]["hasKey"], kept["notices"], key_sent(sidecar, other)) == (True, [], "sk-1")
    assert (kept["providers"][0]["headerNames"], other.last.headers["x-team"]) == (list(headers), "team-secret")

    other.script(Reply(status=401, raw=[b'{"error": "sk-1 team-secret plain-secret"}']))
    shown = sidecar.error("sendMessage", text="hi").message + json.dumps(kept)
    assert "-secret" not in shown + (home / "logs" / "pillion.log").read_text()

    moved = sidecar.call("saveProvider", name="a", baseUrl=model.url)
    assert (moved["providers"][0]["hasKey"], len(moved["notices"]), key_sent(sidecar, model)) == (False, 2, "")
    assert ("x-team" in model.last.headers, file_keyring.stored()) == (False, {})


def test_a_url_changed_by_hand_gets_no_key_and_removal_leaves_none(spawn, model, other, home, write):
    sidecar = spawn(KEYRING)
    sidecar.call("saveProvider", name="a", baseUrl=model.url, model="mock", apiKey="sk-1")
    write(home / "config.toml", (home / "config.toml").read_text().replace(model.url, other.url))
    assert key_sent(sidecar, other) == ""
    sidecar.call("removeProvider", name="a")
    assert file_keyring.stored() == {}


@pytest.mark.parametrize(("value", "cause"), [("${env:UNSET}", "UNSET"), ("${env:LINES}", "line break")])
def test_a_header_that_cannot_be_sent_is_named(spawn, model, value, cause):
    sidecar = spawn({"LINES": "a\r\nX-Other: 1"})
    sidecar.call("saveProvider", name="a", baseUrl=model.url, headers={"X-Team": value})
    assert (cause in sidecar.error("sendMessage", text="hi").message, model.requests) == (True, [])
    assert "sk-1" not in sidecar.error("saveProvider", name="a", headers={"Bearer sk-1": "x"}).message


def test_a_key_file_is_read_as_people_save_it_and_an_empty_one_changes_nothing(model):
    def setup(key):
        command = [*PILLION, "setup", "a", "--base-url", model.url, "--key-stdin", "--no-check"]
        return subprocess.run(command, input=key, env={**os.environ, **KEYRING}, capture_output=True).returncode

    assert (setup("sk-1\r\n".encode("utf-16")), setup(b"\n")) == (0, 1)
    assert file_keyring.keys() == ["sk-1"]


IN_A_DESKTOP_SESSION = """
import subprocess, sys, secretstorage
from tests.support.sidecar import PILLION, eventually

daemon, url = sys.argv[1:]
with subprocess.Popen([daemon, "--foreground", "--unlock", "--components=secrets"], stdin=subprocess.PIPE) as keyring:
    try:
        keyring.stdin.write(b"password")
        keyring.stdin.close()
        bus = secretstorage.dbus_init()
        eventually(lambda: secretstorage.check_service_availability(bus))
        count = lambda: len(list(secretstorage.search_items(bus, {"service": "pillion"})))
        setup = [*PILLION, "setup", "mine"]
        subprocess.run([*setup, "--base-url", url, "--model", "mock", "--key-stdin"], input=b"sk-real", check=True)
        assert count() == 1
        subprocess.run([*setup, "--remove"], check=True)
        assert count() == 0
    finally:
        keyring.terminate()
"""


def test_a_real_keyring_takes_a_key_gives_it_back_and_forgets_it(model, home, write, tmp_path):
    # A bus of its own that starts no service, so only the test's daemon can answer.
    rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>'
    bus = f'<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">{rules}</policy></busconfig>'
    session = [program("dbus-run-session"), f"--config-file={write(tmp_path / 'bus.conf', bus)}", "--"]
    command = [*session, sys.executable, "-c", IN_A_DESKTOP_SESSION, program("gnome-keyring-daemon"), model.url]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_KEYRING_BACKEND"}
    result = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert model.last.headers["authorization"] == "Bearer sk-real"
    assert "sk-real" not in (home / "config.toml").read_text()
