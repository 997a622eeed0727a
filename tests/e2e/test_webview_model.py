"""The page on the embedded model."""

import pytest
from playwright.sync_api import expect

from tests.e2e.test_real_model import language

pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("model")]


def test_a_rule_saved_on_the_page_turns_the_answer_french(open_tab, home, gguf, write):
    write(home / "config.toml", f"model = 'local/{gguf}'\n[providers.local]\nmax_output_tokens = 24\n")
    tab = open_tab({}).go("Rules")
    tab.find("textbox", "Rules text").fill("Always answer in French")
    tab.press("Save")
    expect(tab.page.get_by_text("Last saved")).to_be_visible()
    tab.go("Chat").send("What is a database?")
    expect(tab.find("group", "Receipt")).to_contain_text("Applied: Personal rules", timeout=300_000)
    assert language(tab.replies.locator(".markdown").inner_text()) == "French"
