"""The Chat page in Chromium, against the real process."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW
from tests.support.model import Reply, chunk, sse
from tests.support.sidecar import eventually

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PASTE = """(box, {type, data}) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "shot", {type}));
  box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""
KEEP_SOCKETS = """window.WebSocket = class extends WebSocket {
  constructor(address) { super(window.offline ? `${address}-wrong` : address); window.socket = this; }
};"""


def edit(old, new):
    return Reply(calls=[("edit_file", {"path": "a.py", "old_text": old, "new_text": new})])


def said(model):
    return [message["content"] for message in model.last.messages if message["role"] == "user"]


def test_markdown_code_and_reasoning(tab, model):
    text = "# Plan\n\n**注意：**先备份 &amp; `a<b`\n\n| A | B |\n|-|-|\n| 1 | 2 |\n\n```python\nif a < b:\n\tpass\n```"
    pieces = [chunk({"content": text[start : start + 3]}) for start in range(0, len(text), 3)]
    model.script(Reply(raw=sse(chunk({"reasoning_content": "Think first."}), *pieces, "[DONE]"), gap=0.002))
    reply = tab.ask("Hello")

    expect(tab.find("heading", "Plan", reply)).to_be_visible()
    expect(reply.locator("strong")).to_have_text("注意：")
    expect(reply).to_contain_text("先备份 & a<b")
    expect(reply.get_by_role("cell")).to_have_text(["1", "2"])
    expect(reply.locator(".hljs-keyword")).to_have_text(["if", "pass"])
    tab.press("Copy code")
    expect(tab.find("button", "Copied")).to_be_visible()
    assert tab.page.evaluate("navigator.clipboard.readText()") == "if a < b:\n\tpass"
    expect(reply).not_to_contain_text("Think first.")
    reply.get_by_text("Reasoning").click()
    expect(reply).to_contain_text("Think first.")


def test_ranges_products_and_addresses_in_chinese_prose_are_read_as_written(tab, model):
    links = "见https://a.example/docs，或（https://b.example/wiki/缓存）。访问http://c.example即可"
    model.script(Reply(f"需要3~5天，最多7~10天，~~两周~~。\n\n2*3*4=24，*约*一月\n\n{links}"))
    reply = tab.ask("多久？")
    expect(reply).to_contain_text("需要3~5天，最多7~10天，两周。")
    expect(reply).to_contain_text("2*3*4=24，约一月")
    expect(reply.locator("del")).to_have_text(["两周"])
    expect(reply).to_contain_text(links)
    addresses = ["https://a.example/docs", "https://b.example/wiki/缓存", "http://c.example"]
    expect(reply.locator("a")).to_have_text(addresses)


def test_markup_in_a_message_or_reply_stays_text_and_loads_nothing(tab, model):
    fetched = []
    tab.page.on("request", lambda request: fetched.append(request.url))
    markup = f'<img src="{model.url}/a.png" onerror="window.ran = 1"><script>window.ran = 1</script>'
    links = f"![chart]({model.url}/b.png) [one](javascript:void(0)) [two](java&#115;cript:0) [three](command:x)"
    model.script(Reply(f"{markup}\n\nInline {markup}\n\n{links} [docs]({model.url})\n\n{'> ' * 3000}deep"))
    reply = tab.ask(markup)

    expect(reply).to_contain_text("deep")
    expect(tab.find("article", "Your message")).to_contain_text(markup)
    expect(tab.page.locator("#app").locator("img, script")).to_have_count(0)
    assert tab.page.evaluate("window.ran") is None
    assert not [address for address in fetched if address.startswith(model.url)]

    model.script(Reply(f"Inline {markup}\n\n{links} [docs]({model.url})"))
    reply = tab.ask("Once more")
    expect(reply).to_contain_text(markup)
    addresses = reply.locator("a").evaluate_all("links => links.map((link) => link.href)")
    assert f"{model.url}/b.png" in addresses
    assert all(address.startswith(model.url) for address in addresses)


@pytest.mark.parametrize(
    ("opening", "line", "selector"),
    [
        ("", "Paragraph **w{n}**\r\n\r\n", "strong"),
        ("", "and `w{n}` 😀 ", "code"),
        ("", "{n}. Item **w{n}**\n", "ol > li > strong"),
        ("| N |\n|---|\n", "| w{n} |\n", "td"),
        ("```js\n", 'let a = "w{n}";\n\n', ".hljs-string"),
    ],
)
def test_a_long_reply_is_shown_whole_though_read_in_slices(tab, model, opening, line, selector):
    model.script(Reply(opening + "".join(line.format(n=n) for n in range(1, 1201))))
    found = tab.ask("Go on").locator(selector)
    expect(found).to_have_count(1200)
    assert [text.strip('"') for text in found.all_text_contents()] == [f"w{n}" for n in range(1, 1201)]
    expect(tab.find("group", "Receipt")).to_be_in_viewport()


