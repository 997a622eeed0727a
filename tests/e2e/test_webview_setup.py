"""The MCP servers, Skills and Settings pages in Chromium, against the real process."""

import json
import sys
import tomllib

from playwright.sync_api import expect

from tests.support import file_keyring
from tests.support.browser import NARROW
from tests.support.environment import ROOT
from tests.support.mcp_http import HttpServer
from tests.support.model import Reply
from tests.support.slow_hub import slow_hub

NOTES_SERVER = str(ROOT / "tests/support/notes_server.py")


def test_a_server_is_added_used_edited_switched_and_removed(tab, model, home):
    tab.go("MCP servers").press("Add server")
    tab.fill({"Name": "notes", "Command": sys.executable, "Arguments": NOTES_SERVER, "Environment variables": "KEY"})
    tab.press("Save")
    expect(tab.find("alert", within=tab.dialog)).to_contain_text("line 1 needs a name")
    tab.fill({"Environment variables": "KEY=a=b"})
    tab.press("Save")
    server = tab.find("listitem", "notes")
    expect(server).to_contain_text("Ready")
    server.get_by_text("1 tool").click()
    expect(server).to_contain_text("mcp__notes__find_note")
    expect(server).to_contain_text("Find the notes that hold these words.")

    model.script(Reply(calls=[("mcp__notes__find_note", {"words": "rent"})]))
    tab.go("Chat").send("Look it up")
    tab.press("Allow")
    tab.wait_until_idle()
    tab.find("group", "Tool call: mcp__notes__find_note").locator("summary").click()
    expect(tab.replies).to_contain_text("One note holds rent.")

    assert json.loads((home / "mcp.json").read_text())["mcpServers"]["notes"]["env"] == {"KEY": "a=b"}

    tab.go("MCP servers").press("Edit notes")
    tab.fill({"Command": "no-such-program"})
    expect(tab.dialog).to_contain_text("drops what was stored for the old program: KEY")
    tab.press("Save")
    expect(server).to_contain_text("was not found")
    assert "env" not in json.loads((home / "mcp.json").read_text())["mcpServers"]["notes"]
    tab.find("switch", "Use notes").click()
    expect(server).to_contain_text("Off")
    tab.press("Remove notes")
    tab.press("Remove", tab.dialog)
    expect(server).to_have_count(0)


def test_servers_are_imported_and_a_workspaces_own_wait_for_trust(open_tab, workspace, tmp_path, write):
    write(workspace / ".mcp.json", json.dumps({"mcpServers": {"own": {"command": "no-such-program"}}}))
    other = write(tmp_path / "other.json", json.dumps({"servers": {"theirs": {"command": "x", "enabled": False}}}))
    tab = open_tab(viewport=NARROW).go("MCP servers")
    expect(tab.find("listitem", "own")).to_contain_text("Not trusted")
    notice, switch = tab.page.get_by_text("once you trust the folder"), tab.find("switch", "Trust project")
    assert switch.bounding_box()["y"] + switch.bounding_box()["height"] < notice.bounding_box()["y"]
    switch.click()
    expect(tab.find("listitem", "own")).to_contain_text("Failed")

    tab.press("Import")
    tab.fill({"Config file": str(other)})
    tab.press("Import", tab.dialog)
    expect(tab.page.get_by_text("Imported theirs.")).to_be_visible()
    expect(tab.find("listitem", "theirs")).to_be_visible()


def test_a_server_is_signed_in_to_on_a_page_that_the_person_opens(tab):
    with HttpServer(tokens=set()) as remote:
        tab.go("MCP servers").press("Add server")
        tab.fill({"Name": "文档", "Connection": "Streamable HTTP", "URL": remote.url})
        tab.press("Save")
        tab.press("Sign in")
        with tab.page.context.expect_page():
            tab.find("link", "Open the sign-in page").click()
        expect(tab.find("listitem", "文档")).to_contain_text("Ready")
        assert [grant["grant_type"] for grant in remote.grants] == ["authorization_code"]
        expect(tab.page.get_by_text("asks you to visit")).to_have_count(0)


def test_a_skill_is_updated_from_its_source(tab, home, tmp_path, write):
    source = write(tmp_path / "技能包/review/SKILL.md", "---\nname: review\ndescription: 旧版\n---\nBe exact.\n")
    tab.go("Skills").press("Import")
    tab.fill({"Source": str(tmp_path / "技能包")})
    tab.press("Import", tab.dialog)
    expect(tab.find("listitem", "review")).to_contain_text("旧版")
    write(source, "---\nname: review\ndescription: 新版\n---\nBe kind.\n")
    tab.press("Update review from its source")
    expect(tab.find("listitem", "review")).to_contain_text("新版")
    assert "Be kind." in (home / "skills/review/SKILL.md").read_text(encoding="utf-8")
    source.unlink()
    tab.press("Update review from its source")
    expect(tab.find("alert")).to_be_visible()
    expect(tab.find("listitem", "review")).to_contain_text("新版")


