"""The Rules page in Chromium, against the real process."""

import re

from playwright.sync_api import expect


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
