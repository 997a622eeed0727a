"""What is typed or chosen on the page outlives a change of page, a reload and the run."""

import tomllib

from playwright.sync_api import expect

from tests.support.folders import holders_of
from tests.support.sidecar import eventually

DENIED, LONGEST = "Tools that never run", "Longest personal rules, in characters"


def wait_until_kept(home, text):
    eventually(lambda: any(path.suffix == ".json" for path in holders_of(text, home / "page")))


def options(tab):
    return tab.find("region", "Options")


def test_theme_language_and_drafts_outlive_the_run(open_tab, home):
    tab = open_tab()
    tab.composer.fill("写到一半")
    tab.go("Settings").fill({DENIED: "delete_*"}, options(tab))
    tab.page.go_back()
    expect(tab.composer).to_have_value("写到一半")
    tab.page.go_forward()
    tab.press("Dark")
    expect(tab.page.locator("html")).to_have_attribute("data-theme", "dark")
    tab.press("中文")
    expect(tab.page.get_by_label("禁止运行的工具")).to_have_value("delete_*")
    for text in ("写到一半", "delete_*"):
        wait_until_kept(home, text)

    tab = open_tab(new_run=True)
    expect(tab.find("textbox", "消息")).to_have_value("写到一半")
    expect(tab.page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(tab.go("设置").page.get_by_label("禁止运行的工具")).to_have_value("delete_*")


def test_a_large_attachment_outlives_a_reload(tab, home):
    log = {"name": "build.log", "mimeType": "text/plain", "buffer": b"compiling\n" * 50_000}
    tab.page.locator("input[type=file]").set_input_files(log)
    wait_until_kept(home, "build.log")
    tab.page.reload()
    tab.press("Remove build.log")
    eventually(lambda: not list((home / "page").rglob("*.json")))


def test_sending_in_one_tab_leaves_the_draft_of_another(open_tab, home):
    one, other = open_tab(), open_tab()
    expect(other.composer).to_be_visible()
    one.composer.fill("Not sent yet")
    wait_until_kept(home, "Not sent yet")
    other.composer.fill("Sent soon")
    wait_until_kept(home, "Sent soon")
    other.ask("Sent soon")
    expect(open_tab(new_run=True).composer).to_have_value("Not sent yet")


def test_a_form_saves_only_its_changes_and_names_its_conflicts(open_tab, home):
    def saved():
        return tomllib.loads((home / "config.toml").read_text())

    def save(tab, fields):
        tab.fill(fields, options(tab))
        tab.press("Save", options(tab))
        expect(tab.find("button", "Discard changes")).to_have_count(0)

    one, other = open_tab().go("Settings"), open_tab().go("Settings")
    expect(options(other)).to_be_visible()
    save(one, {DENIED: "delete_*"})
    for length in ("5000", "6000"):
        save(other, {LONGEST: length})
    assert (saved()["tools"]["deny"], saved()["rules"]["max_length"]) == (["delete_*"], 6000)

    one.fill({LONGEST: "7000"}, options(one))
    one.press("Save", options(one))
    expect(one.find("alert")).to_contain_text(f"“{LONGEST}” was changed elsewhere, to: 6000")
    assert saved()["rules"]["max_length"] == 6000
    save(one, {})
    assert saved()["rules"]["max_length"] == 7000


def test_a_comma_in_a_command_pattern_parts_nothing(tab, home):
    tab.go("Settings").fill({DENIED: "run_command(cut -d, *)，delete_file"}, options(tab))
    tab.press("Save", options(tab))
    expect(tab.page.get_by_text("Settings saved.")).to_be_visible()
    saved = tomllib.loads((home / "config.toml").read_text())
    assert saved["tools"]["deny"] == ["run_command(cut -d, *)", "delete_file"]