def test_a_skill_is_added_edited_used_switched_and_another_imported(tab, model, tmp_path, write):
    tab.go("Skills").press("Add skill")
    tab.press("Add a shortcut")
    tab.fill({"ID": "notes", "Description": "Release notes", "Instructions": "Old", "Slash command": "/ship"})
    tab.fill({"Title of its card": "Write the notes", "Message that it sends": "Draft them."})
    tab.press("Save")
    tab.press("Edit notes")
    tab.fill({"Instructions": "Group changes by area."})
    tab.page.keyboard.press("Escape")
    tab.press("Cancel", tab.find("dialog", "Please confirm"))
    tab.press("Save")
    expect(tab.dialog).to_have_count(0)

    tab.go("Chat").page.get_by_text("Write the notes").click()
    tab.page.keyboard.press("Enter")
    expect(tab.find("group", "Receipt")).to_contain_text("notes")
    assert "Group changes by area." in model.last.system
    assert "Draft them." in model.last.messages[0]["content"]

    switch = tab.go("Skills").find("switch", "Use notes")
    switch.click()
    expect(switch).not_to_be_checked()
    write(tmp_path / "pack/review/SKILL.md", "---\nname: review\ndescription: Reviews code\n---\nBe exact.\n")
    tab.press("Import")
    tab.fill({"Source": str(tmp_path / "pack")})
    tab.press("Import", tab.dialog)
    expect(tab.find("listitem", "review")).to_contain_text("Reviews code")
    tab.press("Remove review")
    tab.press("Remove", tab.dialog)
    expect(tab.find("listitem", "review")).to_have_count(0)


def test_the_first_run_sets_up_a_provider(open_tab, model, home):
    tab = open_tab(file_keyring.ENVIRONMENT)
    setup = tab.find("region", "Set up a provider")
    tab.press("Another server")
    tab.fill({"Base URL": "not a URL", "API key": "sk-secret"}, setup)
    tab.press("Connect")
    expect(tab.find("alert", within=setup)).to_be_visible()
    tab.fill({"Base URL": model.url}, setup)
    tab.press("Connect")
    tab.fill({"Models that it lists": "mock-large"}, setup)
    tab.press("Save")
    expect(tab.find("button", "Model: mock-large")).to_be_visible()

    expect(tab.ask("Hello")).to_contain_text("Good answer.")
    assert (model.last.body["model"], model.last.headers["authorization"]) == ("mock-large", "Bearer sk-secret")
    assert "sk-secret" not in (home / "config.toml").read_text()
    expect(tab.go("Settings").find("listitem", "custom")).to_contain_text("Has a key")
    tab.press("Remove custom")
    tab.press("Remove", tab.dialog)
    expect(tab.find("listitem", "custom")).to_have_count(0)
    assert not file_keyring.stored()


def test_options_checks_theme_and_language(tab, home):
    options = tab.go("Settings").find("region", "Options")
    tab.fill({"Time zone of records": "Mars/Olympus", "Tools that never run": "edit_file, mcp__*"}, options)
    tab.press("Save")
    expect(tab.find("alert", within=options)).to_have_text("“Time zone of records” is not valid.")
    tab.fill({"Time zone of records": "Asia/Shanghai"}, options)
    tab.press("Save")
    expect(tab.page.get_by_text("Settings saved.")).to_be_visible()
    saved = tomllib.loads((home / "config.toml").read_text())
    assert saved == {"records": {"timezone": "Asia/Shanghai"}, "tools": {"deny": ["edit_file", "mcp__*"]}}
    tab.press("Run checks")
    expect(tab.find("region", "Check-up").get_by_text("OK", exact=True).first).to_be_visible()

    tab.press("Dark")
    tab.press("中文")
    tab.go("规则").find("textbox", "规则内容").fill("长" * 4001)
    tab.press("保存")
    expect(tab.find("alert")).to_contain_text("超过上限 4000")
    expect(tab.page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_local_model_is_downloaded_only_after_a_yes_and_shows_its_progress(open_tab):
    with slow_hub() as hub:
        tab = open_tab(hub.environment)
        tab.send("Hello")
        expect(tab.dialog).to_contain_text("0.5 GB")
        tab.press("Cancel")
        expect(tab.find("alert")).to_contain_text("no model yet")
        assert hub.downloads == 0

        tab.press("Try again")
        tab.press("Download")
        expect(tab.page.get_by_text("/ 524 MB")).to_be_visible()
        tab.press("Stop")
        expect(tab.find("progressbar")).to_have_count(0)
        expect(tab.find("article", "Your message")).to_have_text("Hello")
