"""The chat in each of its states, at each width, in both themes and both languages."""

import json
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.looks import INSPECT, Looks
from tests.support.model import Reply

ANSWER = """It gave up after one try. Now it retries, and **backs off with jitter** so that clients spread out:

```python
for attempt in range(TRIES):
    if (response := get(url)).status_code < 500:
        return response
    time.sleep(random.uniform(0, 2**attempt))  # full jitter
```
"""
DRAWN = r"""### 对比 Options

| Way | Wait |
|---|--:|
| Fixed | 1 s |
| `2**n` | 8 s |

- [x] One

> The mean of \(n\) waits is $$\bar w = \frac{1}{n}\sum_{k=0}^{n-1} \frac{2^k}{2}$$

```mermaid
graph LR; A[请求 Request]-->B{5xx?}; B-->|yes|C[Wait a little]; C-->A; B-->|no|D[Done]
```
"""
CHECK = "from client import TRIES\n\nassert TRIES > 1, 'gives up at once'\nprint('1 passed')\n"


def call(name, text="", **arguments):
    return Reply(text, calls=[(name, arguments)], input_tokens=9200, output_tokens=80, cached_tokens=8000)


@pytest.fixture
def furnished(home, workspace, write, model):
    write(workspace / "AGENTS.md", "Use httpx and type annotations. Every change comes with a test.\n")
    write(workspace / "client.py", "TRIES = 1\nTIMEOUT = 30\n")
    write(workspace / "test_client.py", CHECK)
    write(home / "personal-rules.md", "- Give the conclusion first.\n")
    provider = f'kind = "openai"\nbase_url = "{model.url}"\nmodel = "scripted"\ncontext_tokens = 64000'
    prices = "prices.scripted = { input = 3, output = 15, cache_read = 0.3 }"
    write(home / "config.toml", f'model = "demo/scripted"\n[providers.demo]\n{provider}\n{prices}\n')
    server = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "support/whole_server.py")]}
    write(home / "mcp.json", json.dumps({"mcpServers": {"shop": server}}))


@pytest.mark.usefixtures("furnished")
@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_the_chat_fits_and_is_legible(open_tab, sidecar, model, workspace, locale):
    for text in ("Plan the release notes", "Why is this query slow?", "用 Redis 做限流"):
        sidecar.call("sendMessage", text=text)
    tab = open_tab(env={}, locale=locale)
    page, looks = tab.page, Looks(tab.page, locale)
    look, tr = looks.look, looks.tr
    box, allow = tab.find("textbox", tr("Message", "消息")), tab.find("button", tr("Allow", "允许"))

    def send(text, *replies):
        model.script(*replies)
        box.fill(text)
        box.press("Enter")

    def look_at_menu(name, button, text):
        page.get_by_role("button", name=button).first.click()
        look(name, page.get_by_text(text).last)
        page.keyboard.press("Escape")

    look("welcome", page.get_by_text("Give the conclusion first."))
    page.evaluate("document.body.append(Object.assign(document.createElement('button'), {id: 'nameless'}))")
    assert page.evaluate(INSPECT), "the inspection finds nothing, even where there is a flaw"
    page.evaluate("nameless.remove()")

    test = call("run_command", command="python3 -B test_client.py")
    fix = call("edit_file", path="client.py", old_text="TRIES = 1", new_text="TRIES = 4")
    answer = Reply(ANSWER, reasoning="Keep it short.", input_tokens=9800, output_tokens=160, cached_tokens=9200)
    send("The retry test fails. Fix it", test, fix, test, answer)
    tab.press(tr("Allow in this chat", "本次对话中允许"))
    expect(page.get_by_text("+TRIES = 4")).to_be_visible()
    look("approval", allow)
    allow.click()
    look("chat", tab.find("button", tr("Undo", "撤销")))
    tab.find("group", tr("Receipt", "回执")).locator("summary").click()
    look("receipt", page.get_by_text("demo/scripted"))
    look_at_menu("usage", tr("Usage: ", "用量: "), tr("Summarise the conversation", "压缩对话"))
    look_at_menu("modes", tr("Mode: ", "模式: "), tr("Reads and plans", "只阅读"))
    look_at_menu("models", tr("Model: ", "模型: "), "mock-large")
    look_at_menu("scopes", tr("Scopes and rules", "场景与规则"), "jvmDiagnostic")
    look_at_menu("preview", tr("Preview the request", "预览请求"), "Give the conclusion first.")
    tab.press(tr("Undo", "撤销"))
    box.fill("@client")
    look("files", page.get_by_role("option", name="test_client.py"))

    send("Compare them", Reply(DRAWN))
    look("drawn", tab.find("img", tr("Diagram", "图表")))
    fields = {"cups": {"type": "integer", "title": "Cups"}, "milk": {"type": "boolean", "title": "Milk"}}
    form = call("mcp__shop__ask", schema={"type": "object", "properties": fields})
    build = call("run_command", command="seq 30; until [ -e go ]; do sleep 0.05; done")
    send("Order tea, then build", form, build, Reply.json(401, {"error": {"message": "Invalid key"}}))
    allow.click()
    look("form", page.get_by_label("Cups"))
    tab.press(tr("Decline", "拒绝"))
    allow.click()
    send("Keep the old name, 不要改接口")
    box.fill("And")
    look("running", tab.find("group", tr("Output", "输出")))
    (workspace / "go").touch()
    look("failure", tab.find("alert"))
    page.evaluate("location.hash = 'history'")
    tab.find("main").get_by_role("searchbox").fill("jitter")
    look("history", tab.find("main").get_by_text("backs off"))
    assert looks.flaws == {}
