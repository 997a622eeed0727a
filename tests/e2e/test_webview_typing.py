"""The chat keeps what is typed, does one thing for a double click, and says what happened out of sight."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.model import Reply

DROP = """(target, {name, bytes}) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""
NOTES = {"name": "笔记 100%.md", "mimeType": "text/markdown", "buffer": "第一行".encode()}


@pytest.fixture
def paused(tab, model):
    """A turn that waits for an approval."""
    model.script(Reply("Looking.", calls=[("write_file", {"path": "a.txt", "text": "a"})]))
    tab.send("First")
    expect(tab.find("button", "Allow")).to_be_visible()
    return tab


def said(request):
    return [message["content"] for message in request.messages if message["role"] == "user"]


def double_click(tab, name):
    """As slowly as a hand, so that the page has changed before the second click."""
    tab.find("button", name).dblclick(delay=80)


def test_text_steers_a_running_turn_and_a_file_waits_for_the_next(paused, model):
    tab = paused
    for text in ("Use tabs", "And be brief"):
        tab.send(text)
    tab.page.locator("input[type=file]").set_input_files(NOTES)
    expect(tab.find("list", "Attachments")).to_be_visible()
    tab.send("Then read this")
    waiting = tab.find("list", "Waiting messages").get_by_role("listitem")
    expect(waiting).to_contain_text(["With the next step", "With the next step", "After this turn"])
    tab.press("Allow")
    expect(tab.replies).to_contain_text(["Good answer.", "Good answer."])
    tab.wait_until_idle()
    assert said(model.requests[1]) == ["First", "Use tabs\n\nAnd be brief"]
    assert len(model.requests) == 3
    assert re.search("第一行.*Then read this", said(model.last)[-1], re.S)
    tab.page.reload()
    expect(tab.find("note", "Your addition", tab.replies.first)).to_have_text("Use tabs And be brief")
    expect(tab.composer).to_have_value("")


def test_a_stop_stores_what_steers_and_gives_back_what_waits(paused, model):
    tab = paused
    tab.send("Use tabs")
    tab.send("/today please")
    expect(tab.find("list", "Waiting messages").get_by_role("listitem")).to_have_count(2)
    tab.press("Stop")
    expect(tab.composer).to_have_value("/today please")
    expect(tab.find("note", "Your addition")).to_have_text("Use tabs")
    assert len(model.requests) == 1


def test_an_edit_outlives_the_reply_a_change_of_page_and_a_reload(paused):
    tab = paused
    tab.press("Edit message")
    editor = tab.find("textbox", "Edited message")
    editor.fill("First, but better")
    tab.press("Deny")
    tab.wait_until_idle()
    tab.go("Rules").page.go_back()
    tab.page.reload()
    expect(editor).to_have_value("First, but better")
    editor.press("Escape")
    tab.press("Discard", tab.dialog)
    expect(editor).to_have_count(0)


def test_a_message_that_was_not_stored_outlives_the_next(tab, model, home, write):
    write(home / "config.toml", "[rules\n")
    tab.page.locator("input[type=file]").set_input_files(NOTES)
    expect(tab.find("list", "Attachments")).to_be_visible()
    tab.ask("A long question")
    write(home / "config.toml", "")
    tab.ask("Another")
    expect(tab.find("article", "Your message")).to_contain_text(["A long question", "Another"])
    tab.page.reload()
    expect(tab.composer).to_have_value("A long question")
    expect(tab.find("list", "Attachments")).to_have_text(NOTES["name"])
    tab.ask("A long question")
    assert "第一行" in said(model.last)[-1]


def test_a_double_click_neither_stops_what_it_sent_nor_sends_what_is_half_typed(tab, model):
    model.script(Reply("Half a", ending="hang"))
    tab.composer.fill("First")
    double_click(tab, "Send")
    expect(tab.replies).to_contain_text("Half a")
    tab.composer.fill("Half typ")
    assert not model.last.hung_up.is_set()
    double_click(tab, "Stop")
    expect(tab.replies).to_contain_text("Stopped.")
    expect(tab.composer).to_have_value("Half typ")
    assert len(model.requests) == 1


