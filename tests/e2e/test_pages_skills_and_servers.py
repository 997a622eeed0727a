"""The forms of skills and MCP servers in Chromium: they keep what is typed, and save only what was changed."""

import json

from playwright.sync_api import expect

from tests.support.tool_calls import configure


def saved(tab):
    tab.press("Save", tab.dialog)
    expect(tab.dialog).to_have_count(0)


def test_a_stale_skill_form_costs_neither_window_its_text(open_tab, sidecar):
    shortcuts = [{"command": "ship", "prompt": "Draft them."}]
    sidecar.call("saveSkill", id="notes", name="Notes", systemPrompt="Old", shortcuts=shortcuts)
    tab = open_tab().go("Skills")
    tab.press("Edit Notes")
    tab.fill({"Name": "", "Instructions": "Mine", "Message that it sends": "Two\nlines"})
    tab.page.go_back()
    tab.go("Skills").page.reload()
    expect(tab.dialog.get_by_label("Message that it sends")).to_have_value("Two\nlines")

    sidecar.call("saveSkill", id="notes", description="New", systemPrompt="Theirs", shortcuts=[{"command": "go"}])
    tab.press("Save")
    expect(tab.find("alert")).to_contain_text("“Instructions” was changed elsewhere, to: Theirs")
    expect(tab.find("alert")).to_contain_text("“Shortcuts” was changed elsewhere, to: go")
    assert sidecar.call("getSkill", id="notes")["systemPrompt"] == "Theirs"
    saved(tab)
    skill = sidecar.call("getSkill", id="notes")
    assert (skill["name"], skill["description"], skill["systemPrompt"]) == ("notes", "New", "Mine")
    assert [(each["command"], each["prompt"]) for each in skill["shortcuts"]] == [("ship", "Two\nlines")]

    tab.press("Edit notes")
    tab.fill({"Instructions": "Still wanted"})
    sidecar.call("removeSkill", id="notes")
    saved(tab)
    skill = sidecar.call("getSkill", id="notes")
    assert (skill["description"], skill["systemPrompt"]) == ("New", "Still wanted")

    tab.press("Add skill")
    tab.press("Add a shortcut")
    tab.fill({"ID": "notes", "Description": "Other", "Instructions": "Other", "Slash command": "ship"})
    tab.press("Save")
    expect(tab.find("alert")).to_have_text("There is a skill named notes already.")
    tab.fill({"ID": "other"})
    saved(tab)
    expect(tab.find("listitem", "other")).to_contain_text("/ship belongs to notes")


def test_an_import_or_update_asks_before_it_replaces_or_applies_always(open_tab, sidecar, home, tmp_path, write):
    source = write(tmp_path / "pack/review/SKILL.md", "---\nname: review\ndescription: First\n---\nBe exact.\n")
    write(home.parent / ".agents/skills/shared/SKILL.md", "---\nname: shared\ndescription: For all\n---\nText\n")
    sidecar.call("saveSkill", id="review", description="My own", systemPrompt="Mine")
    tab = open_tab().go("Skills")
    row, question = tab.find("listitem", "review"), tab.find("dialog", "Please confirm")
    expect(tab.find("listitem", "shared")).to_contain_text("Shared with other assistants")
    tab.press("Import")
    tab.fill({"Source": str(tmp_path / "pack")})
    tab.press("Import", tab.dialog)
    expect(question).to_contain_text("You have other skills named review")
    tab.press("Replace", question)
    expect(row).to_contain_text("First")

    write(source, "---\nname: review\ndescription: Second\nalways: true\n---\nBe kind.\n")
    tab.press("Update review from its source")
    tab.press("Agree…")
    expect(row).not_to_contain_text("Always applied")
    tab.press("Agree", question)
    expect(row).to_contain_text("Always applied")

    sidecar.call("saveSkill", id="review", systemPrompt="Edited")
    tab.press("Update review from its source")
    expect(question).to_contain_text("You have edited review")
    tab.press("Cancel", question)
    expect(row).to_contain_text("Nothing was changed.")
    assert sidecar.call("getSkill", id="review")["systemPrompt"] == "Edited"


def test_a_servers_form_changes_only_what_was_changed_and_can_clear(open_tab, sidecar, home):
    sse = {"transport": "sse", "url": "http://127.0.0.1:1/sse", "headers": {"A": "1"}, "enabled": False}
    local = {"command": "x", "args": ["", " a"], "env": {"LAST": "1"}, "timeoutSeconds": 5, "enabled": False}
    configure(home, sse=sse, local=local)

    def stored():
        return json.loads((home / "mcp.json").read_text())["mcpServers"]

    tab = open_tab().go("MCP servers")
    tab.press("Edit sse")
    saved(tab)
    assert stored() == {"sse": sse, "local": local}
    tab.press("Edit sse")
    tab.fill({"URL": "http://127.0.0.1:1/other"})
    expect(tab.dialog).to_contain_text("drops what was stored for the old address: A")
    saved(tab)
    assert stored()["sse"] == {"type": "sse", "url": "http://127.0.0.1:1/other", "enabled": False}

    tab.press("Edit local")
    tab.fill({"Timeout in seconds": "0"})
    tab.find("checkbox", "Remove LAST").check()
    tab.page.reload()
    tab.press("Save")
    expect(tab.find("alert")).to_have_text("“Timeout in seconds” must be more than 0.")
    tab.fill({"Timeout in seconds": ""})
    sidecar.call("saveMcpServer", name="local", cwd=str(home))
    saved(tab)
    assert stored()["local"] == {"command": "x", "args": ["", " a"], "cwd": str(home), "enabled": False}

    tab.press("Add server")
    tab.fill({"Name": "local", "Command": "y"})
    tab.press("Save")
    expect(tab.find("alert")).to_have_text("There is a server named local already.")
