"""Every page and dialog beside the chat, filled with content, at each width, in both themes and both languages."""

import json
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.backend import Backend
from tests.support.looks import Looks
from tests.support.web import running_ui


@pytest.fixture
def furnished(home, workspace, write, spawn):
    """A home and a workspace in which every page has something to show."""
    write(workspace / "AGENTS.md", "Use httpx and type annotations. Every change comes with a test.\n")
    write(workspace / ".cursor/rules/sql.mdc", "---\ndescription: Migrations\nglobs: db/**/*.sql\n---\nNever drop.\n")
    write(workspace / "client.py", "TRIES = 1\nTIMEOUT = 30\n")
    write(workspace / "AGENTS.override.md", "Use the staging database.\n")
    write(home.parent / ".claude/CLAUDE.md", "Never force-push.\n")
    write(home.parent / ".codex/AGENTS.md", "Prefer uv.\n")
    servers = {
        "notes": {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "support/notes_server.py")]},
        "tracker": {"command": "no-such-program", "env": {"TRACKER_TOKEN": "t"}},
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


@pytest.mark.usefixtures("furnished")
@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_every_view_fits_and_is_legible(open_tab, spawn, model, workspace, tmp_path, locale):
    tab = open_tab(locale=locale)
    page, looks = tab.page, Looks(tab.page, locale)
    look, tr = looks.look, looks.tr

    def look_at_dialog(name, button, text):
        tab.press(button)
        look(name, tab.dialog.get_by_text(text).first)
        page.keyboard.press("Escape")

    tab.go(tr("Rules", "规则"))
    look("rules", tab.find("button", tr("Import and link", "导入并关联")))
    tab.press(tr("Import and link", "导入并关联"))
    look("links", page.get_by_text(tr("Up to date", "已是最新")).last)
    look("rule-files", tab.find("listitem", "~/.claude/CLAUDE.md"))
    look_at_dialog("scope", tr("New scope", "新建场景"), tr("File patterns", "文件"))
    look_at_dialog("versions", tr("Versions", "历史版本"), "+Prefer uv.")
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
    look_at_dialog("server", tr("Edit tracker", "编辑 tracker"), tr("Remove TRACKER_TOKEN", "移除 TRACKER_TOKEN"))
    tab.go(tr("Settings", "设置"))
    look("settings", page.get_by_text(model.url))
    tab.press(tr("Add provider", "添加服务商"))
    tab.press("DashScope")
    page.get_by_text(tr("Headers, limits and prices", "请求头、限制与价格")).click()
    look("provider", tab.dialog.get_by_label(tr("Prices", "价格")))
    page.keyboard.press("Escape")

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
    assert looks.flaws == {}