def test_a_failure_out_of_sight_is_marked_and_keeps_its_reason(paused, model, workspace):
    tab = paused
    waiting = Reply(calls=[("run_command", {"command": "until [ -e go ]; do sleep 0.05; done"})])
    model.script(waiting, Reply.json(400, {"error": {"message": "The moon is wrong"}}))
    tab.press("Deny")
    tab.press("Allow", tab.find("group", "Approve run_command"))
    tab.press("New chat")
    (workspace / "go").touch()
    expect(tab.find("alert")).to_contain_text("A reply failed in “First”.")
    tab.page.reload()
    expect(tab.find("img", "Failed", tab.find("region", "Conversations"))).to_be_visible()
    tab.press("First")
    expect(tab.find("alert")).to_contain_text("The moon is wrong")


def test_a_hit_on_another_branch_opens_at_its_words_and_can_be_renamed(tab, model, sidecar):
    model.script(Reply("Try Kubernetes."))
    first = sidecar.call("sendMessage", conversationId="c", text="How to deploy?")
    for n in range(12):
        sidecar.call("sendMessage", conversationId="c", text=f"Detail {n}")
    sidecar.call("sendMessage", conversationId="c", text="", replaceFrom=first["userMessageId"])
    tab.find("searchbox", "Search conversations").fill("kubernetes")
    tab.find("region", "Conversations").get_by_text("Try Kubernetes.").click()
    expect(tab.replies).to_have_count(13)
    expect(tab.find("log").get_by_text("Try Kubernetes.")).to_be_in_viewport()

    tab.press("Rename")
    tab.page.keyboard.type("部署")
    tab.page.keyboard.press("Enter")
    expect(tab.find("heading", "部署")).to_be_visible()
    expect(tab.find("button", "部署")).to_be_visible()


def test_at_picks_a_file_or_folder_in_the_middle_of_a_message(tab, model, workspace, write):
    write(workspace / "docs/第3季度 说明.md", "Revenue rose.")
    write(workspace / "src/main.py", "print(1)")
    tab.composer.fill("看看，然后总结")
    for _ in "，然后总结":
        tab.composer.press("ArrowLeft")
    tab.page.keyboard.type("@季度")
    tab.page.keyboard.press("Enter")
    expect(tab.find("list", "Attachments")).to_have_text("第3季度 说明.md")
    expect(tab.page.get_by_title(str(workspace / "docs/第3季度 说明.md"))).to_be_visible()
    tab.page.keyboard.type("@src")
    expect(tab.page.get_by_role("option", name="main.py")).to_be_visible()
    tab.find("option", "src/").click()
    tab.page.keyboard.type("me@src")
    expect(tab.composer).to_have_value("看看@docs/第3季度 说明.md @src/ me@src，然后总结")
    tab.page.keyboard.press("Enter")
    expect(tab.replies).to_contain_text("Good answer.")
    assert re.search(r"Revenue rose\..*main\.py", said(model.last)[0], re.S)


def test_dropped_text_files_read_alike_however_they_were_saved(tab, model):
    savings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]
    for saving in savings:
        text = ("\ufeff" if saving == "utf-16-be" else "") + f"café 报告 {saving}.\r\n"
        tab.page.locator(".welcome").evaluate(DROP, {"name": "notes.txt", "bytes": list(text.encode(saving))})
    expect(tab.find("list", "Attachments").get_by_role("listitem")).to_have_count(4)
    tab.composer.evaluate(DROP, {"name": "old.txt", "bytes": list("报告".encode("gbk"))})
    expect(tab.find("alert")).to_contain_text("old.txt is not")
    tab.ask("Compare")
    assert all(f"\ncafé 报告 {saving}." in said(model.last)[0] for saving in savings)
