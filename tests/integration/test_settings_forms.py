"""A save changes what was asked, all of it or none, and says what is then in force."""

import tomllib
from unittest.mock import Mock

import keyring
import pytest

from pillion.core.errors import WriteFailed
from pillion.core.home import Home
from pillion.providers.keys import Keys
from pillion.providers.setup import ProviderSetup
from pillion_protocol.settings import SaveProviderParams
from tests.support import file_keyring
from tests.support.model import Reply

URL = "http://127.0.0.1:9/v1"
WORK = {"base_url": URL, "timeout_seconds": 5}
SHAPES = {
    "tables": f'[providers.work]\nbase_url = "{URL}"  # why\ntimeout_seconds = 5\n\n# Never these\n[tools]\n',
    "inline": f'providers = {{ work = {{ base_url = "{URL}", timeout_seconds = 5 }} }}\n# Never these\n[tools]\n',
    "dotted": f'providers.work.base_url = "{URL}"\nproviders.work.timeout_seconds = 5\n# Never these\n[tools]\n',
}


def written(home):
    return tomllib.loads((home / "config.toml").read_text())


def test_each_shape_of_toml_is_changed_only_where_asked(spawn, home, write):
    sidecar = spawn({})
    for text in SHAPES.values():
        write(home / "config.toml", f'model = "large"\n{text}')
        sidecar.call("saveProvider", name="work", apiKeyEnv="K", makeDefault=True)
        assert written(home) == {"model": "large", "providers": {"work": {**WORK, "api_key_env": "K"}}, "tools": {}}
        assert sidecar.call("saveProvider", name="more", baseUrl=URL, makeDefault=False)["model"] == "work/large"
        assert sidecar.call("saveProvider", name="more", model="small")["model"] == "work/large"
        sidecar.call("saveProvider", name="work", apiKeyEnv="", clear=["timeoutSeconds"])
        assert written(home)["providers"]["work"] == {"base_url": URL}
        sidecar.call("saveProvider", name="more", makeDefault=True)
        assert sidecar.call("saveProvider", name="work", makeDefault=True)["model"] == "work/large"
        for name in ("work", "more"):
            sidecar.call("removeProvider", name=name)
        assert (home / "config.toml").read_text().endswith("# Never these\n[tools]\n")


def test_a_save_keeps_the_encoding_and_line_ends(sidecar, home, write):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        write(home / "config.toml", "# 注\r\n[rules]\r\nmax_length = 9 # why\r\n".encode(encoding))
        sidecar.call("saveSetting", key="rules.max_length", value=10)
        assert (home / "config.toml").read_bytes() == "# 注\r\n[rules]\r\nmax_length = 10 # why\r\n".encode(encoding)


def test_a_stale_or_faulty_form_saves_nothing(spawn, home):
    sidecar = spawn(file_keyring.ENVIRONMENT)
    stale = sidecar.call("saveProvider", name="a", baseUrl=URL, apiKey="sk-1")["revision"]
    fresh = sidecar.call("saveSetting", key="tools.deny", value=["x"], expectedRevision=stale)["revision"]
    before = (written(home), file_keyring.stored())
    good, bad = {"key": "tools.deny"}, {"key": "records.timezone", "value": "Mars/Base"}
    refusals = [
        sidecar.error("saveSettings", changes=[good], expectedRevision=stale),
        sidecar.error("saveProvider", name="a", apiKey="sk-2", expectedRevision=stale),
        sidecar.error("removeProvider", name="a", expectedRevision=stale),
        sidecar.error("saveProvider", name="a", apiKey="sk-2", create=True),
        sidecar.error("saveSettings", changes=[good, bad], expectedRevision=fresh),
        sidecar.error("saveProvider", name="a", apiKey="sk-2", contextTokens=1),
        sidecar.error("saveProvider", name="a", apiKeyEnv="sk-pasted"),
    ]
    assert [each.kind for each in refusals] == ["conflict"] * 4 + ["invalid"] * 3
    assert (written(home), file_keyring.stored()) == before


def test_a_key_is_put_back_when_the_file_cannot_be_written(home, monkeypatch):
    keyring.set_keyring(file_keyring.FileKeyring())
    folder = Home(home)
    setup = ProviderSetup(folder, Keys(folder))
    try:
        setup.save(SaveProviderParams(name="a", base_url=URL, api_key="sk-1"))
        before = file_keyring.stored()
        monkeypatch.setattr("pillion.core.config_edit.overwrite", Mock(side_effect=WriteFailed("The disk is full.")))
        with pytest.raises(WriteFailed):
            setup.save(SaveProviderParams(name="a", api_key="sk-2", model="new"))
        assert file_keyring.stored() == before != {}
    finally:
        keyring.core.init_backend()
        folder.close()


