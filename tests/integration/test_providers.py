import json
import tomllib

import pytest

from tests.support import file_keyring
from tests.support.model import MockModel
from tests.support.programs import free_port


def test_a_saved_provider_is_used_with_its_key_which_is_never_returned(spawn, model, home, write):
    write(home / "config.toml", "# My notes\n[rules]\nmax_length = 9\n")
    sidecar = spawn(file_keyring.ENVIRONMENT)
    assert sidecar.call("getSettings")["configured"] is False
    settings = sidecar.call("saveProvider", name="mine", baseUrl=f"{model.url}/", model="a/b", apiKey=" sk-1\n")
    assert (settings["model"], settings["providers"][0]["hasKey"], "sk-1" in json.dumps(settings)) == (
        "mine/a/b",
        True,
        False,
    )
    written = (home / "config.toml").read_text()
    assert ("# My notes" in written, "sk-1" in written, tomllib.loads(written)["model"]) == (True, False, "mine/a/b")
    sidecar.call("sendMessage", text="hi")
    assert (model.last.headers["authorization"], model.last.body["model"]) == ("Bearer sk-1", "a/b")
    assert [m["id"] for m in sidecar.call("listModels")["models"]] == [
        "mine/a/b",
        "mine/mock",
        "mine/mock-large",
        "local",
    ]
    assert sidecar.call("removeProvider", name="mine")["model"] == "local"
    assert file_keyring.stored() == {}


def test_a_key_goes_only_to_its_own_url(spawn, model):
    guessable = {"OPENAI_API_KEY": "sk-vendor", "ANTHROPIC_API_KEY": "sk-vendor", "PILLION_API_KEY": "sk-env"}
    sidecar = spawn({**file_keyring.ENVIRONMENT, **model.environment("anthropic"), **guessable})
    with MockModel() as other, MockModel() as moved:
        sidecar.call("saveProvider", name="openai", baseUrl=other.url, apiKey="sk-other")
        sidecar.call("sendMessage", text="hi")
        sidecar.call("sendMessage", text="hi", model="openai/x")
        sidecar.call("saveProvider", name="openai", baseUrl=moved.url)
        sidecar.call("sendMessage", text="hi", model="openai/x")
        assert model.last.headers["x-api-key"] == "sk-env"
        assert other.last.headers["authorization"] == "Bearer sk-other"
        assert "sk-" not in json.dumps(moved.last.headers)


def test_a_vendors_variable_counts_for_its_preset(spawn):
    sidecar = spawn({"DEEPSEEK_API_KEY": "sk-1"})
    sidecar.call("saveProvider", name="openrouter")
    providers = sidecar.call("saveProvider", name="deepseek", makeDefault=False)["providers"]
    assert [(p["name"], p["hasKey"]) for p in providers] == [
        ("openrouter", False),
        ("deepseek", True),
        ("local", False),
    ]
    assert sidecar.call("getSettings")["model"] == "openrouter"


def test_a_table_named_after_a_preset_has_that_presets_url(spawn, home, write):
    tables = '[providers.deepseek]\nkind = "openai"\n[providers.Ollama]\n[providers.claude]\nkind = "anthropic"'
    write(home / "config.toml", f'model = "deepseek/chat"\n{tables}')
    assert [p.get("baseUrl") for p in spawn({}).call("getSettings")["providers"]] == [
        "https://api.deepseek.com/v1",
        "http://127.0.0.1:11434/v1",
        "https://api.anthropic.com/v1",
        None,
    ]


def test_changing_a_presets_model_keeps_its_key_variable(spawn, home, write):
    write(home / "config.toml", '[providers.deepseek]\napi_key_env = "MY_KEY"')
    assert spawn({"MY_KEY": "sk-1"}).call("saveProvider", name="deepseek", model="chat")["providers"][0]["hasKey"]


def test_a_path_in_config_never_names_another_file_in_silence(spawn, home, tmp_path, write):
    write(tmp_path / "dotfiles" / "rules.md", "Mine.")
    sidecar = spawn({"DOTFILES": str(tmp_path / "dotfiles")})
    write(home / "config.toml", "[rules]\npath = '$DOTFILES/rules.md'")
    assert sidecar.call("getRules")["content"] == "Mine."
    assert sidecar.error("saveSetting", key="rules.path", value="$UNSET/a.md").kind == "invalid"
    for path, cause in {r"D:\notes\rules.md": "single quotes", "$UNSET/a.md": "is set", "～/a.md": "~/"}.items():
        write(home / "config.toml", f'[rules]\npath = "{path}"')
        error = sidecar.error("getRules")
        assert (error.kind, cause in error.message) == ("notConfigured", True)


