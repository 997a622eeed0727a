"""The Rules page in Chromium, against the real process."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.backend import Backend
from tests.support.sidecar import eventually


def save(tab, text):
    tab.find("textbox", "Rules text").fill(text)
    tab.press("Save")
    expect(tab.page.get_by_text("Last saved")).to_be_visible()


def test_a_saved_rule_reaches_the_model_and_the_receipt_until_it_is_switched_off(tab, model, home):
    save(tab.go("Rules"), "Answer in French.")
    assert (home / "personal-rules.md").read_text() == "Answer in French."

    reply = tab.go("Chat").ask("Hello")
    expect(reply).to_contain_text("Good answer.")
    expect(tab.find("group", "Receipt", reply)).to_contain_text("Applied: Personal rules")
    assert "Answer in French." in model.last.system

    switch = tab.go("Rules").find("switch", "Use personal rules")
    switch.click()
    expect(switch).not_to_be_checked()
    tab.go("Chat").wait_until_idle()
    reply = tab.ask("Again")
    tab.find("group", "Receipt", reply).locator("summary").click()
    expect(tab.find("list", "Not applied")).to_contain_text(re.compile("Personal rules Switched off"))
    assert "Answer in French." not in model.last.system


def test_a_refused_save_and_a_reload_keep_the_draft(open_tab, home, write):
    write(home / "config.toml", "[rules]\nmax_length = 10\n")
    tab = open_tab().go("Rules")
    editor = tab.find("textbox", "Rules text")
    editor.fill("😀" * 11)
    expect(editor).to_have_accessible_description("11 / 10")
    editor.press("Control+s")
    expect(tab.find("alert")).to_contain_text("over the limit of 10")
    tab.page.on("dialog", lambda warning: warning.accept())
    tab.page.reload()
    tab.press("database")
    expect(editor).to_have_value("")
    tab.page.get_by_role("button", name="Personal rules").click()
    expect(editor).to_have_value("😀" * 11)
    save(tab, "😀" * 10)
    assert (home / "personal-rules.md").read_text(encoding="utf-8") == "😀" * 10


def test_another_windows_change_is_shown_and_never_costs_the_draft(open_tab, home):
    tab, other = open_tab().go("Rules"), open_tab().go("Rules")
    editor = tab.find("textbox", "Rules text")
    save(other, "One")
    expect(editor).to_have_value("One")

    editor.fill("Mine")
    save(other, "Theirs")
    warning = tab.find("status").filter(has_text="changed elsewhere")
    expect(warning).to_contain_text("Theirs")
    tab.press("Save")
    expect(warning).to_be_visible()
    expect(editor).to_have_value("Mine")
    assert (home / "personal-rules.md").read_text() == "Theirs"
    tab.press("Replace with my draft")
    expect(other.find("textbox", "Rules text")).to_have_value("Mine")
    expect(warning).to_have_count(0)


def test_templates_versions_and_the_file(tab, home):
    save(tab.go("Rules"), "First line")
    editor = tab.find("textbox", "Rules text")
    tab.press("Templates")
    tab.find("button", "Add", tab.dialog).first.click()
    expect(editor).to_have_value(re.compile(r"First line\n\n.+"))
    save(tab, "Second line")

    tab.press("Versions")
    expect(tab.find("group", "Changes")).to_contain_text(re.compile(r"-First line.*\+Second line", re.DOTALL))
    tab.press("Restore this version")
    expect(editor).to_have_value("First line")

    tab.press("Open file")
    tab.press("Copy path")
    eventually(lambda: tab.page.evaluate("navigator.clipboard.readText()") == str(home / "personal-rules.md"))


def test_a_new_scope_and_a_project_rules_switch(open_tab, workspace, write, sidecar):
    write(workspace / "AGENTS.md", "Use tabs.")
    tab = open_tab().go("Rules")
    tab.press("New scope")
    tab.fill({"Name": "../out", "File patterns": "*.{c,h}，docs/**"})
    tab.press("Create")
    expect(tab.find("alert", within=tab.dialog)).to_contain_text("A scope's name")
    tab.fill({"Name": "native"})
    tab.press("Create")
    expect(tab.page.get_by_text("attach *.{c,h}, docs/**")).to_be_visible()
    save(tab, "Check every pointer.")
    switch = tab.find("switch", "Use AGENTS.md")
    switch.click()
    expect(switch).not_to_be_checked()

    system = sidecar.call("previewRequest", files=[{"uri": write(workspace / "a.h", "").as_uri()}])["system"]
    assert "Check every pointer." in system
    assert "Use tabs." not in system


def test_private_rules_are_made_outside_the_workspace_and_applied(tab, model, home, workspace):
    tab.go("Rules").press("Private rules")
    tab.press("Copy path")
    path = Path(eventually(lambda: tab.page.evaluate("navigator.clipboard.readText()")))
    assert (path.is_relative_to(home), path.is_file(), list(workspace.iterdir())) == (True, True, [])
    path.write_text("本项目只用 pnpm。", encoding="utf-8")
    tab.press("Look again")
    expect(tab.find("region", "Project rules").get_by_role("switch")).to_be_checked()
    tab.go("Chat").ask("装依赖")
    assert "本项目只用 pnpm。" in model.last.system


def test_sync_shows_its_state_settles_a_conflict_and_erases(open_tab, spawn, model, tmp_path):
    with Backend(tmp_path / "backend", model.environment()) as backend:
        environment = backend.environment(backend.add_user("me"))
        tab = open_tab(environment).go("Rules")
        laptop = spawn({**environment, "PILLION_HOME": str(tmp_path / "laptop")})
        sync = tab.find("region", "Sync")
        expect(sync).to_contain_text("Not synced")
        save(tab, "Be brief.")
        tab.press("Sync now")
        expect(sync).to_contain_text("Up to date")

        assert laptop.call("syncRules")["status"] == "pulled"
        laptop.call("saveRules", content="Be thorough.")
        laptop.call("syncRules")
        save(tab, "Be kind.")
        expect(sync).to_contain_text("Changes to send")
        tab.press("Sync now")
        expect(tab.find("group", "Conflict: Personal rules")).to_contain_text(re.compile("Be kind.*Be thorough"))
        tab.press("Keep the backend's")
        expect(tab.find("textbox", "Rules text")).to_have_value("Be thorough.")

        automatic = tab.find("switch", "Sync automatically")
        automatic.click()
        expect(automatic).to_be_checked()
        tab.press("Erase…")
        tab.press("Erase", tab.dialog)
        expect(automatic).not_to_be_checked()
        new_machine = spawn({**environment, "PILLION_HOME": str(tmp_path / "new")})
        new_machine.call("syncRules")
        assert new_machine.call("getRules")["content"] == ""


def test_a_rule_file_says_its_importer_and_its_fault_once(open_tab, workspace, write):
    write(workspace / "CLAUDE.md", "Be terse.\n@style.md")
    write(workspace / "style.md", "Use tabs.")
    (workspace / "GEMINI.md").write_bytes("简短".encode("gbk"))
    tab = open_tab().go("Rules")
    assert tab.find("listitem", "style.md").inner_text().count("Imported by CLAUDE.md") == 1
    assert tab.find("listitem", "GEMINI.md").inner_text().count("it is not UTF-8") == 1