def test_enter_sends_unless_it_confirms_a_composition_or_has_shift(tab, model):
    tab.composer.fill("你")
    input_method = tab.page.context.new_cdp_session(tab.page)
    input_method.send("Input.imeSetComposition", {"text": "hao", "selectionStart": 3, "selectionEnd": 3})
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    input_method.send("Input.insertText", {"text": "好"})
    # Safari's order: the composition has ended, and only the key code tells.
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    tab.composer.press("Shift+Enter")
    tab.page.keyboard.type("b")
    tab.composer.press("Enter")
    expect(tab.replies).to_contain_text("Good answer.")
    assert (len(model.requests), said(model)) == (1, ["你好\nb"])


def test_stop_keeps_the_text_and_retry_and_edit_make_branches(tab, model):
    model.script(Reply("Half a", ending="hang"), Reply("Second try"), Reply("Other answer"))
    tab.send("First")
    expect(tab.replies).to_contain_text("Half a")
    tab.press("Stop")
    expect(tab.replies).to_contain_text(re.compile(r"Half a\s*Stopped"))
    eventually(model.last.hung_up.is_set)

    tab.press("Retry")
    expect(tab.find("article", "Your message")).to_contain_text("2 / 2")
    expect(tab.replies).to_contain_text("Second try")
    tab.wait_until_idle()
    tab.press("Edit message")
    tab.find("textbox", "Edited message").fill("Other")
    tab.press("Send again")
    expect(tab.replies).to_contain_text("Other answer")
    assert said(model) == ["Other"]
    tab.press("Previous version")
    expect(tab.replies).to_contain_text("Second try")
    tab.page.reload()
    expect(tab.find("article", "Your message")).to_contain_text(re.compile(r"First\s*2 / 3"))


def test_a_failure_keeps_the_message_and_can_be_tried_again(tab, model, home, write):
    model.script(Reply("Half", ending="drop"))
    reply = tab.ask("First")
    expect(reply).to_contain_text("Half")
    expect(tab.find("alert", within=reply)).to_be_visible()
    tab.press("Try again")
    expect(tab.replies).to_contain_text("Good answer.")
    tab.wait_until_idle()

    # This one is refused before it is stored.
    write(home / "config.toml", "[rules\n")
    expect(tab.find("alert", within=tab.ask("Second"))).to_contain_text("config.toml")
    write(home / "config.toml", "")
    tab.press("Try again")
    expect(tab.replies).to_contain_text(["Good answer.", "Good answer."])
    expect(tab.replies).to_have_count(2)
    assert said(model) == ["First", "Second"]


def test_a_message_that_was_never_stored_is_back_in_the_box_after_a_reload(tab, model, home, write):
    model.script(Reply(status=401, raw=[b"{}"]))
    expect(tab.find("alert", within=tab.ask("已存下的"))).to_contain_text("PILLION_API_KEY")
    tab.page.reload()
    expect(tab.find("article", "Your message")).to_have_text("已存下的")
    expect(tab.composer).to_have_value("")

    write(home / "config.toml", "[rules\n")
    tab.ask("写了很久的问题")
    tab.composer.fill("补充")
    for _ in range(2):
        tab.page.reload()
        expect(tab.composer).to_have_value("写了很久的问题\n\n补充")


def test_an_edit_shows_its_diff_and_waits_for_the_answer(tab, model, workspace, write):
    path = write(workspace / "a.py", "x = 1\n")
    approval = tab.find("group", "Approve edit_file")
    for answer, content in [("Deny", "x = 1\n"), ("Stop", "x = 1\n"), ("Always allow", "x = 2\n")]:
        model.script(edit("x = 1", "x = 2"))
        tab.send("Change it")
        expect(tab.find("group", "Changes", approval)).to_contain_text(re.compile(r"-x = 1\s*\+x = 2"))
        tab.press(answer)
        tab.wait_until_idle()
        expect(approval).to_have_count(0)
        assert path.read_text() == content

    model.script(edit("x = 2", "x = 3"))
    card = tab.find("group", "Tool call: edit_file", tab.ask("No question now"))
    expect(tab.find("img", "Done", card)).to_be_visible()
    assert path.read_text() == "x = 3\n"

    tab.go("Settings").press("Revoke")
    expect(tab.find("button", "Revoke")).to_have_count(0)
    model.script(edit("x = 3", "x = 4"))
    tab.go("Chat").send("Ask again")
    tab.press("New chat")
    tab.press("Review")
    tab.press("Allow", approval)
    tab.wait_until_idle()
    assert path.read_text() == "x = 4\n"


def test_a_pasted_image_is_sent_and_another_file_is_refused(tab, model):
    tab.composer.evaluate(PASTE, {"type": "application/pdf", "data": PIXEL})
    expect(tab.find("alert")).to_contain_text("is not a PNG")
    large = {"name": "large.png", "mimeType": "image/png", "buffer": base64.b64decode(PIXEL) + bytes(5_000_000)}
    tab.page.locator("input[type=file]").set_input_files(large)
    expect(tab.page.get_by_text("large.png is over 5 MB")).to_be_visible()
    tab.composer.evaluate(PASTE, {"type": "image/png", "data": PIXEL})
    expect(tab.find("img", "image 1")).to_be_visible()
    tab.ask("What is this?")
    assert PIXEL.encode() in model.last.raw
    expect(tab.find("img", "image 1", tab.find("log"))).to_have_js_property("naturalWidth", 1)


