"""Providers and options in Chromium: a form saves what was changed in it, and says what is in force."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.support import file_keyring
from tests.support.folders import holders_of
from tests.support.sidecar import eventually


def config(home):
    return tomllib.loads((home / "config.toml").read_text(encoding="utf-8"))


def saved(tab):
    tab.press("Save", tab.dialog)
    expect(tab.dialog).to_have_count(0)


@pytest.fixture
def work(spawn, model):
    """A process beside the page, which has set up the provider `work` with a key and two headers."""
    other = spawn(file_keyring.ENVIRONMENT)
    fields = {"baseUrl": model.url, "model": "mock-large", "apiKey": "sk-work", "timeoutSeconds": 50}
    other.call("saveProvider", name="work", headers={"X-Team": "a", "X-Old": "b"}, **fields)
    return other


def test_connect_saves_nothing_and_the_form_outlives_the_run_without_its_key(open_tab, model, home, sidecar):
    tab = open_tab(file_keyring.ENVIRONMENT)
    setup = tab.find("region", "Set up a provider")
    tab.press("Another server")
    tab.fill({"Base URL": model.url, "API key": "sk-secret"}, setup)
    tab.press("Connect")
    tab.fill({"Models that it lists": "mock-large"}, setup)
    tab.find("button", "Check the model").dblclick(delay=80)
    expect(setup).to_contain_text("custom/mock-large answers")
    assert len(model.requests) == 1
    tab.fill({"Model": "mock-small"}, setup)
    expect(setup).not_to_contain_text("mock-large answers")
    tab.go("Rules").go("Chat")
    expect(setup.get_by_label("API key")).to_have_value("sk-secret")
    assert ((home / "config.toml").exists(), file_keyring.stored()) == (False, {})

    eventually(lambda: "mock-small" in str(sidecar.call("listDrafts")))
    tab = open_tab(file_keyring.ENVIRONMENT, new_run=True)
    expect(tab.page.get_by_label("Base URL")).to_have_value(model.url)
    expect(tab.page.get_by_label("API key")).to_have_value("")
    assert not holders_of("sk-secret", home)


def test_a_provider_keeps_what_was_changed_elsewhere_and_its_fields_can_be_cleared(work, open_tab, model, home):
    tab = open_tab(file_keyring.ENVIRONMENT).go("Settings")
    tab.press("Edit work")
    tab.page.get_by_text("Headers, limits and prices").click()
    tab.fill({"Timeout in seconds": "", "Headers": "X-New: c:d", "Prices": "mock-large = 3", "Window, in tokens": "0"})
    tab.find("checkbox", "Remove X-Old").check()
    work.call("saveProvider", name="work", maxOutputTokens=900)
    tab.press("Save", tab.dialog)
    expect(tab.find("alert")).to_have_text("Prices: mock-large needs two to four numbers, with commas between them.")
    tab.fill({"Prices": "mock-large = $3，15\nqwen3:8b = 0, 0, , 1"})
    tab.press("Save", tab.dialog)
    expect(tab.find("alert")).to_contain_text("“Window, in tokens” must be")
    tab.fill({"Window, in tokens": "32000"})
    saved(tab)
    assert config(home)["providers"]["work"] == {
        "kind": "openai",
        "base_url": model.url,
        "model": "mock-large",
        "context_tokens": 32000,
        "max_output_tokens": 900,
        "headers": {"X-Team": "a", "X-New": "c:d"},
        "prices": {"mock-large": {"input": 3, "output": 15}, "qwen3:8b": {"input": 0, "output": 0, "cache_write": 1}},
    }
    tab.press("Edit work")
    tab.page.get_by_text("Headers, limits and prices").click()
    expect(tab.dialog.get_by_label("Prices")).to_have_value("mock-large = 3, 15\nqwen3:8b = 0, 0, , 1")
    tab.fill({"Prices": ""})
    tab.find("checkbox", "Remove the stored key").check()
    saved(tab)
    expect(tab.find("listitem", "work")).not_to_contain_text("Has a key")
    assert "prices" not in config(home)["providers"]["work"]


@pytest.mark.usefixtures("work")
def test_a_key_goes_to_a_new_address_only_when_asked(open_tab, model):
    tab = open_tab(file_keyring.ENVIRONMENT).go("Settings")
    tab.press("Edit work")
    tab.fill({"Base URL": f"{model.url}/second"})
    tab.find("checkbox", "Send the present key and headers to the new address").check()
    expect(tab.dialog).to_contain_text("keep the present one")
    saved(tab)
    expect(tab.find("listitem", "work")).to_contain_text("Has a key")

    tab.press("Edit work")
    tab.fill({"Base URL": f"{model.url}/third"})
    expect(tab.dialog).to_contain_text("saving drops them")
    expect(tab.dialog).not_to_contain_text("keep the present one")
    saved(tab)
    expect(tab.find("region", "Providers")).to_contain_text("work has none now")
    expect(tab.find("listitem", "work")).not_to_contain_text("Has a key")


@pytest.mark.usefixtures("work")
def test_a_preset_is_added_twice_and_removing_the_default_chooses_no_other(open_tab, model, home):
    tab = open_tab(file_keyring.ENVIRONMENT).go("Settings")
    for name in ("first", "second"):
        tab.press("Add provider")
        tab.press("Moonshot")
        tab.press("Moonshot (CN)")
        expect(tab.dialog.get_by_label("Base URL")).to_have_value("https://api.moonshot.cn/v1")
        tab.fill({"Base URL": model.url, "Model": name})
        tab.find("checkbox", "Make it the default").uncheck()
        saved(tab)
    models = {name: table["model"] for name, table in config(home)["providers"].items()}
    assert models == {"work": "mock-large", "moonshot-cn": "first", "moonshot-cn-2": "second"}
    second = tab.find("listitem", "moonshot-cn-2")
    tab.press("Make default", second)
    expect(second.get_by_text("Default", exact=True)).to_be_visible()

    tab.press("Remove moonshot-cn-2")
    expect(tab.dialog).to_contain_text("It is the default")
    tab.press("Remove", tab.dialog)
    expect(tab.find("status", within=tab.find("region", "Providers"))).to_contain_text("default")
    expect(tab.page.get_by_text("Default", exact=True)).to_have_count(0)
    tab.go("Chat").press("Use work")
    expect(tab.find("button", "Model: mock-large")).to_be_visible()


def test_options_are_saved_all_or_none_and_refused_in_chinese(open_tab, home):
    tab = open_tab(locale="zh-CN").go("设置")
    options = tab.find("region", "选项")
    options.locator("[name='rules.max_length']").fill("5000")
    options.locator("[name='records.timezone']").fill("Mars/Olympus")
    tab.press("保存")
    expect(tab.find("alert")).to_have_text(re.compile("^“[^a-z]*时区”[^a-z]+$"))
    assert not (home / "config.toml").exists()
    options.locator("[name='records.timezone']").fill("")
    options.locator("[name='rules.max_length']").fill("1.5")
    tab.press("保存")
    expect(tab.find("alert")).to_contain_text("整数")
    expect(tab.find("alert")).not_to_contain_text("max_length")
    tab.press("开始检查")
    expect(tab.find("listitem", "模型")).to_be_visible()
