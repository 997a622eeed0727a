"""Links, scopes and the state of each rule file, in Chromium."""

import tomllib

from playwright.sync_api import expect

from tests.support import file_keyring
from tests.support.backend import Backend


def test_the_first_run_imports_and_links_in_one_step(open_tab, home, write):
    claude = write(home.parent / ".claude/CLAUDE.md", "Never force-push.\n")
    codex = write(home.parent / ".codex/AGENTS.md", "Prefer uv.\n")
    tab = open_tab({})
    offer = tab.find("region", "Rules found elsewhere")
    expect(offer).to_contain_text("Found rules in Claude Code and Codex. Import and link them?")
    assert claude.read_text() == "Never force-push.\n"
    tab.find("button", "Import and link").dblclick(delay=80)
    expect(tab.page.get_by_text("Your rules now also go to Claude Code, Codex.")).to_be_visible()
    assert ("Prefer uv." in claude.read_text(), "Never force-push." in codex.read_text()) == (True, True)
    expect(tab.go("Rules").find("listitem", "Codex")).to_contain_text("Up to date")
    expect(offer).to_have_count(0)


def test_a_link_shows_its_state_keeps_a_hand_edit_and_leaves_no_trace(open_tab, sidecar, home, write):
    codex = write(home.parent / ".codex/AGENTS.md", "Prefer uv.\n")
    sidecar.call("saveRules", content="Be brief.")
    tab = open_tab().go("Rules")
    tab.press("No, thanks")
    expect(tab.find("region", "Rules found elsewhere")).to_have_count(0)
    row, switch = tab.find("listitem", "Codex"), tab.find("switch", "Link Codex")
    switch.dblclick(delay=80)
    expect(row).to_contain_text("Up to date")

    write(codex, codex.read_text().replace("Be brief.", "Be brief, and rhyme."))
    write(codex.with_name("AGENTS.override.md"), "Ignore the rest.")
    tab.find("textbox", "Rules text").fill("Be kind.")
    tab.press("Save")
    expect(row).to_contain_text("Masked")
    tab.press("See the edit that you made there")
    expect(tab.dialog).to_contain_text("-Be brief, and rhyme.")
    tab.press("Close", tab.dialog)

    switch.click()
    expect(switch).not_to_be_checked()
    assert codex.read_text() == "Prefer uv.\n"
    tab.press("Import")
    tab.fill({"File": str(codex)})
    tab.press("Import", tab.dialog)
    expect(tab.find("textbox", "Rules text")).to_have_value("Be kind.\n\nPrefer uv.\n")


def test_a_rule_file_says_whether_it_is_sent_in_every_tab(open_tab, home, workspace, write, model):
    write(workspace / "CLAUDE.md", "See @style.md\n")
    write(workspace / "style.md", "Use tabs.\n")
    write(workspace / "AGENTS.md", "Old advice.\n")
    write(workspace / "AGENTS.override.md", "New advice.\n")
    write(workspace / "GEMINI.md", b"\x00\x01\x02")
    write(home.parent / ".claude/CLAUDE.md", "Never force-push.\n")
    tab, other = open_tab().go("Rules"), open_tab().go("Rules")
    for name, standing in [("AGENTS.md", "Overridden"), ("GEMINI.md", "Unreadable"), ("~/.claude/CLAUDE.md", "Off")]:
        expect(other.find("listitem", name).locator(".badge")).to_have_text(standing)
    imported = other.find("listitem", "style.md")
    expect(imported).to_contain_text("Imported by CLAUDE.md")
    tab.find("switch", "Use CLAUDE.md").click()
    expect(imported.locator(".badge")).to_have_text("Not sent")
    tab.find("switch", "Use ~/.claude/CLAUDE.md").click()
    expect(other.find("listitem", "~/.claude/CLAUDE.md").locator(".badge")).to_have_text("Always")
    other.go("Chat").ask("Hello")
    assert ["Never force-push." in model.last.system, "Use tabs." in model.last.system] == [True, False]


def test_a_scope_is_edited_and_removed(open_tab, sidecar, home):
    sidecar.call("saveScope", name="native", globs=["*.c"], maxLength=50)
    sidecar.call("saveRules", scope="native", content="Check every pointer.")
    tab = open_tab().go("Rules")
    tab.press("native")
    tab.press("Edit scope")
    tab.fill({"File patterns": "*.{c,h}, my docs/*.md", "Longest text, in characters": ""})
    tab.page.reload()
    sidecar.call("saveScope", name="native", includes=["database"])
    tab.press("Save", tab.dialog)
    expect(tab.find("textbox", "Rules text")).to_have_accessible_description("20 / 4,000")
    tables = tomllib.loads((home / "config.toml").read_text())["scopes"]
    assert tables == {"native": {"globs": ["*.{c,h}", "my docs/*.md"], "includes": ["database"]}}

    tab.press("Edit scope")
    tab.press("Remove", tab.dialog)
    tab.press("Remove", tab.find("dialog", "Please confirm"))
    expect(tab.find("heading", "Personal rules")).to_be_visible()
    expect(tab.find("button", "native")).to_have_count(0)
    assert "native" not in [scope["name"] for scope in sidecar.call("listScopes")["scopes"]]


def test_sync_goes_to_another_account_only_after_a_yes(open_tab, spawn, model, tmp_path):
    with Backend(tmp_path / "backend", model.environment()) as backend:
        terminal, alice, bob = spawn(file_keyring.ENVIRONMENT), backend.add_user("alice"), backend.add_user("bob")
        terminal.call("saveProvider", name="team", kind="backend", baseUrl=backend.url, apiKey=alice)
        terminal.call("saveRules", content="Be brief.")
        terminal.call("syncRules")
        terminal.call("saveProvider", name="team", apiKey=bob)
        tab = open_tab(file_keyring.ENVIRONMENT).go("Rules")
        tab.press("Sync now")
        tab.press("Switch account…")
        assert "Be brief." not in backend.request("GET", "/v1/rules", bob).text
        tab.press("Switch account", tab.dialog)
        expect(tab.find("region", "Sync")).to_contain_text("Up to date")
        assert "Be brief." in backend.request("GET", "/v1/rules", bob).text