def test_cards_commands_scopes_and_models_shape_the_request(open_tab, model, home, workspace, write):
    write(home / "prompts/database.md", "Name every column.")
    write(workspace / ".cursor/rules/style.mdc", "Prefer early returns.")
    tab = open_tab()
    tab.find("group", "Suggestions").get_by_text("/today").click()
    expect(tab.composer).to_have_value("/today ")
    tab.composer.fill("/wee")
    expect(tab.page.get_by_role("option", selected=True)).to_contain_text("/week")
    tab.composer.press("Enter")
    expect(tab.composer).to_have_value("/week ")

    tab.press("Scopes and rules: Rules on")
    tab.page.get_by_role("checkbox", name="database").check()
    tab.page.get_by_role("checkbox", name="style.mdc").check()
    tab.press("Model: mock")
    tab.page.get_by_role("button", name="mock-large").click()
    tab.press("Preview the request")
    preview = tab.find("group", "System text")
    expect(preview).to_contain_text("Name every column.")
    assert not model.requests
    tab.page.keyboard.press("Escape")

    tab.press("Send")
    expect(tab.find("group", "Receipt")).to_contain_text(re.compile("database.*style.mdc"))
    assert model.last.body["model"] == "mock-large"
    assert "Name every column." in model.last.system
    assert "Prefer early returns." in model.last.system
    assert "generate_weekly_review" in said(model)[0]


def test_history_is_searched_opened_exported_and_deleted(open_tab, spawn):
    tab, editor = open_tab(viewport=NARROW), spawn()
    tab.go("History")
    for text in ("和房东谈续租", "Tune the index"):
        editor.call("sendMessage", conversationId=text, text=text)
    expect(tab.find("button", "Tune the index")).to_be_visible()
    tab.find("searchbox", "Search conversations").fill("房东")
    expect(tab.find("button", "Tune the index")).to_have_count(0)
    tab.press("和房东谈续租")
    editor.call("sendMessage", conversationId="和房东谈续租", text="From the editor")
    expect(tab.replies).to_have_count(2)

    with tab.page.expect_download() as download:
        tab.press("Export as Markdown")
    assert "From the editor" in download.value.path().read_text(encoding="utf-8")

    tab.go("History").press("Delete 和房东谈续租")
    tab.press("Delete", tab.dialog)
    expect(tab.find("button", "和房东谈续租")).to_have_count(0)
    assert [found["title"] for found in editor.call("listConversations")["conversations"]] == ["Tune the index"]


def test_scrolling_up_stops_the_page_from_following(tab, model):
    model.script(Reply([f"Line {n}\n\n" for n in range(3000)], gap=0.01))
    tab.send("Count")
    expect(tab.page.get_by_text("Line 60", exact=True)).to_be_attached()
    tab.page.mouse.move(700, 300)
    tab.page.mouse.wheel(0, -100_000)
    expect(tab.find("article", "Your message")).to_be_in_viewport()
    tab.composer.press("Escape")
    tab.wait_until_idle()
    expect(tab.find("article", "Your message")).to_be_in_viewport()
    tab.press("Go to the latest message")
    expect(tab.page.get_by_text("Stopped.")).to_be_in_viewport()


def test_a_lost_connection_recovers_with_the_draft_and_the_conversation(open_tab, model):
    tab = open_tab(prepare=lambda page: page.add_init_script(KEEP_SOCKETS))
    model.script(Reply("Half a", ending="hang"))
    tab.send("First")
    expect(tab.replies).to_contain_text("Half a")
    tab.composer.fill("Second")
    tab.page.evaluate("window.offline = true; socket.close()")
    expect(tab.page.get_by_text("Reconnecting")).to_be_visible()
    expect(tab.find("button", "Send")).to_be_disabled()
    eventually(model.last.hung_up.is_set)

    tab.page.evaluate("window.offline = false")
    tab.press("Send")
    expect(tab.replies).to_contain_text(["Half a", "Good answer."])
    expect(tab.replies).to_have_count(2)
    assert said(model) == ["First", "Second"]


def test_every_reply_of_a_long_conversation_has_its_own_receipt(tab, sidecar):
    sidecar.call("saveRules", content="Be brief.")
    for n in range(30):
        sidecar.call("toggleRules", enabled=n % 3 == 0)
        sidecar.call("sendMessage", conversationId="long", text=f"Question {n}")
    tab.press("Question 0")
    summaries = [re.compile("No rules|Applied: personal-records" if n % 3 else "Personal rules") for n in range(30)]
    expect(tab.page.locator(".receipt summary")).to_have_text(summaries)
    expect(tab.find("group", "Receipt").last).to_be_in_viewport()