def test_without_a_keyring_nothing_is_saved_and_the_way_out_is_named(spawn, home):
    assert "--key-env" in spawn({}).error("saveProvider", name="openai", apiKey="sk-1").message
    assert not (home / "config.toml").exists()


def test_a_key_cannot_add_a_header(spawn, model):
    sidecar = spawn({**model.environment(), "PILLION_API_KEY": "sk\r\nX-Other: 1"})
    assert (sidecar.error("sendMessage", text="hi").kind, model.requests) == ("notConfigured", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_as_people_save_it(spawn, model, home, write, encoding):
    lines = ["[providers.p]", f'base_url = "{model.url}/chat/completions"', 'model = "模型"', "extra_body.seed = 1"]
    text = "\r\n".join(lines)
    write(home / "config.toml", text.encode(encoding))
    spawn({}).call("sendMessage", text="hi")
    assert (model.last.path, model.last.body["model"], model.last.body["seed"]) == ("/v1/chat/completions", "模型", 1)


def test_a_mistake_in_config_is_named_and_never_guessed_at(spawn, home, write):
    sidecar = spawn({})
    mistakes = {
        "model = “p/x”": "line 1",
        "[provider.p]": "unknown key provider",
        '[providers.p]\nbaseurl = "http://127.0.0.1"': "providers.p.baseurl",
        '[providers.p]\nkind = "gpt"': "providers.p.kind",
        '[providers.p]\nbase_url = "127.0.0.1:8080"': "providers.p.base_url",
        '[providers.work]\nkind = "openai"\napi_key_env = "WORK_KEY"': "providers.work.base_url",
        '[providers.deepseek]\nkind = "anthropic"': "providers.deepseek.base_url",
        '[providers.p]\napi_key_env = "KEY"': "providers.p.base_url",
        '[providers.p]\nbase_url = ""': "providers.p.base_url",
        'model = "gone/x"': "provider/model",
        "[providers.a]\n[providers.b]": "provider/model",
    }
    for text, cause in mistakes.items():
        write(home / "config.toml", text)
        error = sidecar.error("previewRequest", text="hi")
        assert (error.kind, "config.toml" in error.message, cause in error.message) == ("notConfigured", True, True)


def test_save_setting_checks_before_it_writes(sidecar):
    assert sidecar.call("saveSetting", key="rules.max_length", value=10)["values"] == {"rules": {"max_length": 10}}
    assert sidecar.heard("rulesChanged")[0]["maxLength"] == 10
    for key, value in [("rules.max_length", -1), ("rules.typo", 1), ("records.timezone", "Mars/Base"), ("model.a", 1)]:
        assert sidecar.error("saveSetting", key=key, value=value).code == -32602
    assert sidecar.call("getRules")["maxLength"] == 10
    sidecar.call("saveSetting", key="rules.max_length")
    assert sidecar.call("getRules")["maxLength"] == 4000


def test_with_nothing_configured_the_editor_is_asked_before_a_download(spawn):
    sidecar = spawn({})
    sidecar.handlers["window/showMessageRequest"] = lambda params: None
    assert sidecar.error("sendMessage", text="hi").kind == "notConfigured"
    assert "1.3 GB" in sidecar.asked[0]["params"]["message"]


def test_a_missing_or_broken_model_file_is_named(spawn, tmp_path, write):
    sidecar = spawn({})
    for path in (tmp_path / "missing.gguf", write(tmp_path / "broken.gguf", "no model")):
        assert str(path) in sidecar.error("sendMessage", text="hi", model=f"local/{path}").message


def test_setup_then_doctor_then_chat(cli, model):
    env = file_keyring.ENVIRONMENT
    setup = cli("setup", "mine", "--base-url", model.url, "--model", "mock", "--key-stdin", stdin="sk-1\n", env=env)
    assert (setup.returncode, model.url in setup.stdout) == (0, True)
    checks = json.loads(cli("doctor", "--json", env=env).stdout)["checks"]
    assert {check["status"] for check in checks if check["name"] != "sandbox"} == {"ok"}
    assert cli("chat", "hi", env=env).stdout == "Good answer.\n"
    assert model.last.headers["authorization"] == "Bearer sk-1"


def test_doctor_says_what_is_wrong_and_how_to_mend_it(cli, home, model, write):
    write(home / "personal-rules.md", "规则".encode("gbk"))
    result = cli("doctor", env={"PILLION_BASE_URL": f"http://127.0.0.1:{free_port()}/v1"})
    assert result.returncode == 1
    assert ("save it as UTF-8" in result.stdout, "Check that the server is running" in result.stdout) == (True, True)
    assert "mock-large" in cli("doctor", env={**model.environment(), "PILLION_MODEL": "typo"}).stdout