def test_presets_can_be_added_twice_and_prices_set(spawn, home):
    sidecar = spawn({"AZURE_OPENAI_API_KEY": "sk-1", "MINIMAX_API_KEY": "sk-2"})
    price = {"input": 1.5, "output": 2.0, "cacheRead": 0.1}
    settings = sidecar.call("saveProvider", name="minimax-cn", create=True, prices={"M2.7": price})
    assert {preset["name"]: preset["freeName"] for preset in settings["presets"]}["minimax-cn"] == "minimax-cn-2"
    assert "RESOURCE.openai.azure.com" in sidecar.error("saveProvider", name="azure").message
    minimax, azure, _ = sidecar.call("saveProvider", name="azure", baseUrl="https://me.openai.azure.com/")["providers"]
    assert (minimax["kind"], minimax["hasKey"], minimax["prices"]) == ("anthropic", True, {"M2.7": price})
    assert (azure["baseUrl"], azure["hasKey"]) == ("https://me.openai.azure.com/openai/v1", True)


def test_no_provider_becomes_the_default_or_gets_anothers_text_on_a_guess(spawn, model, home, write):
    sidecar = spawn({})
    settings = sidecar.call("saveProvider", name="a", baseUrl=model.url, makeDefault=False)
    assert (settings["configured"], settings["model"]) == (False, "")
    sidecar.call("saveProvider", name="gone", baseUrl=URL)
    settings = sidecar.call("removeProvider", name="gone")
    assert (settings["model"], "No provider is the default" in settings["notices"][0]) == ("", True)
    assert sidecar.error("sendMessage", text="hi").kind == "notConfigured"

    sidecar.call("saveProvider", name="a", model="owner/name", makeDefault=True)
    for name in ("gone/mock", "gone", "typo/mock", "env"):
        assert sidecar.error("sendMessage", text="hi", model=name).kind == "notFound"
    assert model.requests == []
    for name, sent in {"owner/name": "owner/name", "a/x/y": "x/y", "plain": "plain"}.items():
        sidecar.call("sendMessage", text="hi", model=name)
        assert model.last.body["model"] == sent

    write(home / "config.toml", f'model = "gone/mock"\n[providers.a]\nbase_url = "{model.url}"')
    assert sidecar.error("sendMessage", text="hi").kind == "notConfigured"
    assert sidecar.call("saveProvider", name="a", makeDefault=True)["model"] == "a"
    assert "embedded" in sidecar.call("removeProvider", name="a")["notices"][0]


def test_a_faulty_provider_can_be_mended_or_removed(spawn, home, write):
    sidecar = spawn({})
    for method, fields in {"saveProvider": {"baseUrl": URL}, "removeProvider": {}}.items():
        write(home / "config.toml", '[providers.a]\nbase_url = "no url"')
        assert sidecar.call(method, name="a", **fields)["providers"][0].get("baseUrl") == fields.get("baseUrl")


def test_connect_tries_a_form_without_saving_it(spawn, model, home):
    sidecar, form = spawn({}), {"name": "new", "baseUrl": model.url, "apiKey": "sk-typed"}
    listed = sidecar.call("checkProvider", **form)
    assert (listed["models"], listed["answered"], model.requests) == (["mock", "mock-large"], False, [])

    model.script(Reply(calls=[("get_time", {"city": "Paris"})]))
    tried = sidecar.call("checkProvider", **form, model="mock")
    assert (tried["check"]["message"], tried["calledTool"]) == ("new/mock answers and calls tools.", True)
    assert [(sent.tool_names, sent.headers["authorization"]) for sent in model.requests] == [
        (["get_time"], "Bearer sk-typed")
    ]

    model.script(Reply(status=401, raw=[b'{"error": "wrong key"}']))
    refused = sidecar.call("checkProvider", **form, model="mock")["check"]
    assert (refused["status"], "wrong key" in refused["message"]) == ("error", True)
    assert not (home / "config.toml").exists()


def test_setup_and_doctor_name_a_variable_that_is_not_set(cli, model):
    setup = cli("setup", "work", "--base-url", model.url, "--model", "mock", "--key-env", "WORK_KEY", env={})
    doctor = cli("doctor", env={"LANG": "zh_CN.UTF-8"})
    assert (setup.returncode, "WORK_KEY is not set" in setup.stdout) == (0, True)
    assert (doctor.returncode, "错误    模型      work 没有密钥" in doctor.stdout, model.requests) == (1, True, [])


@pytest.mark.parametrize("name", ["config.toml", "policy.md"])
def test_a_dangling_link_is_no_empty_file(sidecar, model, home, tmp_path, name):
    (home / name).symlink_to(tmp_path / "absent drive" / name)
    assert "links to a missing file" in sidecar.error("sendMessage", text="hi").message
    if name == "config.toml":
        assert "links to a missing file" in sidecar.error("saveSetting", key="rules.max_length", value=9).message
    assert (model.requests, (tmp_path / "absent drive").exists()) == ([], False)


def test_a_model_without_tools_is_said_to_only_chat_until_its_server_takes_them(sidecar, model):
    refusal = b'{"error": {"message": "mock does not support tools"}}'
    model.script(Reply(status=400, raw=[refusal]))
    verdicts = [sidecar.call("checkSetup")["checks"][-1] for _ in range(2)]
    assert [(each["status"], "only chat" in each["message"]) for each in verdicts] == [("warning", True), ("ok", False)]
    assert [sent.tool_names for sent in model.requests] == [["get_time"], [], ["get_time"]]
