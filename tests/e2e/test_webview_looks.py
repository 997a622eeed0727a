"""Every page and dialog, filled with content, at both widths, in both themes and both languages.

Each view must fit its window, name its controls and keep its text legible. With PILLION_SCREENSHOTS set to a folder, a
screenshot of each goes there.
"""

import json
import os
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.backend import Backend
from tests.support.browser import NARROW, WIDE
from tests.support.model import Reply, chunk, sse
from tests.support.web import running_ui

SCREENSHOTS = os.environ.get("PILLION_SCREENSHOTS")
INSPECT = (Path(__file__).parents[1] / "support" / "inspect_page.js").read_text()
ANSWER = """Retry only what is safe to repeat, and **back off with jitter** so that clients don't return in step.

```python
async def fetch(url: str, tries: int = 4) -> Response:
    for attempt in range(tries):
        if (response := await client.get(url)).status_code < 500:
            return response
        await asyncio.sleep(random.uniform(0, 2**attempt))  # full jitter
    raise Unavailable(f"{url} failed {tries} times")
```
"""
TABLE = (
    "### 对比 Options\n\n| Way | Wait |\n|---|--:|\n| Fixed | 1 s |\n| `2**n` | 8 s |\n\n- [x] One\n- [ ] Two\n\n> Note"
)


@pytest.fixture
def furnished(home, workspace, write, spawn):
    """A home and a workspace in which every page has something to show."""
    write(workspace / "AGENTS.md", "Use httpx and type annotations. Every change comes with a test.\n")
    write(workspace / ".cursor/rules/sql.mdc", "---\ndescription: Migrations\nglobs: db/**/*.sql\n---\nNever drop.\n")
    write(workspace / "client.py", "TRIES = 1\nTIMEOUT = 30\n")
    servers = {
        "notes": {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "support/notes_server.py")]},
        "tracker": {"command": "no-such-program"},
        "docs": {"url": "http://127.0.0.1:9/mcp", "enabled": False},
    }
    write(home / "mcp.json", json.dumps({"mcpServers": servers}))
    sidecar = spawn()
    sidecar.call("saveRules", content="- Give the conclusion first.\n")
    sidecar.call("saveRules", content="- Give the conclusion first.\n- Show code in Python.\n- 不确定时请直接说明。\n")
    today = date.today()  # noqa: DTZ011
    monday = today - timedelta(today.weekday())
    for name, arguments in [
        ("create_task", {"title": "Renew the blog's certificate", "due_at": str(monday - timedelta(2))}),
        ("create_task", {"title": "和房东谈续租", "priority": "HIGH", "due_in": "tomorrow"}),
        ("create_idea", {"title": "Write about retries", "content": "Jitter, budgets and idempotency keys"}),
        ("record_experience", {"category": "movie", "action": "watched", "title": "Perfect Days", "rating": 9}),
        ("record_project_log", {"project": "Blog", "title": "Moved to a static host", "date": str(monday)}),
        ("record_daily_log", {"summary": "A long walk by the river", "date": str(monday)}),
    ]:
        assert not sidecar.call("callTool", name=name, arguments=arguments).get("isError")
    for text in ("Plan the release notes", "Why is this query slow?", "用 Redis 做限流"):
        sidecar.call("sendMessage", text=text)
    sidecar.close()


def thoughtful(text):
    return Reply(raw=sse(chunk({"reasoning_content": "Keep it short."}), chunk({"content": text}, "stop"), "[DONE]"))


@pytest.mark.usefixtures("furnished")
@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_every_view_fits_and_is_legible(open_tab, spawn, model, workspace, tmp_path, locale):
    tab, flaws = open_tab(locale=locale), {}
    page = tab.page

    def tr(english, chinese):
        return chinese if locale == "zh-CN" else english

    def look(name, ready):
        expect(ready).to_be_visible()
        for size in (NARROW, WIDE):
            page.set_viewport_size(size)
            expect(page.locator(".app.wide" if size is WIDE else ".app.narrow")).to_be_visible()
            ready.scroll_into_view_if_needed()
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                view = f"{name}-{size['width']}-{scheme}"
                if SCREENSHOTS:
                    page.screenshot(path=Path(SCREENSHOTS, locale, f"{view}.png"))
                if found := page.evaluate(INSPECT):
                    flaws[view] = found

    def look_at_dialog(name, button, text):
        tab.press(button)
        look(name, tab.dialog.get_by_text(text).first)
        page.keyboard.press("Escape")

    def send(text):
        tab.find("textbox", tr("Message", "消息")).fill(text)
        page.keyboard.press("Enter")

    look("welcome", page.get_by_text("Give the conclusion first."))
    page.evaluate("document.body.append(Object.assign(document.createElement('button'), {id: 'nameless'}))")
    assert page.evaluate(INSPECT), "the inspection finds nothing, even where there is a flaw"
    page.evaluate("nameless.remove()")
    model.script(thoughtful(ANSWER))
    send("How should I retry a flaky HTTP call?")
    tab.find("group", tr("Receipt", "回执")).locator("summary").click()
    look("chat", page.locator(".hljs-keyword").first)
    refusal = Reply(status=401, raw=[b'{"error": {"message": "Invalid key"}}'])
    edit = {"path": "client.py", "old_text": "TRIES = 1", "new_text": "TRIES = 4"}
    model.script(Reply(TABLE, calls=[("read_file", {"path": "client.py"}), ("edit_file", edit)]), refusal)
    send("Do that in client.py")
    look("approval", tab.find("button", tr("Allow", "允许")))
    tab.press(tr("Allow", "允许"))
    look("failure", tab.find("alert"))
    tab.find("textbox", tr("Message", "消息")).fill("/")
    look("slash", page.get_by_role("option", name="/week"))
    tab.find("textbox", tr("Message", "消息")).fill("")
    page.get_by_role("button", name=tr("Scopes and rules", "场景与规则")).click()
    look("scopes", page.get_by_text("jvmDiagnostic"))
    look_at_dialog("preview", tr("Preview the request", "预览请求"), "Show code in Python.")
    page.evaluate("location.hash = 'history'")
    look("history", tab.find("main").get_by_text("Plan the release notes"))

    tab.go(tr("Rules", "规则"))
    look("rules", page.get_by_text("AGENTS.md"))
    look_at_dialog("versions", tr("Versions", "历史版本"), "+- Show code in Python.")
    look_at_dialog("templates", tr("Templates", "模板"), tr("Add", "添加"))

    tab.go(tr("Records", "记录"))
    look("records", page.get_by_text("Perfect Days"))
    page.get_by_text("Perfect Days").click()
    look("record", tab.dialog)
    page.keyboard.press("Escape")
    tab.press(tr("To do", "待办"))
    look("tasks", page.get_by_text("和房东谈续租"))
    tab.press(tr("Weekly review", "每周回顾"))
    look("review", tab.find("list", tr("Activity by day", "每日活动")))

    tab.go(tr("Skills", "技能"))
    look("skills", page.get_by_text("/week"))
    look_at_dialog("skill", tr("Add skill", "添加技能"), "ID")
    tab.go(tr("MCP servers", "MCP 服务器"))
    look("mcp", page.get_by_text(tr("Ready", "就绪"), exact=True))
    look_at_dialog("server", tr("Add server", "添加服务器"), tr("Command", "命令"))
    tab.go(tr("Settings", "设置"))
    look("settings", page.get_by_text(model.url))

    with running_ui({}, workspace) as without_provider:
        page.goto(without_provider)
        tab.press("Anthropic")
        look("first-run", page.get_by_text(tr("Base URL", "接口地址")))

    with Backend(tmp_path / "backend", model.environment()) as backend:
        environment = backend.environment(backend.add_user("me"))
        laptop = spawn({**environment, "PILLION_HOME": str(tmp_path / "laptop")})
        laptop.call("saveRules", content="- Give the conclusion first.\n- Show code in Rust.\n")
        laptop.call("syncRules")
        with running_ui(environment, workspace) as with_backend:
            page.goto(f"{with_backend}#rules")
            tab.press(tr("Sync now", "立即同步"))
            look("sync", tab.find("button", tr("Keep the backend's", "保留后端的")))
    assert flaws == {}
